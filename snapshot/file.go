package snapshot

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"sync"
	"time"

	"hudifs/cache"
	"hudifs/engine/fault"
	"hudifs/engine/fileview"
	"hudifs/engine/table"
	"hudifs/engine/timeline"
	"hudifs/snapshot/blocks"
)

// File is a file of a view. Its bytes never change.
type File struct {
	history *History
	view    *view
	// key names the bytes.
	key      cache.Key
	changed  timeline.Time
	sections func() []blocks.Section
	// heldAs is the path that must keep these bytes while the file is open, if any.
	heldAs string
	// findIn looks the file up in another state. It is nil if it reads no table files.
	findIn func(context.Context, *table.State) (*File, error)
}

// ID is the same for two files only if they have the same bytes and time. A
// partition keeps its ID through the commits that do not touch it.
func (f *File) ID() [16]byte { return f.key.With(string(f.changed)) }

// ModTime returns when the last commit to change the file completed.
func (f *File) ModTime() time.Time { return f.view.timeOf(f.changed) }

// Size returns the file's exact size.
func (f *File) Size(ctx context.Context) (int64, error) { return f.size(ctx, (*blocks.File).Size) }

var errSlow = errors.New("only rendering can tell the size")

// QuickSize returns the size, unless that fails, or takes a pass over the rows or
// a look at very many files.
func (f *File) QuickSize(ctx context.Context) (size int64, ok bool) {
	size, err := f.size(ctx, func(content *blocks.File, ctx context.Context) (int64, error) {
		if f.view.name.from != "" { // Even finding a change file's pieces compares rows.
			return 0, errSlow
		}
		size, known, err := content.KnownSize(ctx)
		if err == nil && !known {
			err = errSlow
		}
		return size, err
	})
	return size, err == nil
}

func (f *File) size(ctx context.Context, measure func(*blocks.File, context.Context) (int64, error)) (int64, error) {
	key := f.key.With("size")
	if encoded, found := f.history.cache.Get(key, cache.Memory); found {
		return int64(binary.LittleEndian.Uint64(encoded)), nil
	}
	handle, err := f.Open(ctx)
	if err != nil {
		return 0, err
	}
	defer handle.Close()
	size, err := measure(handle.content.File, ctx)
	if err == nil {
		f.history.cache.Put(key, cache.Memory, binary.LittleEndian.AppendUint64(nil, uint64(size)))
	}
	return size, err
}

// content is a file's bytes while someone has it open.
type content struct {
	*blocks.File
	handles int
}

// Handle is an open file. This process's cleaner keeps the table files under it.
type Handle struct {
	content *content
	close   func()
}

// Open reads no rows. It fails with fault.ErrStale if a clean has overtaken the
// look-up, which is then worth repeating.
func (f *File) Open(ctx context.Context) (*Handle, error) {
	unpin := f.view.pin()
	if err := f.checkUncleaned(ctx); err != nil {
		unpin()
		return nil, err
	}
	h := f.history
	h.mu.Lock()
	defer h.mu.Unlock()
	shared := h.contents[f.key]
	if shared == nil {
		shared = &content{File: blocks.Open(h.cache, f.sections(), h.table.Readers())}
		h.contents[f.key] = shared
	}
	shared.handles++
	if f.heldAs != "" {
		h.held[f.heldAs] = f
	}
	return &Handle{content: shared, close: sync.OnceFunc(func() {
		h.release(f.key, shared)
		unpin()
	})}, nil
}

// checkUncleaned comes after the pin. The cleaner makes its plan known and then
// looks at the pins, so one of the two always sees the other.
func (f *File) checkUncleaned(ctx context.Context) error {
	h := f.history
	h.mu.Lock()
	isOpen := h.contents[f.key] != nil
	h.mu.Unlock()
	if isOpen || f.findIn == nil {
		return nil
	}
	const anyAge = 24 * time.Hour
	state, err := h.table.Recent(ctx, anyAge)
	if err != nil || state == f.view.state || !fileview.DeletedFiles(f.view.state.Timeline, state.Timeline) {
		return err
	}
	if again, err := f.findIn(ctx, state); err != nil || again.key != f.key {
		return fault.New(fault.ErrStale, "the files of %s have been cleaned since it was looked up", f.view.name)
	}
	return nil
}

func (h *History) heldFile(path string) *File {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.held[path]
}

func (h *History) release(key cache.Key, shared *content) {
	h.mu.Lock()
	shared.handles--
	isLast := shared.handles == 0
	if isLast {
		delete(h.contents, key)
		maps.DeleteFunc(h.held, func(_ string, file *File) bool { return file.key == key })
	}
	h.mu.Unlock()
	if isLast {
		shared.Close()
	}
}

// Borrow reads len(spare) bytes, or fewer at the end of the file. The loan must be
// returned. Borrow needs no size beforehand, and is safe for concurrent use.
func (h *Handle) Borrow(ctx context.Context, spare []byte, offset int64) (*blocks.Loan, error) {
	return h.content.Borrow(ctx, spare, offset)
}

// Close stops the rendering that nobody else needs. It never fails.
func (h *Handle) Close() error {
	h.close()
	return nil
}
