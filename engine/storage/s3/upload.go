package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"hudifs/engine/parallel"
	"hudifs/engine/storage"
)

const (
	// S3 wants 5 MiB or more in all parts but the last, and at most 10,000 parts,
	// so this allows files of 78 GiB.
	partSize    = 8 << 20
	partsAtOnce = 3
)

// upload sends a small file in one request when it is closed, and a large one
// in parts while it is written.
type upload struct {
	ctx    context.Context
	store  store
	name   string
	buffer []byte
	err    error // fails every later call

	id       *string // of the multipart upload, once there is one
	tag      string
	checksum types.ChecksumAlgorithm
	parts    []*types.CompletedPart
	sending  *errgroup.Group
	healthy  context.Context // ends when a part fails
}

func (s store) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if err := storage.CheckNames(s.prefix, name); err != nil {
		return nil, err
	}
	return &upload{ctx: ctx, store: s, name: name}, ctx.Err()
}

func (u *upload) Write(p []byte) (int, error) {
	written := 0
	for u.err == nil && written < len(p) {
		n := min(len(p)-written, partSize-len(u.buffer))
		u.buffer = append(u.buffer, p[written:written+n]...)
		written += n
		if len(u.buffer) == partSize {
			u.err = u.sendPart()
			u.buffer = make([]byte, 0, partSize)
		}
	}
	return written, u.err
}

func (u *upload) begin() error {
	s := u.store
	if s.client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired {
		u.checksum = types.ChecksumAlgorithmCrc32
	}
	u.tag = rand.Text()
	u.sending, u.healthy = errgroup.WithContext(u.ctx)
	u.sending.SetLimit(partsAtOnce)
	return s.change(u.ctx, "write", u.name, func(key *string) error {
		result, err := s.client.CreateMultipartUpload(u.ctx, &api.CreateMultipartUploadInput{
			Bucket: &s.name, Key: key, ChecksumAlgorithm: u.checksum, Metadata: map[string]string{writeTag: u.tag},
		})
		if err == nil {
			u.id = result.UploadId
		}
		return err
	})
}

func (u *upload) sendPart() error {
	if u.id == nil {
		if err := u.begin(); err != nil {
			return err
		}
	}
	s, data := u.store, u.buffer
	part := &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	send := func(key *string) error {
		result, err := s.client.UploadPart(u.healthy, &api.UploadPartInput{
			Bucket: &s.name, Key: key, UploadId: u.id, PartNumber: part.PartNumber,
			ChecksumAlgorithm: u.checksum, Body: bytes.NewReader(data),
		})
		if err == nil {
			part.ETag, part.ChecksumCRC32 = result.ETag, result.ChecksumCRC32
		}
		return err
	}
	u.sending.Go(func() error {
		return parallel.Guard(func() error { return s.change(u.healthy, "write", u.name, send) })
	})
	return context.Cause(u.healthy)
}

func (u *upload) Close() error {
	if errors.Is(u.err, fs.ErrClosed) {
		return u.err
	}
	err := u.finish()
	if err != nil && u.id != nil {
		u.abort()
	}
	u.buffer, u.err = nil, fs.ErrClosed
	return err
}

func (u *upload) finish() error {
	if u.id == nil {
		if u.err != nil {
			return u.err
		}
		return u.store.Put(u.ctx, u.name, u.buffer)
	}
	if u.err == nil && len(u.buffer) > 0 {
		u.err = u.sendPart()
	}
	if err := u.sending.Wait(); err != nil {
		return err
	}
	if u.err != nil {
		return u.err
	}
	return u.complete()
}

func (u *upload) complete() error {
	s, all := u.store, &types.CompletedMultipartUpload{}
	for _, part := range u.parts {
		all.Parts = append(all.Parts, *part)
	}
	err := s.change(u.ctx, "complete the upload of", u.name, func(key *string) error {
		_, err := s.client.CompleteMultipartUpload(u.ctx, &api.CompleteMultipartUploadInput{
			Bucket: &s.name, Key: key, UploadId: u.id, MultipartUpload: all,
		})
		return err
	})
	// The upload is unknown to a retry if the first attempt completed it.
	if errors.Is(err, fs.ErrNotExist) {
		if _, ours, err := s.findWrite(u.ctx, u.name, u.tag); ours || err != nil {
			return err
		}
	}
	return err
}

// abort frees the parts. If it fails, they are left to the bucket's lifecycle rule.
func (u *upload) abort() {
	s, ctx := u.store, context.WithoutCancel(u.ctx)
	_ = s.change(ctx, "abort", u.name, func(key *string) error {
		_, err := s.client.AbortMultipartUpload(ctx, &api.AbortMultipartUploadInput{Bucket: &s.name, Key: key, UploadId: u.id})
		return err
	})
}
