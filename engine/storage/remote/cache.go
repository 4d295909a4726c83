package remote

import (
	"container/list"
	"context"
	"slices"
	"sync"

	"hudifs/engine/diskcache"
	"hudifs/engine/parallel"
)

const (
	// blockSize is the least that is fetched: what a link moves in a small part
	// of a round trip.
	blockSize = diskcache.BlockSize
	// blocksPerRequest splits a long read over several connections, in ranges of
	// 8 MiB, which is about a row group.
	blocksPerRequest = 32
	// longestReadAhead bounds how far one file is fetched ahead of its reader.
	longestReadAhead = 16 << 20
)

// Object is one version of a remote file.
type Object struct {
	// ID differs between any two files or versions.
	ID   string
	Size int64
	// Fetch fills the span from that version, or fails.
	Fetch func(ctx context.Context, span *Span) error
}

// Cache keeps the blocks of remote files: recent ones in memory, and all of
// them on disk while there is room.
type Cache struct {
	disk     *diskcache.Folder
	requests chan struct{} // has a value for each fetch under way
	capacity int           // of memory, in blocks

	mu     sync.Mutex
	blocks map[blockKey]*list.Element
	recent list.List // of *block, newest first
}

type blockKey struct {
	object string
	number int64
}

type block struct {
	key   blockKey
	ready chan struct{} // closed once data is filled or err is set
	data  []byte
	err   error
	// lent is set if data is a reader's own memory.
	lent bool
}

// loan is a reader's buffer for the bytes from an offset on.
type loan struct {
	buffer []byte
	offset int64
}

// placeOf returns where a block goes in the buffer, or nil unless all of it does.
func (l loan) placeOf(number int64) []byte {
	if at := number*blockSize - l.offset; at >= 0 && at+blockSize <= int64(len(l.buffer)) {
		return l.buffer[at : at+blockSize]
	}
	return nil
}

// NewCache returns a cache. With a nil disk it keeps only recent blocks.
func NewCache(disk *diskcache.Folder) *Cache {
	// Each core reads a file, and has blocks behind and ahead of it.
	memory := 2 * longestReadAhead * max(parallel.Cores(), 4)
	return &Cache{
		disk:     disk,
		requests: make(chan struct{}, parallel.Requests),
		capacity: memory / blockSize,
		blocks:   map[blockKey]*list.Element{},
	}
}

// want returns an object's blocks from first up to end, and starts to load
// those that are not in memory. Those that fit in the loan go there. They are kept
// only on disk, as are the loan's ends if there is a disk.
func (c *Cache) want(object Object, first, end int64, into loan) []*block {
	c.mu.Lock()
	defer c.mu.Unlock()
	var wanted, run []*block
	load := func() {
		if len(run) > 0 {
			go c.load(object, run)
			run = nil
		}
	}
	for number := first; number < end; number++ {
		key := blockKey{object.ID, number}
		element, found := c.blocks[key]
		if found {
			c.recent.MoveToFront(element)
			wanted = append(wanted, element.Value.(*block))
		} else {
			b := &block{key: key, ready: make(chan struct{}), data: into.placeOf(number)}
			if b.lent = b.data != nil; !b.lent && (into.buffer == nil || c.disk == nil) {
				c.blocks[key] = c.recent.PushFront(b)
			}
			wanted, run = append(wanted, b), append(run, b)
		}
		if found || len(run) == blocksPerRequest {
			load()
		}
	}
	load()
	for c.recent.Len() > c.capacity {
		delete(c.blocks, c.recent.Remove(c.recent.Back()).(*block).key)
	}
	return wanted
}

// load readies consecutive blocks, with one request for all that the disk lacks.
func (c *Cache) load(object Object, run []*block) {
	c.requests <- struct{}{}
	defer func() { <-c.requests }()
	for _, b := range run {
		if !b.lent {
			b.data = make([]byte, min(blockSize, object.Size-b.key.number*blockSize))
		}
	}
	for len(run) > 0 && c.fromDisk(run[0]) {
		run = run[1:]
	}
	for len(run) > 1 && c.fromDisk(run[len(run)-1]) {
		run = run[:len(run)-1]
	}
	if len(run) == 0 {
		return
	}
	pieces := make([][]byte, len(run))
	for i, b := range run {
		pieces[i] = b.data
	}
	span := &Span{Offset: run[0].key.number * blockSize, Pieces: slices.Clone(pieces)}
	// Readers share the fetch, so it belongs to none of their contexts.
	if err := parallel.Guard(func() error { return object.Fetch(context.Background(), span) }); err != nil {
		c.fail(run, err)
		return
	}
	// Storing comes first: whatever has been read is then there for the next mount.
	if c.disk != nil {
		c.disk.PutBlocks(object.ID, run[0].key.number, pieces)
	}
	for _, b := range run {
		close(b.ready)
	}
}

func (c *Cache) fromDisk(b *block) bool {
	found := c.disk != nil && c.disk.FillBlock(b.key.object, b.key.number, b.data)
	if found {
		close(b.ready)
	}
	return found
}

// fail forgets the blocks, so that the next read tries anew.
func (c *Cache) fail(run []*block, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range run {
		if element := c.blocks[b.key]; element != nil && element.Value == b {
			c.recent.Remove(element)
			delete(c.blocks, b.key)
		}
		b.err = err
		close(b.ready)
	}
}
