package merge

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"hudifs/engine/rows"
	"hudifs/engine/schema"
)

// Edits is how a part differs from the base file's.
type Edits struct {
	// Removed holds the base rows that are deleted or replaced, in order.
	Removed []int64
	// Added holds the rows that replace them, and then the new ones. It is nil if
	// there are none.
	Added arrow.RecordBatch
}

// Edits returns what the logs do to a part, with the wanted columns.
func (m *Merged) Edits(ctx context.Context, part int, want *arrow.Schema) (Edits, error) {
	placed, added, err := m.edits(ctx, part, want)
	return Edits{baseRows(placed[:firstNew(placed)]), added}, err
}

func (m *Merged) edits(ctx context.Context, part int, want *arrow.Schema) ([]placement, arrow.RecordBatch, error) {
	blocks, placed, err := m.placements(ctx, part)
	coming := slices.DeleteFunc(slices.Clone(placed), func(p placement) bool { return p.change == nil })
	if err != nil || len(coming) == 0 {
		return placed, nil, err
	}
	added, err := m.assemble(ctx, blocks, coming, want)
	return placed, added, err
}

func firstNew(placed []placement) int {
	if i := slices.IndexFunc(placed, func(p placement) bool { return p.row < 0 }); i >= 0 {
		return i
	}
	return len(placed)
}

// Count returns the number of rows.
func (m *Merged) Count(ctx context.Context) (count int64, err error) {
	if m.base != nil {
		count = m.base.Rows()
	}
	for part := range m.Parts() {
		_, placed, err := m.placements(ctx, part)
		if err != nil {
			return 0, err
		}
		for _, p := range placed {
			if p.row < 0 {
				count++
			} else if p.change == nil {
				count--
			}
		}
	}
	return count, nil
}

// Scan passes a part's rows to emit, in order. Want holds any columns of the
// rules' schema. A batch is valid only during the call.
func (m *Merged) Scan(ctx context.Context, part int, want *arrow.Schema, emit func(arrow.RecordBatch) error) error {
	return m.Weave(ctx, part, want, func(woven Woven) error {
		batch, err := woven.Batch()
		if err != nil {
			return err
		}
		return emit(batch)
	})
}

// Woven is consecutive rows of a part, as runs of two batches.
type Woven struct {
	// Sources[FromBase] starts at the base file's row BaseRow. Sources[FromLogs] stays
	// the same for the whole part. One that no run names may be nil.
	Sources [2]arrow.RecordBatch
	BaseRow int64
	Runs    []rows.Run

	gatherer *rows.Gatherer
}

var gatherers = sync.Pool{New: func() any { return new(rows.Gatherer) }}

// Batch returns the rows as one batch, which is valid until the next call, and only
// while w is being emitted.
func (w Woven) Batch() (arrow.RecordBatch, error) {
	first := w.Sources[w.Runs[0].Source]
	if len(w.Runs) == 1 && rows.Count(w.Runs) == int(first.NumRows()) {
		return first, nil
	}
	return w.gatherer.Gather(first.Schema(), w.Sources[:], w.Runs)
}

// The sources of a run.
const (
	FromBase = iota
	FromLogs
)

// tailRows bounds a batch of rows that follow the base file's last.
const tailRows = 4096

// step is one edit in the order of the part's rows.
type step struct {
	// before is the base row that the step comes before, or takes the place of.
	before  int64
	removes bool
	// added is a row of the added batch, or -1.
	added int
}

// Weave is Scan without copying.
func (m *Merged) Weave(ctx context.Context, part int, want *arrow.Schema, emit func(Woven) error) error {
	placed, added, err := m.edits(ctx, part, want)
	if err != nil {
		return err
	}
	steps, err := m.steps(ctx, part, placed)
	if err != nil {
		return err
	}
	gatherer := gatherers.Get().(*rows.Gatherer)
	defer gatherers.Put(gatherer)
	var runs []rows.Run
	flush := func(base arrow.RecordBatch, baseRow int64) (err error) {
		if len(runs) > 0 {
			err = emit(Woven{[...]arrow.RecordBatch{base, added}, baseRow, runs, gatherer})
		}
		runs = runs[:0]
		return err
	}
	take := func() {
		if row := steps[0].added; row >= 0 {
			runs = rows.Append(runs, FromLogs, row, row+1)
		}
		steps = steps[1:]
	}
	if part < len(m.parts) {
		first := m.parts[part].FirstRow
		err = m.base.Read(ctx, part, want, func(batch arrow.RecordBatch) error {
			next, count := 0, int(batch.NumRows())
			for len(steps) > 0 && steps[0].before < first+int64(count) {
				at := max(int(steps[0].before-first), next)
				if runs, next = rows.Append(runs, FromBase, next, at), at; steps[0].removes {
					next++
				}
				take()
			}
			runs, first = rows.Append(runs, FromBase, next, count), first+int64(count)
			return flush(batch, first-int64(count))
		})
	}
	for err == nil && len(steps) > 0 {
		for range min(len(steps), tailRows) {
			take()
		}
		err = flush(nil, 0)
	}
	return err
}

func (m *Merged) steps(ctx context.Context, part int, placed []placement) ([]step, error) {
	steps, added := make([]step, len(placed)), 0
	for i, p := range placed {
		if steps[i] = (step{p.row, p.row >= 0, -1}); p.change != nil {
			steps[i].added = added
			added++
		}
	}
	next := firstNew(placed)
	if next == len(placed) || part == len(m.parts) {
		return steps, nil
	}
	row := m.parts[part].FirstRow
	err := m.base.Read(ctx, part, schema.KeyColumn, func(batch arrow.RecordBatch) error {
		keys := batch.Column(0).(*array.String)
		for i := range keys.Len() {
			for ; next < len(placed) && placed[next].change.key < keys.Value(i); next++ {
				steps[next].before = row
			}
			row++
		}
		return nil
	})
	for ; next < len(placed); next++ {
		steps[next].before = row
	}
	// A new row comes before the edit of the base row that follows it.
	slices.SortStableFunc(steps, func(a, b step) int { return int(a.order() - b.order()) })
	return steps, err
}

func (s step) order() int64 {
	if s.removes {
		return 2*s.before + 1
	}
	return 2 * s.before
}
