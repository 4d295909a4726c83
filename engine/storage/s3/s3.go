// Package s3 keeps a lake in Amazon S3, or in a store that has its API and
// honours conditional writes.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"hudifs/engine/fault"
	"hudifs/engine/storage"
	"hudifs/engine/storage/remote"
)

type bucket struct {
	name, url string
	client    *api.Client
	link      *remote.Link
	cache     *remote.Cache
	listed    listed

	probing sync.Mutex
	trusted bool // the server has been seen to honour conditions
}

type store struct {
	*bucket
	prefix string
}

func (s store) URL() string { return storage.Join(s.url, s.prefix) }

func (s store) Sub(dir string) storage.Store { return store{s.bucket, storage.Join(s.prefix, dir)} }

func (s store) Traits() storage.Traits { return storage.Traits{Swapper: s} }

// Sync has nothing to do: S3 acknowledges only what is durable.
func (s store) Sync(_ context.Context, names ...string) error { return storage.CheckNames(names...) }

func (s store) MakeDir(_ context.Context, dir string) error { return storage.CheckNames(dir) }

func (s store) head(ctx context.Context, name string) (head *api.HeadObjectOutput, err error) {
	err = s.request(ctx, "stat", name, func(key *string) error {
		head, err = s.client.HeadObject(ctx, &api.HeadObjectInput{Bucket: &s.name, Key: key})
		return err
	})
	return head, err
}

func (s store) Stat(ctx context.Context, name string) (storage.Info, error) {
	head, err := s.head(ctx, name)
	if err != nil {
		return storage.Info{}, err
	}
	return storage.Info{Size: aws.ToInt64(head.ContentLength), ModTime: aws.ToTime(head.LastModified)}, nil
}

func (s store) Open(ctx context.Context, name string) (storage.File, error) {
	if err := storage.CheckNames(name); err != nil {
		return nil, err
	}
	v, known := s.listed.find(storage.Join(s.prefix, name))
	if !known {
		head, err := s.head(ctx, name)
		if err != nil {
			return nil, err
		}
		v = version{head.ETag, aws.ToInt64(head.ContentLength)}
	}
	return s.cache.Open(remote.Object{
		ID:   fmt.Sprintf("%s %s %d", storage.Join(s.URL(), name), aws.ToString(v.etag), v.size),
		Size: v.size,
		Fetch: func(ctx context.Context, span *remote.Span) error {
			return s.readRange(ctx, name, v.etag, span)
		},
	}), nil
}

func (s store) readRange(ctx context.Context, name string, etag *string, span *remote.Span) error {
	err := s.request(ctx, "read", name, func(key *string) error {
		object, err := s.client.GetObject(ctx, &api.GetObjectInput{
			Bucket: &s.name, Key: key, IfMatch: etag,
			Range: new(fmt.Sprintf("bytes=%d-%d", span.Offset, span.End()-1)),
		})
		if err != nil {
			return err
		}
		defer object.Body.Close()
		if object.ContentRange == nil && span.Offset > 0 {
			return fault.New(fault.ErrUnsupported, "the server ignores byte ranges")
		}
		return span.Fill(object.Body)
	})
	if errors.Is(err, errChanged) {
		return fault.New(fault.ErrStale, "%w", err)
	}
	return err
}

func (s store) ReadFile(ctx context.Context, name string) ([]byte, error) {
	data, _, err := s.ReadVersion(ctx, name)
	return data, err
}

func (s store) ReadVersion(ctx context.Context, name string) (data []byte, version string, err error) {
	err = s.request(ctx, "read", name, func(key *string) error {
		object, err := s.client.GetObject(ctx, &api.GetObjectInput{Bucket: &s.name, Key: key})
		if err != nil {
			return err
		}
		defer object.Body.Close()
		version = aws.ToString(object.ETag)
		data, err = io.ReadAll(object.Body)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return data, version, nil
}
