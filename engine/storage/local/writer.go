package local

import (
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// writer has the disk start on a large file while it is being written, which leaves Sync
// little to wait for. All of that is only a hint: Sync reports any failure.
type writer struct {
	file *os.File
	// unstarted counts the bytes since the last hint.
	unstarted int64
	// hints is nil until the file is large.
	hints chan struct{}
}

// unflushed counts what all writers have sent to disks since the last flush began.
var (
	unflushed atomic.Int64
	flushing  atomic.Bool
)

func (w *writer) Write(p []byte) (int, error) {
	const step = 1 << 20
	n, err := w.file.Write(p)
	if w.unstarted += int64(n); w.unstarted < step {
		return n, err
	}
	if w.hints == nil {
		w.hints = make(chan struct{}, 1)
		// A descriptor of its own lets Close return while the disk is busy.
		if fd, err := unix.FcntlInt(w.file.Fd(), unix.F_DUPFD_CLOEXEC, 0); err == nil {
			go startWrites(fd, filepath.Dir(w.file.Name()), w.hints)
		}
	}
	unflushed.Add(w.unstarted)
	w.unstarted = 0
	select {
	case w.hints <- struct{}{}:
	default:
	}
	return n, err
}

// startWrites runs beside the writer, since even to start writes can wait: for room in the
// disk's queue, or for the file system to read its map of free blocks.
func startWrites(fd int, folder string, hints <-chan struct{}) {
	const flushStep = 48 << 20
	defer unix.Close(fd)
	for range hints {
		_ = unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE)
		if unflushed.Load() >= flushStep && !flushing.Swap(true) {
			unflushed.Store(0)
			go flushDisk(folder)
		}
	}
}

// flushDisk empties a disk's own cache, which on a virtual one can hold a whole load. It
// syncs a file that has no name: syncing a real one would use up that file's report of a
// failed write.
func flushDisk(folder string) {
	defer flushing.Store(false)
	if file, err := os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, 0o600); err == nil {
		_, _ = file.Write([]byte{0})
		_ = syncAndClose(file, nil)
	}
}

func (w *writer) Close() error {
	if w.hints != nil {
		close(w.hints)
		w.hints = nil
	}
	return w.file.Close()
}
