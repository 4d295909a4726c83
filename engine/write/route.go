package write

import (
	"bytes"
	"context"
	"slices"

	"hudifs/engine/config"
	"hudifs/engine/fault"
	"hudifs/engine/fileview"
	"hudifs/engine/index"
	"hudifs/engine/spill"
	"hudifs/engine/timeline/meta"
)

// counts is what a drop does, in rows.
type counts struct {
	inserted, updated, deleted, superseded int64
	// blind rows are logged without a look at what is stored.
	blind int64
	// kept counts the keys of replaced partitions that the drop names.
	kept int64
}

func (c *counts) add(other counts) {
	c.inserted += other.inserted
	c.updated += other.updated
	c.deleted += other.deleted
	c.superseded += other.superseded
	c.blind += other.blind
	c.kept += other.kept
}

// router decides where the rows of one key range go.
type router struct {
	*attempt
	names   []string
	found   [][]match
	targets map[targetKey]*target
	// inserts is by partition number.
	inserts []*newRows
	written []meta.WriteStat
	// read holds the groups whose rows took part in a decision.
	read map[fileview.GroupID]bool
	counts
}

func (r *router) run(ctx context.Context, keys spill.Range) (err error) {
	r.names = r.partitions.all()
	defer r.discardStreams()
	mostRows := windowRows
	if len(r.stored) == 0 {
		mostRows = firstLoadRows
	}
	superseded, err := r.eachWindow(keys, mostRows, func(window []row) error { return r.routeWindow(ctx, window) })
	r.superseded += superseded
	for _, target := range r.targets {
		if err == nil {
			err = target.queues[0].Seal()
		}
	}
	if err != nil {
		return err
	}
	return r.finishStreams(ctx)
}

func (r *router) routeWindow(ctx context.Context, window []row) error {
	found, err := r.lookUp(ctx, window)
	if err == nil {
		r.fallBackOnFixes(window, found)
		err = r.completeAll(ctx, window, found)
	}
	for i := 0; err == nil && i < len(window); i++ {
		switch row := &window[i]; {
		case len(found[i]) > 0:
			err = r.routeKnown(ctx, row, found[i])
		case r.isBlind(row):
			err = r.routeBlind(row)
		case !row.is(Remove):
			r.inserted++
			err = r.insert(ctx, row)
		}
	}
	if err != nil {
		return err
	}
	return ctx.Err()
}

// fallBackOnFixes leaves only the fixes of each row that a stored one beats.
func (r *router) fallBackOnFixes(window []row, found [][]match) {
	for i := range window {
		row := &window[i]
		if row.fixes == nil || row.is(Force) || r.request.Mode == Replace || r.rule == config.UnknownMerge {
			continue
		}
		if slices.ContainsFunc(found[i], func(m match) bool { return m.Live && row.losesTo(m) }) {
			row.values, row.ordering, row.flags = row.fixes, nil, row.flags&^Remove|partial|unplaced
		}
	}
}

// isBlind reports whether a row can go to its bucket's log as it is, because the
// merge on read will do with it what a lookup would.
func (r *router) isBlind(row *row) bool {
	if !r.mayBeBlind || row.is(looked) {
		return false
	}
	slice, exists := r.bucketSlice(row)
	// After a logged delete, Hudi would let the base file's row beat an older one.
	blind := exists && !row.is(partial) && row.fixes == nil &&
		(!r.rules.Ordered() || row.is(Remove) && len(row.ordering) == 0 || !row.is(Remove|Force) && !slice.LogsMayDelete())
	if !blind {
		row.flags |= looked
	}
	return blind
}

func (r *router) bucketSlice(row *row) (fileview.Slice, bool) {
	return r.buckets.Slice(r.names[row.partition], r.buckets.Of(string(row.key)))
}

func (r *router) routeBlind(row *row) error {
	slice, _ := r.bucketSlice(row)
	r.blind++
	if row.is(Remove) {
		return r.edit(slice).add(row, editDelete, -1)
	}
	return r.edit(slice).add(row, editContend, -1)
}

func (r *router) routeKnown(ctx context.Context, row *row, found []match) error {
	partition := ""
	if !row.is(unplaced) {
		partition = r.names[row.partition]
	}
	wasLive := slices.ContainsFunc(found, func(m match) bool { return m.Live })
	if r.request.Mode == Replace {
		found = slices.DeleteFunc(found, func(m match) bool {
			if m.Live && r.replaced[m.in.slice.Partition] {
				r.kept++
			}
			return r.replaced[m.in.slice.Partition]
		})
		if r.scope == config.ScopeUnknown && slices.ContainsFunc(found, func(m match) bool { return m.Live }) {
			return r.needScope(row)
		}
	} else if stale, err := r.isStale(row, partition, found); stale || err != nil {
		r.superseded++
		return err
	}
	switch {
	case row.is(Remove) && wasLive:
		r.deleted++
	case wasLive:
		r.updated++
	case !row.is(Remove):
		r.inserted++
	}
	home := -1
	for i, m := range found {
		if !row.is(Remove) && m.in.slice.Partition == partition && (home < 0 || m.Live && !found[home].Live) {
			home = i
		}
	}
	for i, m := range found {
		if i == home || !m.Live {
			continue
		}
		if err := r.edit(m.in.slice).add(row, editDelete, m.BaseRow); err != nil {
			return err
		}
	}
	if home >= 0 {
		return r.update(row, found[home])
	}
	if row.is(Remove) {
		return nil
	}
	return r.insert(ctx, row)
}

// isStale reports whether a stored row beats the row. It fails where the answer
// depends on something that the table does not record.
func (r *router) isStale(row *row, partition string, found []match) (stale bool, err error) {
	placed := !row.is(unplaced)
	for _, m := range found {
		if !m.Live {
			continue
		}
		if !placed {
			partition, placed = m.in.slice.Partition, true
		}
		if r.scope == config.ScopeUnknown && m.in.slice.Partition != partition {
			return false, r.needScope(row)
		}
		stale = stale || !row.is(Force) && row.losesTo(m)
	}
	if stale && r.rule == config.UnknownMerge {
		return false, r.rejectRow(row, fault.ErrBadInput, "the key %q is stored with a greater ordering value, and the table does not record which row wins: "+
			"run `hudifs alter %s --set %s=event-time`, or `=commit-time` for the later write", row.key, r.snapshot.State.Table.ShellWord(), config.MergeRule)
	}
	return stale, nil
}

func (r *row) losesTo(stored match) bool {
	return len(r.ordering) > 0 && bytes.Compare(r.ordering, stored.Ordering) < 0
}

// update sends a row to the group that has, or had, its key. A deleted key goes
// back there because Spark's indexes still find it in the base file.
func (r *router) update(row *row, stored match) error {
	target, kind := r.edit(stored.in.slice), editUpdate
	// A reader would discard the row if it were logged.
	target.rewrite = target.rewrite || row.losesTo(stored)
	if !stored.Live {
		kind, target.revives = editInsert, true
	}
	return target.add(row, kind, stored.BaseRow)
}

func (r *router) insert(ctx context.Context, row *row) error {
	if r.unrecordedBuckets {
		return index.NeedBucketCount(r.snapshot)
	}
	if r.buckets == nil {
		return r.addNew(ctx, row)
	}
	bucket := r.buckets.Of(string(row.key))
	if slice, exists := r.buckets.Slice(r.names[row.partition], bucket); exists && r.request.Mode != Replace {
		return r.edit(slice).add(row, editInsert, -1)
	}
	return r.target(targetKey{fileview.GroupID{Partition: r.names[row.partition]}, bucket}).add(row, editInsert, -1)
}

func (r *router) edit(slice fileview.Slice) *target { return r.target(targetKey{slice.GroupID, -1}) }

func (r *router) target(key targetKey) *target {
	t := r.targets[key]
	if t == nil {
		t = &target{targetKey: key, queues: []*spill.Queue{r.queues.NewQueue()}, discard: r.request.Mode == Check}
		r.targets[key] = t
	}
	return t
}
