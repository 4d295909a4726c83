package blocks

import (
	"slices"
	"sync/atomic"
	"time"

	"hudifs/cache"
	"hudifs/engine/parallel"
)

const (
	// usualPiece is about the size of a piece of a table that hudifs wrote.
	usualPiece = 12 << 20
	// aheadBudget bounds what all open files together render ahead.
	aheadBudget = 128 << 20
	// glance is how much can be read, as by head, before anything more is rendered.
	glance = 512 << 10
	// nearby is how far from the last one a read still continues a run.
	nearby     = behind * blockSize
	maxCursors = 16
	// idleLimit is how long a file that nobody reads holds blocks and decoders.
	idleLimit = 5 * time.Second
)

// rendering counts the jobs of all files.
var rendering atomic.Int64

// cursor follows one of a file's sequential readers.
type cursor struct{ next, run int64 }

// noteRead returns how far past its offset a read should have the file rendered.
// The distance grows with the run of reads that led to it.
func (f *File) noteRead(offset, length int64) (ahead int64) {
	f.clock++
	if f.idle == nil {
		f.idle = time.AfterFunc(idleLimit, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.dropJobs()
		})
	}
	f.idle.Reset(idleLimit)

	c := cursor{next: offset}
	if i := slices.IndexFunc(f.cursors, func(c cursor) bool { return max(c.next-offset, offset-c.next) <= nearby }); i >= 0 {
		c = f.cursors[i]
		f.cursors = slices.Delete(f.cursors, i, i+1)
	} else if len(f.cursors) == maxCursors {
		f.cursors = f.cursors[1:]
	}
	// A run has to move on, which random reads of a small file do not.
	before := c.run
	c.run += min(length, max(offset+length-c.next, 0))
	c.next = max(c.next, offset+length)
	f.cursors = append(f.cursors, c)
	if before < glance {
		return 0
	}
	return min(16*c.run, f.window())
}

// window is this file's share of the budget, and enough for a piece in each lane.
func (f *File) window() int64 {
	own := int64(len(f.jobs) + 1)
	share := aheadBudget * own / max(rendering.Load()+1, own)
	return min(share, int64(f.lanes()+1)*usualPiece)
}

func (f *File) likelySize(p *piece) int64 {
	if p.size != Unknown {
		return p.size
	}
	if j := f.jobs[p]; j != nil {
		return max(usualPiece, j.produced()*blockSize)
	}
	return usualPiece
}

// renderAhead has the pieces from the first-th on rendered, for so many bytes.
func (f *File) renderAhead(first int, bytes int64) {
	// The farther pieces only get their first block, which has them fetched. More would take
	// fresh memory, and the cores from the pieces that the reader is waiting for.
	far := max(bytes-int64(parallel.Cores()+1)*usualPiece, 0)
	for i := first; bytes > 0 && i < first+f.maxJobs()/2; i++ {
		if i == len(f.pieces) {
			f.listAll()
			return
		}
		p := f.pieces[i]
		j := f.jobs[p]
		if j == nil && !p.stored && p.size != 0 && p.freshUntil < f.clock && !f.cached(p) {
			j = f.startJob(p, false)
		}
		if j != nil {
			j.want(max(bytes-far, 0), f.clock)
		}
		bytes -= f.likelySize(p)
	}
}

func (f *File) cached(p *piece) bool {
	_, found := f.cache.Get(p.key.Nth(max(p.size-1, 0)/blockSize), cache.Memory)
	return found && p.size != Unknown
}

// listAll lists the remaining sections in the background.
func (f *File) listAll() {
	if !f.listingAll && f.listed < len(f.sections) {
		f.listingAll = true
		// A failure comes again to the read that needs the section.
		f.running.Go(func() { _ = f.list(f.ctx, len(f.sections)) })
	}
}

// lanes is how many pieces are worth rendering at once. Where storage is slow to
// answer, some wait for it while the others use the cores.
func (f *File) lanes() int { return min(f.readers, parallel.Cores()+waitingLanes) }

const waitingLanes = 4

func (f *File) maxJobs() int { return 4*f.lanes() + 4 }

// makeRoom drops the least recently wanted jobs while the file holds too much.
func (f *File) makeRoom() {
	var held int64
	jobs := make([]*job, 0, len(f.jobs))
	for _, j := range f.jobs {
		jobs, held = append(jobs, j), held+int64(len(j.held))*blockSize
	}
	slices.SortFunc(jobs, func(a, b *job) int { return int(a.wantedAt - b.wantedAt) })
	for _, j := range jobs {
		if j.wantedAt < f.clock && (len(f.jobs) >= f.maxJobs() || held > 2*f.window()+nearby) {
			held -= int64(len(j.held)) * blockSize
			f.drop(j)
		}
	}
}

func (f *File) dropJobs() {
	for _, j := range f.jobs {
		f.drop(j)
	}
}
