// Package diskcache keeps values that can be made again in a private folder of
// bounded size. Several processes may share the folder. Losing or damaging it
// only causes misses, so no write is synced and no failure is reported.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	// A file takes at least this much disk.
	diskBlock = 4096
	// statBlock is the unit in which stat counts what a file takes.
	statBlock = 512
	// slack is the share of the limit that is written between looks at the folder.
	slack = 8
	// A file starts with a checksum for each of its blocks. A value is a lone block of any size.
	checksumSize = 8
	headSize     = blocksPerFile * checksumSize
)

// Folder is a cache on disk. It is safe for concurrent use.
type Folder struct {
	dir   string
	limit int64

	mu sync.Mutex
	// room is how much may be written before the folder is trimmed again.
	room int64
}

// Open makes dir if it is missing. Files that the cache did not name are left alone.
func Open(dir string, limit int64) (*Folder, error) {
	return &Folder{dir: dir, limit: limit}, os.MkdirAll(dir, 0o700)
}

var entryName = regexp.MustCompile(`^[0-9a-f]{32}$`)

func (f *Folder) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(f.dir, hex.EncodeToString(sum[:16]))
}

// appendChecksum covers the key and the slot too, so that a block in another's place is a miss.
func appendChecksum(dst []byte, key string, slot int64, block []byte) []byte {
	return binary.LittleEndian.AppendUint64(dst, xxh3.HashSeed(block, xxh3.HashString(key)+uint64(slot)))
}

// Get returns the value stored under key.
func (f *Folder) Get(key string) ([]byte, bool) {
	info, err := os.Stat(f.path(key))
	if err != nil || info.Size() > f.limit {
		return nil, false
	}
	value := make([]byte, max(info.Size()-headSize, 0))
	if !f.read(key, 0, value) {
		return nil, false
	}
	return value, true
}

func (f *Folder) read(key string, slot int64, block []byte) bool {
	file, err := os.Open(f.path(key))
	if err != nil {
		return false
	}
	defer file.Close()
	var stored [checksumSize]byte
	if _, err := file.ReadAt(stored[:], slot*checksumSize); err != nil || stored == [checksumSize]byte{} {
		return false
	}
	if _, err := file.ReadAt(block, headSize+slot*BlockSize); err != nil || !bytes.Equal(stored[:], appendChecksum(nil, key, slot, block)) {
		return false
	}
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now()) // Marks it as recently used.
	return true
}

// Put stores a value, unless it is too large a part of the limit.
func (f *Folder) Put(key string, value []byte) { f.store(key, os.O_TRUNC, 0, [][]byte{value}) }

func (f *Folder) store(key string, flag int, firstSlot int64, blocks [][]byte) {
	size := int64(headSize)
	for _, block := range blocks {
		size += int64(len(block))
	}
	if size = footprint(size); size > f.limit/slack {
		return
	}
	f.reserve(size)
	if err := f.write(key, flag, firstSlot, blocks); err != nil {
		slog.Debug("cannot write to the disk cache", "error", err)
	}
}

// write needs no rename: a reader that meets a block half written sees a wrong checksum.
func (f *Folder) write(key string, flag int, firstSlot int64, blocks [][]byte) error {
	create := func() (*os.File, error) { return os.OpenFile(f.path(key), os.O_WRONLY|os.O_CREATE|flag, 0o600) }
	file, err := create()
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(f.dir, 0o700) == nil { // The user has deleted it.
		file, err = create()
	}
	if err != nil {
		return err
	}
	var checksums []byte
	for i := 0; i < len(blocks) && err == nil; i++ {
		slot := firstSlot + int64(i)
		checksums = appendChecksum(checksums, key, slot, blocks[i])
		_, err = file.WriteAt(blocks[i], headSize+slot*BlockSize)
	}
	if err == nil {
		_, err = file.WriteAt(checksums, firstSlot*checksumSize)
	}
	return errors.Join(err, file.Close())
}

func footprint(size int64) int64 { return (size + diskBlock - 1) / diskBlock * diskBlock }

func (f *Folder) reserve(size int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if size > f.room {
		f.room = f.limit / slack
		f.trim(f.limit - f.room)
	}
	f.room -= size
}

// trim deletes the least recently used files until the rest fit in limit.
func (f *Folder) trim(limit int64) {
	entries, _ := os.ReadDir(f.dir)
	files := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entryName.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		// A file that lacks some of its blocks has holes.
		if limit -= max(file.Sys().(*syscall.Stat_t).Blocks*statBlock, diskBlock); limit < 0 {
			_ = os.Remove(filepath.Join(f.dir, file.Name()))
		}
	}
}
