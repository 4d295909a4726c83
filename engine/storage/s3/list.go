package s3

import (
	"context"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"hudifs/engine/storage"
)

// cursor is where a listing goes on.
type cursor struct {
	token *string
	after string // a name in the folder, if there is no token
}

// listPage returns names relative to dir, in order within files and within
// folders. Those of folders end in a slash. next is nil after the last page.
func (s store) listPage(ctx context.Context, dir string, delimiter *string, at cursor) (names []string, next *cursor, err error) {
	var page *api.ListObjectsV2Output
	var prefix string
	err = s.request(ctx, "list", dir, func(key *string) error {
		prefix = strings.TrimPrefix(*key+"/", "/")
		input := &api.ListObjectsV2Input{
			Bucket: &s.name, Prefix: &prefix, Delimiter: delimiter, ContinuationToken: at.token,
			EncodingType: types.EncodingTypeUrl, // XML cannot carry every character of a key
		}
		if at.after != "" {
			input.StartAfter = new(prefix + at.after)
		}
		page, err = s.client.ListObjectsV2(ctx, input)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for _, object := range page.Contents {
		names = append(names, aws.ToString(object.Key))
	}
	for _, folder := range page.CommonPrefixes {
		names = append(names, aws.ToString(folder.Prefix))
	}
	for i, key := range names {
		if page.EncodingType == types.EncodingTypeUrl {
			if key, err = url.QueryUnescape(key); err != nil {
				return nil, nil, err
			}
		}
		if names[i] = strings.TrimPrefix(key, prefix); delimiter == nil && i < len(page.Contents) && page.Contents[i].ETag != nil {
			s.listed.note(key, version{page.Contents[i].ETag, aws.ToInt64(page.Contents[i].Size)})
		}
	}
	if aws.ToBool(page.IsTruncated) {
		next = &cursor{token: page.NextContinuationToken}
	}
	return names, next, nil
}

// isName is false for the keys that other tools leave to stand for a folder,
// and for those that no path can spell, such as "a//b".
func isName(name string) bool { return name != "" && storage.CheckNames(name) == nil }

func (s store) List(ctx context.Context, dir string) (entries []storage.Entry, err error) {
	for at := new(cursor); at != nil; {
		var names []string
		if names, at, err = s.listPage(ctx, dir, new("/"), *at); err != nil {
			return nil, err
		}
		for _, name := range names {
			if name, isDir := strings.CutSuffix(name, "/"); isName(name) {
				entries = append(entries, storage.Entry{Name: name, IsDir: isDir})
			}
		}
	}
	return entries, nil
}

// Walk costs a request for every thousand files, however many folders hold them.
func (s store) Walk(ctx context.Context) (files []string, err error) {
	const meta, afterMeta = storage.MetaDir + "/", storage.MetaDir + "/\U0010FFFD"
	for at := new(cursor); at != nil; {
		var names []string
		if names, at, err = s.listPage(ctx, "", nil, *at); err != nil {
			return nil, err
		}
		for _, name := range names {
			if isName(name) && !strings.HasPrefix(name, meta) {
				files = append(files, name)
			}
		}
		if last := len(names) - 1; at != nil && last >= 0 && meta <= names[last] && names[last] < afterMeta {
			at = &cursor{after: afterMeta}
		}
	}
	return files, nil
}
