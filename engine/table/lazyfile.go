package table

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"hudifs/engine/fileview"
	"hudifs/engine/storage"
)

// lazyFile is a base file that is open only while someone holds it. So a parsed
// footer can stay in memory without a descriptor.
type lazyFile struct {
	table  *Table
	source *fileview.File

	mu      sync.Mutex
	holders int
	file    storage.File
	size    int64
}

func (f *lazyFile) hold() (release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.holders++
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		// A remote file holds no descriptor, and opening it again costs a request.
		if f.holders--; f.holders == 0 && f.file != nil && f.table.store.Traits().LocalDir != "" {
			_ = f.file.Close() // it was only read
			f.file = nil
		}
	}
}

func (f *lazyFile) open(ctx context.Context) (storage.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		// Other readers share the file, so it must outlive this one's context.
		file, err := f.table.store.Open(context.WithoutCancel(ctx), f.source.Path)
		if err != nil {
			return nil, f.table.describe(ctx, f.source, err)
		}
		f.file, f.size = file, file.Size()
	}
	return f.file, nil
}

func (f *lazyFile) ReadAt(p []byte, offset int64) (int, error) {
	defer f.hold()()
	file, err := f.open(context.Background())
	if err != nil {
		return 0, err
	}
	n, err := file.ReadAt(p, offset)
	if errors.Is(err, fs.ErrNotExist) { // A remote file can go while it is open.
		err = f.table.describe(context.Background(), f.source, err)
	}
	return n, err
}

func (f *lazyFile) Size() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.size
}

func (f *lazyFile) Close() error { return nil }
