package remote_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"hudifs/engine/diskcache"
	"hudifs/engine/storage"
	"hudifs/engine/storage/remote"
	"hudifs/engine/storage/storagetest"
)

type origin struct {
	data            []byte
	down            atomic.Bool
	requests, bytes atomic.Int64
}

var errDown = errors.New("down")

func (o *origin) open(t testing.TB, cacheDir string) storage.File {
	disk, err := diskcache.Open(cacheDir, 1<<30)
	require.NoError(t, err)
	o.requests.Store(0)
	o.bytes.Store(0)
	return remote.NewCache(disk).Open(remote.Object{ID: "file", Size: int64(len(o.data)), Fetch: func(_ context.Context, span *remote.Span) error {
		if o.down.Load() {
			return errDown
		}
		o.requests.Add(1)
		o.bytes.Add(span.End() - span.Offset)
		return span.Fill(bytes.NewReader(o.data[span.Offset:]))
	}})
}

func scan(t testing.TB, file storage.File) []byte {
	data := make([]byte, file.Size())
	for offset := 0; offset < len(data); offset += 300_000 {
		if _, err := file.ReadAt(data[offset:min(offset+300_000, len(data))], int64(offset)); !errors.Is(err, io.EOF) {
			require.NoError(t, err)
		}
	}
	return data
}

func TestAFileIsFetchedOnceInFewRequests(t *testing.T) {
	o, dir := &origin{data: storagetest.Noise(20<<20 + 5)}, t.TempDir()
	require.True(t, bytes.Equal(o.data, scan(t, o.open(t, dir))))
	require.EqualValues(t, len(o.data), o.bytes.Load())
	require.LessOrEqual(t, o.requests.Load(), int64(14))

	require.True(t, bytes.Equal(o.data, scan(t, o.open(t, dir))))
	require.Zero(t, o.requests.Load())

	blocks, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.NoError(t, errors.Join(os.Remove(blocks[0]), os.Truncate(blocks[1], 3), os.Rename(blocks[2], blocks[0])))
	require.True(t, bytes.Equal(o.data, scan(t, o.open(t, dir))))
	require.Positive(t, o.requests.Load())
}

func TestALongReadIsKeptThoughItsBufferIsReused(t *testing.T) {
	const offset = 100_000
	o := &origin{data: storagetest.Noise(20 << 20)}
	file, buffer := o.open(t, t.TempDir()), make([]byte, 6<<20)
	for range 2 {
		_, err := file.ReadAt(buffer, offset)
		require.NoError(t, err)
		require.True(t, bytes.Equal(o.data[offset:][:len(buffer)], buffer))
		require.EqualValues(t, 1, o.requests.Load())
		clear(buffer)
	}
	require.True(t, bytes.Equal(o.data, scan(t, file)))
}

func TestSmallReadsFetchLittle(t *testing.T) {
	o := &origin{data: storagetest.Noise(20 << 20)}
	file := o.open(t, t.TempDir())
	for offset := int64(0); offset < file.Size(); offset += 4 << 20 {
		_, err := file.ReadAt(make([]byte, 8<<10), offset)
		require.NoError(t, err)
	}
	require.EqualValues(t, 5*256<<10, o.bytes.Load())
}

func TestAFailedFetchIsNotRemembered(t *testing.T) {
	o := &origin{data: storagetest.Noise(1000)}
	file := o.open(t, t.TempDir())
	o.down.Store(true)
	_, err := file.ReadAt(make([]byte, 10), 0)
	require.ErrorIs(t, err, errDown)
	o.down.Store(false)
	require.Equal(t, o.data, scan(t, file))
}

func BenchmarkScanThroughDisk(b *testing.B) {
	o := &origin{data: storagetest.Noise(64 << 20)}
	b.SetBytes(int64(len(o.data)))
	for b.Loop() {
		scan(b, o.open(b, b.TempDir()))
	}
}
