package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"hudifs/engine/fault"
	"hudifs/engine/storage"
)

// reply is what the server answered to a failed request. Both are zero if it did not.
func reply(err error) (status int, code string) {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		status = response.HTTPStatusCode()
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	return status, code
}

func isTransient(err error) bool {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false
	}
	status, code := reply(err)
	// CompleteMultipartUpload and DeleteObjects report an InternalError with status 200.
	return status == http.StatusTooManyRequests || code == "ConditionalRequestConflict" || code == "InternalError" ||
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool()
}

// request checks name, and retries send with its key.
func (s store) request(ctx context.Context, verb, name string, send func(key *string) error) error {
	key := storage.Join(s.prefix, name)
	if err := storage.CheckNames(s.prefix, name); err != nil {
		return err
	}
	if err := s.link.Do(ctx, func() error { return send(&key) }); err != nil {
		return &fs.PathError{Op: verb, Path: storage.Join(s.url, key), Err: s.explain(err)}
	}
	return nil
}

// change is request for one that writes or deletes, after which listed versions may be stale.
func (s store) change(ctx context.Context, verb, name string, send func(key *string) error) error {
	defer s.listed.forget()
	return s.request(ctx, verb, name, send)
}

// explain gives an error its class, and drops the SDK's layers of wrapping.
func (b *bucket) explain(err error) error {
	if missing, ok := errors.AsType[credentialsError](err); ok {
		return fault.New(fs.ErrPermission, "%w", missing)
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	switch status, code := reply(err); {
	case code == "NoSuchBucket":
		return fault.New(fault.ErrNotFound, "there is no bucket %s", b.name)
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		return errChanged
	case status == http.StatusForbidden:
		return fault.New(fs.ErrPermission, "access denied; check the AWS credentials and the bucket's policy (%s: %s)", code, refusal.ErrorMessage())
	case status == http.StatusMovedPermanently:
		return fault.New(fault.ErrBadInput, "the bucket is not in %s; set AWS_REGION to its region", b.client.Options().Region)
	case status == http.StatusNotImplemented:
		return fault.New(fault.ErrUnsupported, "the server lacks a feature of S3: %s", refusal.ErrorMessage())
	default:
		return fmt.Errorf("%s: %s", code, refusal.ErrorMessage())
	}
}

var errChanged = errors.New("the object has changed")
