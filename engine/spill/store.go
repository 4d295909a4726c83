// Package spill queues and sorts records that may not fit in memory.
package spill

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Store keeps chunks of records: in memory up to a budget, and beyond it in temporary
// files that have no name. It is safe for concurrent use.
type Store struct {
	dir        string
	memoryLeft atomic.Int64
	openQueues atomic.Int64

	mu sync.Mutex
	// idle holds the files that are not being written. Writes to one file would take turns.
	idle []*tempFile
}

type tempFile struct {
	*os.File
	size int64
}

// NewStore returns a store that spills into dir.
func NewStore(dir string, memoryBytes int64) *Store {
	s := &Store{dir: dir}
	s.memoryLeft.Store(memoryBytes)
	return s
}

func (s *Store) borrowFile() (*tempFile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		file := s.idle[last]
		s.idle = s.idle[:last]
		return file, nil
	}
	file, err := os.CreateTemp(s.dir, "spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &tempFile{File: file}, nil
}

func (s *Store) returnFile(file *tempFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, file)
}

// Close frees the files, without waiting for the kernel to give up their pages.
func (s *Store) Close() { s.close(0) }

// CloseSoon is Close for when the room is not needed at once. See [CloseSoon].
func (s *Store) CloseSoon() { s.close(soon) }

func (s *Store) close(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.idle {
		closeAfter(delay, file.File)
	}
	s.idle = nil
}

const soon = time.Second

// CloseSoon closes a temporary file after a moment. To free gigabytes can keep a
// disk busy for seconds, and the few small writes that end a drop would wait behind that.
func CloseSoon(file *os.File) { closeAfter(soon, file) }

func closeAfter(delay time.Duration, file *os.File) {
	time.AfterFunc(delay, func() { _ = file.Close() }) // Its content is no longer wanted.
}

type chunk struct {
	firstKey []byte
	// data is nil if the chunk is in a file.
	data         []byte
	file         *os.File
	offset, size int64
}

func (s *Store) put(data []byte) (chunk, error) {
	first, _ := decode(data)
	c := chunk{firstKey: bytes.Clone(first.Key), size: int64(len(data))}
	if s.memoryLeft.Add(-c.size) >= 0 {
		c.data = bytes.Clone(data)
		return c, nil
	}
	file, err := s.borrowFile()
	if err != nil {
		return c, err
	}
	defer s.returnFile(file)
	c.file, c.offset, file.size = file.File, file.size, file.size+c.size
	_, err = file.WriteAt(data, c.offset)
	return c, err
}

// get returns a chunk's bytes, using buffer if they have to be read.
func (c chunk) get(buffer *[]byte) ([]byte, error) {
	if c.data != nil {
		return c.data, nil
	}
	if int64(cap(*buffer)) < c.size {
		*buffer = make([]byte, c.size+c.size/8)
	}
	_, err := c.file.ReadAt((*buffer)[:c.size], c.offset)
	return (*buffer)[:c.size], err
}

// announce has the kernel read chunks that have left its cache. Its own guesses fail, since
// a merge reads from hundreds of places in a file, and it would wait for each chunk in turn.
func announce(chunks []chunk) {
	for len(chunks) > 0 {
		first, size := chunks[0], int64(0)
		for ; len(chunks) > 0 && chunks[0].file == first.file && (first.file == nil || chunks[0].offset == first.offset+size); chunks = chunks[1:] {
			size += chunks[0].size
		}
		if first.file != nil {
			_ = unix.Fadvise(int(first.file.Fd()), first.offset, size, unix.FADV_WILLNEED) // It is only a hint.
		}
	}
}
