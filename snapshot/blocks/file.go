package blocks

import (
	"context"
	"sync"
	"time"

	"hudifs/cache"
	"hudifs/engine/parallel"
)

// File reads sections as one file. It learns sizes only as far as it must, so
// its start can be read before the rest has been looked at. It is safe for
// concurrent use.
type File struct {
	cache    *cache.Cache
	sections []Section
	readers  int
	// ctx ends with Close, and running counts the goroutines that use it.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// pieces are those of the first listed sections. The first placed of them have
	// a size and a start, and reach to end.
	pieces         []*piece
	listed, placed int
	end            int64
	listingAll     bool
	jobs           map[*piece]*job
	cursors        []cursor
	// clock counts reads, to tell which job was wanted last.
	clock int64
	idle  *time.Timer
}

// Open returns the file made of sections, of which it is worth reading so many at
// once. It must be closed.
func Open(c *cache.Cache, sections []Section, readers int) *File {
	ctx, cancel := context.WithCancel(context.Background())
	return &File{cache: c, sections: sections, readers: readers, ctx: ctx, cancel: cancel, jobs: map[*piece]*job{}}
}

// Close stops all rendering and waits for it to end.
func (f *File) Close() {
	f.mu.Lock()
	f.cancel()
	if f.idle != nil {
		f.idle.Stop()
	}
	f.dropJobs()
	f.mu.Unlock()
	f.running.Wait()
}

// list adds the pieces of sections until n are listed.
func (f *File) list(ctx context.Context, n int) error {
	f.mu.Lock()
	first := f.listed
	f.mu.Unlock()
	found := make([][]*piece, max(n-first, 0))
	return parallel.Each(ctx, len(found), f.readers, func(ctx context.Context, i int) error {
		pieces, err := f.sections[first+i].pieces(ctx, f.cache)
		if err != nil {
			return err
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		found[i] = append([]*piece{}, pieces...)
		for f.listed < n && found[f.listed-first] != nil {
			f.pieces = append(f.pieces, found[f.listed-first]...)
			f.listed++
		}
		f.place()
		return nil
	})
}

func (f *File) place() {
	for ; f.placed < len(f.pieces); f.placed++ {
		p := f.pieces[f.placed]
		if p.start = f.end; p.size == Unknown {
			return
		}
		f.end += p.size
	}
}

// KnownSize returns the file's size if no piece must be rendered for it, and there
// are few enough sections to ask them all for a reader who may want only the first.
func (f *File) KnownSize(ctx context.Context) (size int64, known bool, err error) {
	const fewSections = 128
	if len(f.sections) > fewSections {
		return 0, false, nil
	}
	// A header and a few more sections are asked first, as usually all are alike. A
	// footer is asked last, as it needs the size of all before it.
	body := len(f.sections)
	if body > 0 && f.sections[body-1].Render == nil {
		body--
	}
	for _, n := range []int{min(1+f.readers, body), body, len(f.sections)} {
		err := f.list(ctx, n)
		f.mu.Lock()
		size, known = f.end, f.placed == len(f.pieces)
		f.mu.Unlock()
		if err != nil || !known {
			return 0, false, err
		}
	}
	return size, true, nil
}

// Size returns the file's exact size, rendering the pieces that nothing else can
// tell it for.
func (f *File) Size(ctx context.Context) (int64, error) {
	if err := f.list(ctx, len(f.sections)); err != nil {
		return 0, err
	}
	var unknown []*piece
	f.mu.Lock()
	for _, p := range f.pieces[f.placed:] {
		if p.size == Unknown {
			unknown = append(unknown, p)
		}
	}
	f.mu.Unlock()
	err := parallel.Each(ctx, len(unknown), f.lanes(), func(ctx context.Context, i int) error {
		size, err := unknown[i].measure(ctx, f.cache)
		if err == nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			unknown[i].size = size
		}
		return err
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.place()
	return f.end, err
}

// Extent is where a piece lies in its file.
type Extent struct{ Start, Size int64 }

// Extents returns the place of every piece of every section, at the cost of Size.
func (f *File) Extents(ctx context.Context) ([][]Extent, error) {
	if _, err := f.Size(ctx); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	extents, rest := make([][]Extent, len(f.sections)), f.pieces
	for i := range f.sections {
		for ; len(rest) > 0 && rest[0].section == &f.sections[i]; rest = rest[1:] {
			extents[i] = append(extents[i], Extent{rest[0].start, rest[0].size})
		}
	}
	return extents, nil
}
