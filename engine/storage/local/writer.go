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
	file             *os.File
	written, started int64
}

// unflushed counts what all writers have sent to disks since the last flush began.
var (
	unflushed atomic.Int64
	flushing  atomic.Bool
)

func (w *writer) Write(p []byte) (int, error) {
	const step, flushStep = 1 << 20, 48 << 20
	n, err := w.file.Write(p)
	if w.written += int64(n); w.written-w.started < step {
		return n, err
	}
	_ = unix.SyncFileRange(int(w.file.Fd()), w.started, w.written-w.started, unix.SYNC_FILE_RANGE_WRITE)
	if unflushed.Add(w.written-w.started) >= flushStep && !flushing.Swap(true) {
		unflushed.Store(0)
		go flushDisk(filepath.Dir(w.file.Name()))
	}
	w.started = w.written
	return n, err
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

func (w *writer) Close() error { return w.file.Close() }
