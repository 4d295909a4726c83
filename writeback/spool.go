package writeback

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hudifs/engine/storage"
	"hudifs/engine/table"
)

// Options configures a Spool.
type Options struct {
	Lake     storage.Store
	StateDir string
	// ReadOnly leaves the lake alone: no recovery and no table services.
	ReadOnly bool
	// Refresh is how long a name that another host has dropped may go unseen.
	Refresh time.Duration
	// Observe hears of every drop that ends.
	Observe func(receipt Receipt, took time.Duration)
}

// Spool holds the drops of one mount, from their first byte to their receipt.
type Spool struct {
	options Options
	folder  *claimedFolder
	// stopping refuses new drops.
	stopping atomic.Bool
	// largeDrop is held while one is applied. With one head start beside it, that bounds
	// the mount's memory.
	largeDrop sync.Mutex
	// parsingAhead is set while a draft has a head start.
	parsingAhead atomic.Bool

	// background ends the upkeep of tables. Commits never depend on it.
	background     context.Context
	stopBackground context.CancelFunc
	workers        sync.WaitGroup

	mu      sync.Mutex
	inboxes map[string]*Inbox
}

// OpenSpool starts a mount's spool, and takes over the drops of this lake's
// mounts that have crashed.
func OpenSpool(options Options) (*Spool, error) {
	s := &Spool{options: options, inboxes: map[string]*Inbox{}}
	s.background, s.stopBackground = context.WithCancel(context.Background())
	if options.ReadOnly {
		s.stopping.Store(true)
		return s, nil
	}
	parent := filepath.Join(options.StateDir, "spool", digest(options.Lake.URL()))
	folder, err := claimFolder(parent, func(own, orphan string) error { return moveFiles(orphan, own) })
	if err != nil {
		return nil, err
	}
	s.folder = folder
	if err := errors.Join(os.MkdirAll(filepath.Join(options.StateDir, tablesFolder), privateFolder), s.recoverDrops()); err != nil {
		return nil, errors.Join(err, folder.lock.Close())
	}
	s.workers.Go(s.tend)
	return s, nil
}

// Inbox returns the inbox of the table at a path in the lake.
func (s *Spool) Inbox(tablePath string) *Inbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inboxes[tablePath] == nil {
		s.inboxes[tablePath] = newInbox(s, tablePath, table.Open(s.options.Lake.Sub(tablePath)))
	}
	return s.inboxes[tablePath]
}

func (s *Spool) openInboxes() []*Inbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.inboxes))
}

func (s *Spool) dataPath(id string) string { return filepath.Join(s.folder.path, id) }

// Refuse turns away new drops from now on.
func (s *Spool) Refuse() { s.stopping.Store(true) }

// Drain waits for the drops whose files have been closed.
func (s *Spool) Drain() {
	for _, inbox := range s.openInboxes() {
		inbox.Settle()
		inbox.queue.waitForAll()
	}
}

// Close finishes the drops that are complete and rejects the others.
func (s *Spool) Close() {
	s.Refuse()
	s.Drain()
	s.mu.Lock()
	s.stopBackground()
	s.mu.Unlock()
	for _, inbox := range s.openInboxes() {
		inbox.abandon(errStopped, func(*draft) bool { return true })
	}
	s.Drain()
	s.workers.Wait()
	for _, inbox := range s.openInboxes() {
		inbox.Table.Close()
	}
	if s.folder != nil {
		// Whatever could not be moved to rejected/ stays for the next mount.
		warn("empty the spool", errors.Join(os.Remove(s.folder.path), s.folder.lock.Close()))
	}
}
