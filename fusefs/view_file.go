package fusefs

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"weak"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"hudifs/engine/fault"
	"hudifs/snapshot"
	"hudifs/snapshot/blocks"
)

// viewFile is a file of rows. Its identity is its content, so the snapshots that
// share a partition share its inode and its pages in the kernel.
type viewFile struct {
	node
	table    *tableDir
	content  [16]byte
	modified time.Time
	source   atomic.Pointer[viewSource]
	// size is nil until it is known.
	size atomic.Pointer[int64]
	// shared is set in a node that stands in for it while the size is not known.
	shared *viewFile
}

// viewSource is the latest way by which a file was reached. An older snapshot
// with the same content may have been cleaned since.
type viewSource struct {
	// file holds a state of the table, and a node outlives many. It lasts while it is open.
	file weak.Pointer[snapshot.File]
	dir  *viewDir
	name string
}

// use runs read on the file, and if the table has moved on under it, on the same
// bytes as the table now has them. It returns the file's path.
func (f *viewFile) use(read func(*snapshot.File) error) (string, error) {
	source := f.source.Load()
	path := source.dir.pathTo(source.name)
	if file := source.file.Value(); file != nil {
		if err := read(file); !isMissing(err) {
			return path, err
		}
	}
	err := source.dir.use(func(found resolved) error {
		_, file, err := found.dir.Lookup(f.mount.ctx, source.name)
		if err != nil {
			return err
		}
		if file == nil || file.ID() != f.content {
			return errReplaced
		}
		f.source.Store(&viewSource{weak.Make(file), source.dir, source.name})
		return read(file)
	})
	if errors.Is(err, fault.ErrNotFound) {
		// The kernel may have come by another snapshot, which still has the file.
		err = errReplaced
	}
	return path, err
}

// errReplaced has the kernel look a file up again.
var errReplaced = syscall.ESTALE

// fileNameLifetime is the longest that the kernel reuses the look-up of a file. The
// file is kept for longer: cp gives up if open finds another inode than stat did.
const fileNameLifetime = time.Second

func (d *viewDir) viewFile(name string, file *snapshot.File, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	m, content := d.mount, file.ID()
	f := intern(&d.node, identity(fuse.S_IFREG, "rows", d.table.path, string(content[:])), func() *viewFile {
		return &viewFile{mount: m, table: d.table, content: content, modified: file.ModTime()}
	})
	m.evictor.touch(d.root(), d.GetChild(name) == nil)
	size, isExact := f.quickSize(file)
	if !isExact && !m.takesStandIns.Load() {
		var err error
		if size, err = file.Size(m.ctx); err != nil {
			return nil, d.table.fail(d.pathTo(name), err)
		}
		f.size.Store(new(size))
		isExact = true
	}
	if isExact {
		out.SetAttrTimeout(forever)
		out.SetEntryTimeout(min(m.nameLifetime(), fileNameLifetime))
	} else {
		// It expires at once, so stat comes to Getattr.
		f, size = f.newStandIn(), standInSize
	}
	f.source.Store(&viewSource{weak.Make(file), d, name})
	time.AfterFunc(2*fileNameLifetime, func() { runtime.KeepAlive(file) })
	m.describe(&out.Attr, 0o644, size, f.modified)
	return &f.Inode, 0
}

func (f *viewFile) Getattr(_ context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	size, errno := f.exactSize()
	if errno != 0 {
		return errno
	}
	f.mount.describe(&out.Attr, 0o644, size, f.modified)
	out.SetTimeout(forever)
	return 0
}

func (f *viewFile) Open(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	if opensForWriting(flags) {
		return nil, 0, syscall.EROFS
	}
	if errno := f.table.admit(ctx, mayRead); errno != 0 {
		return nil, 0, errno
	}
	var rows *snapshot.Handle
	path, err := f.use(func(file *snapshot.File) (err error) {
		rows, err = file.Open(f.mount.ctx)
		return err
	})
	if err != nil {
		return nil, 0, f.table.fail(path, err)
	}
	f.mount.metrics.openViews.Inc()
	mode := uint32(fuse.FOPEN_KEEP_CACHE)
	if f.size.Load() == nil {
		// The page cache would ask for the size, and head would wait for every row.
		mode = fuse.FOPEN_DIRECT_IO
	}
	return &viewHandle{f, rows, path}, mode | fuse.FOPEN_NOFLUSH, 0
}

type viewHandle struct {
	file *viewFile
	rows *snapshot.Handle
	path string
}

func (h *viewHandle) Read(ctx context.Context, buffer []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	if callerOf(ctx).Pid == pageCache {
		if errno := h.file.admitToPageCache(offset); errno != 0 {
			return nil, errno
		}
	}
	m := h.file.mount
	loan, err := h.rows.Borrow(m.ctx, buffer, offset)
	if err != nil {
		return nil, h.file.table.fail(h.path, err)
	}
	m.metrics.readBytes.Add(float64(loan.Length))
	return lentRows{fuse.ReadResultVector(loan.Slices), loan}, 0
}

// lentRows sends rendered blocks to the kernel without a copy.
type lentRows struct {
	fuse.ReadResult
	loan *blocks.Loan
}

func (r lentRows) Slices() ([][]byte, fuse.Status) { return r.loan.Slices, fuse.OK }
func (r lentRows) Done()                           { r.loan.Return() }

func (h *viewHandle) Release(context.Context) syscall.Errno {
	h.file.mount.metrics.openViews.Dec()
	h.rows.Close()
	return 0
}
