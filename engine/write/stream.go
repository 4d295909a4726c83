package write

import (
	"context"
	"slices"

	"hudifs/engine/fileview"
	"hudifs/engine/parallel"
	"hudifs/engine/timeline/meta"
)

const (
	// streamAfter is how many new rows' bytes show that a partition's rows are not just updates.
	streamAfter = 1 << 20
	// mostStreams bounds memory: each open base file holds a row group.
	mostStreams = 20
)

// newRows is where one router sends a partition's new rows. They wait in a queue,
// since few enough may fill an old file group. A flood of them goes straight to new
// files, which saves spilling it a second time.
type newRows struct {
	queued    *target
	mayStream bool
	stream    *inserter
}

func (r *router) addNew(ctx context.Context, row *row) error {
	if missing := len(r.names) - len(r.inserts); missing > 0 {
		r.inserts = append(r.inserts, make([]*newRows, missing)...)
	}
	n := r.inserts[row.partition]
	if n == nil {
		n = &newRows{
			queued:    r.target(targetKey{fileview.GroupID{Partition: r.names[row.partition]}, -1}),
			mayStream: r.partitions.size(row.partition) >= parallelInsert*int64(len(r.ranges)),
		}
		r.inserts[row.partition] = n
	}
	if n.stream != nil {
		return n.stream.add(ctx, row.key, row.values)
	}
	if err := n.queued.add(row, editInsert, -1); err != nil || !n.mayStream || n.queued.queues[0].Bytes < streamAfter {
		return err
	}
	if n.mayStream = false; r.streams.Add(1) > mostStreams {
		return nil
	}
	delete(r.targets, n.queued.targetKey)
	n.stream = r.newInserter(n.queued.targetKey)
	if err := n.queued.queues[0].Seal(); err != nil {
		return err
	}
	return n.stream.addAll(ctx, n.queued)
}

// finishStreams uses every core, since the other routers may have ended.
func (r *router) finishStreams(ctx context.Context) error {
	open := slices.DeleteFunc(slices.Clone(r.inserts), func(n *newRows) bool { return n == nil || n.stream == nil })
	stats := make([][]meta.WriteStat, len(open))
	err := parallel.Each(ctx, len(open), parallel.Cores(), func(ctx context.Context, i int) (err error) {
		stats[i], err = open[i].stream.finish(ctx)
		return err
	})
	r.written = slices.Concat(stats...)
	return err
}

func (r *router) discardStreams() {
	for _, n := range r.inserts {
		if n != nil && n.stream != nil {
			n.stream.discard()
		}
	}
}
