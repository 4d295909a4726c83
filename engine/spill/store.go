// Package spill queues and sorts records that may not fit in memory.
package spill

import (
	"bytes"
	"os"
	"sync"
	"sync/atomic"
)

// Store keeps chunks of records: in memory up to a budget, and beyond it in one
// temporary file that has no name. It is safe for concurrent use.
type Store struct {
	memoryLeft atomic.Int64
	fileSize   atomic.Int64
	openQueues atomic.Int64
	closed     atomic.Bool
	file       func() (*os.File, error)
}

// NewStore returns a store that spills into dir.
func NewStore(dir string, memoryBytes int64) *Store {
	s := &Store{file: sync.OnceValues(func() (*os.File, error) {
		file, err := os.CreateTemp(dir, "spill-")
		if err != nil {
			return nil, err
		}
		return file, os.Remove(file.Name())
	})}
	s.memoryLeft.Store(memoryBytes)
	return s
}

// Close frees the file, without waiting for the kernel to give up its pages.
func (s *Store) Close() {
	if s.fileSize.Load() == 0 || s.closed.Swap(true) {
		return
	}
	if file, err := s.file(); err == nil {
		go file.Close() // Its content is no longer wanted.
	}
}

type chunk struct {
	firstKey []byte
	// data is nil if the chunk is in the file.
	data         []byte
	offset, size int64
}

func (s *Store) put(data []byte) (chunk, error) {
	first, _ := decode(data)
	c := chunk{firstKey: bytes.Clone(first.Key), size: int64(len(data))}
	if s.memoryLeft.Add(-c.size) >= 0 {
		c.data = bytes.Clone(data)
		return c, nil
	}
	c.offset = s.fileSize.Add(c.size) - c.size
	file, err := s.file()
	if err == nil {
		_, err = file.WriteAt(data, c.offset)
	}
	return c, err
}

// get returns a chunk's bytes, using buffer if they have to be read.
func (s *Store) get(c chunk, buffer *[]byte) ([]byte, error) {
	if c.data != nil {
		return c.data, nil
	}
	if int64(cap(*buffer)) < c.size {
		*buffer = make([]byte, c.size+c.size/8)
	}
	file, err := s.file()
	if err == nil {
		_, err = file.ReadAt((*buffer)[:c.size], c.offset)
	}
	return (*buffer)[:c.size], err
}
