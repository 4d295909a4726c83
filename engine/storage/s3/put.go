package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"hudifs/engine/fault"
	"hudifs/engine/parallel"
	"hudifs/engine/storage"
)

// writeTag is the user metadata by which a write whose reply was lost knows its
// own object. Content would not do: many of Hudi's files are empty.
const writeTag = "hudifs-write"

func (s store) Put(ctx context.Context, name string, data []byte) error {
	return s.change(ctx, "write", name, func(key *string) error {
		_, err := s.client.PutObject(ctx, &api.PutObjectInput{Bucket: &s.name, Key: key, Body: bytes.NewReader(data)})
		return err
	})
}

func (s store) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	_, err := s.Swap(ctx, name, "", data)
	return err
}

func (s store) Swap(ctx context.Context, name, version string, data []byte) (string, error) {
	if err := s.requireConditions(ctx, name); err != nil {
		return "", err
	}
	return s.putIf(ctx, name, version, data)
}

func (s store) putIf(ctx context.Context, name, version string, data []byte) (newVersion string, err error) {
	tag, attempts := rand.Text(), 0
	err = s.change(ctx, "write", name, func(key *string) error {
		attempts++
		input := &api.PutObjectInput{Bucket: &s.name, Key: key, Body: bytes.NewReader(data), Metadata: map[string]string{writeTag: tag}}
		if version == "" {
			input.IfNoneMatch = new("*")
		} else {
			input.IfMatch = &version
		}
		result, err := s.client.PutObject(ctx, input)
		if err == nil {
			newVersion = aws.ToString(result.ETag)
		}
		return err
	})
	// S3 answers If-Match on a missing key with 404.
	if !errors.Is(err, errChanged) && !errors.Is(err, fs.ErrNotExist) {
		return newVersion, err
	}
	if attempts > 1 {
		if version, ours, err := s.findWrite(ctx, name, tag); ours || err != nil {
			return version, err
		}
	}
	return "", &fs.PathError{Op: "write", Path: storage.Join(s.URL(), name), Err: fs.ErrExist}
}

func (s store) findWrite(ctx context.Context, name, tag string) (version string, ours bool, err error) {
	head, err := s.head(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	return aws.ToString(head.ETag), head.Metadata[writeTag] == tag, nil
}

// requireConditions tries, once, two writes that the server must refuse. Some
// stores accept the headers and ignore them, and two writers would then both
// hold the lock.
func (s store) requireConditions(ctx context.Context, near string) error {
	if err := storage.CheckNames(near); err != nil {
		return err
	}
	s.probing.Lock()
	defer s.probing.Unlock()
	if s.trusted {
		return nil
	}
	probe := path.Join(storage.StagingDir(near, func() bool { return false }), storage.StagingPrefix+rand.Text())
	if _, err := s.putIf(ctx, probe, "", nil); err != nil {
		return err
	}
	defer s.Delete(context.WithoutCancel(ctx), probe) //nolint:errcheck // The cleaner removes a stray probe.
	wrong := []struct{ header, version string }{{"If-None-Match", ""}, {"If-Match", `"0123456789abcdef0123456789abcdef"`}}
	err := parallel.Each(ctx, len(wrong), len(wrong), func(ctx context.Context, i int) error {
		_, err := s.putIf(ctx, probe, wrong[i].version, nil)
		if err == nil {
			return fault.New(fault.ErrUnsupported, "the server of %s ignores %s, so writers could overwrite each other's commits; hudifs will only read from it", s.url, wrong[i].header)
		}
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		return err
	})
	s.trusted = err == nil
	return err
}
