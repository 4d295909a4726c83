// Package fusefs serves a lake through FUSE. It maps the kernel's requests onto
// snapshot and writeback, and knows nothing of Hudi itself.
package fusefs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/prometheus/client_golang/prometheus"

	"hudifs/cache"
	"hudifs/engine/storage"
	"hudifs/snapshot"
	"hudifs/writeback"
)

const (
	// requestBytes is the largest read or write that kernels send by default.
	requestBytes = 1 << 20
	// readAheadBytes keeps a whole request in flight beside the one being read. More
	// would fetch the columns of a Parquet view that a query skips.
	readAheadBytes = requestBytes
	// farewell is how long programs get to close their files after a shutdown.
	farewell = 2 * time.Second
)

// Options configures a mount.
type Options struct {
	Lake       storage.Store
	MountPoint string
	// Format is the one that listings show.
	Format               snapshot.Format
	ReadOnly, AllowOther bool
	// Refresh is how old a view of another writer's work may be.
	Refresh  time.Duration
	Cache    *cache.Cache
	StateDir string
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// Server is a live mount.
type Server struct {
	mount *mount
	// detached is closed when the kernel has let go of the mount.
	detached chan struct{}
	finish   func()
	finished chan struct{}
}

// Mount mounts a lake and returns when it is ready. Only the values of ctx are
// used: the mount lasts until it is unmounted.
func Mount(ctx context.Context, options Options) (*Server, error) {
	var err error
	if options.MountPoint, err = prepareMountPoint(options); err != nil {
		return nil, err
	}
	m := newMount(context.WithoutCancel(ctx), options)
	if options.AllowOther {
		if m.gate, err = newGate(options.Lake); err != nil {
			return nil, err
		}
	}
	isTable, _, err := writeback.Explore(ctx, options.Lake)
	if err != nil {
		return nil, fmt.Errorf("read the lake: %w", err)
	}
	m.spool, err = writeback.OpenSpool(writeback.Options{
		Lake: options.Lake, StateDir: options.StateDir, ReadOnly: options.ReadOnly,
		Refresh: m.staleness(), Observe: m.metrics.observeDrop,
	})
	if err != nil {
		return nil, err
	}
	server, err := serve(m.newFolder("", isTable), options)
	if err != nil {
		m.spool.Close()
		return nil, explainMountFailure(options, err)
	}
	m.takesStandIns.Store(takesStandIns(server.KernelSettings()))
	raiseReadAhead(m.device())

	s := &Server{mount: m, detached: make(chan struct{}), finished: make(chan struct{})}
	s.finish = sync.OnceFunc(func() {
		m.spool.Close()
		close(s.finished)
	})
	go func() {
		server.Wait()
		close(s.detached)
		s.finish()
	}()
	return s, nil
}

func serve(root fs.InodeEmbedder, options Options) (*fuse.Server, error) {
	kernel := kernelOptions(options)
	server, err := fuse.NewServer(markedReads{fs.NewNodeFS(root, kernel)}, options.MountPoint, &kernel.MountOptions)
	if err != nil {
		return nil, err
	}
	go server.Serve()
	return server, server.WaitMount()
}

func kernelOptions(options Options) *fs.Options {
	mountOptions := fuse.MountOptions{
		Name:          subtype,
		FsName:        options.Lake.URL(),
		AllowOther:    options.AllowOther,
		DirectMount:   true,
		MaxWrite:      requestBytes,
		MaxBackground: 64,
		// mv and cp -a are silent only when extended attributes are unsupported.
		DisableXAttrs: true,
		// Listing a folder must not size its files.
		DisableReadDirPlus: true,
		// A view's inode never changes its bytes.
		ExplicitDataCacheControl: true,
		// Rendered rows are in memory, where a pipe would only add a copy.
		DisableSplice:     true,
		ExtraCapabilities: fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_DIRECT_IO_ALLOW_MMAP,
		Logger:            slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	if options.ReadOnly {
		mountOptions.Options = []string{"ro"}
	}
	return &fs.Options{MountOptions: mountOptions, NullPermissions: true, RootStableAttr: &fs.StableAttr{Ino: 1}}
}

// Wait returns once the lake is unmounted and every drop has its receipt.
func (s *Server) Wait() { <-s.finished }

// Shutdown finishes the commits in progress and unmounts, even if files are open.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mount.spool.Refuse()
	s.mount.spool.Drain()
	var err error
	select {
	case <-s.detached:
	default:
		// After `umount -l` the folder may hold a newer mount.
		if deviceOf(s.mount.MountPoint) == s.mount.device() {
			err = detach(s.mount.MountPoint, true)
		}
	}
	select {
	case <-s.detached:
		err = nil
	case <-time.After(farewell):
	case <-ctx.Done():
	}
	s.finish()
	return err
}
