package write

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"hudifs/engine/config"
	"hudifs/engine/fileview"
	"hudifs/engine/spill"
)

const (
	// New rows fill a group below this size whatever else holds: rewriting it costs
	// less than the commit around it.
	tinyGroup = 256 << 10
	// Each small group raises the limit by this much, so that their number grows only
	// with the square root of the partition's size.
	perSmallGroup = 64 << 10
	// Edits of this size go to a new base file if they are also half the old one.
	largeEdit = 16 << 20
	// Edits of this size always do, because readers hold a slice's logs in memory.
	hugeEdit = 64 << 20
	// New rows of this size are written beside those of other key ranges.
	parallelInsert = 16 << 20
)

// arrange decides which files to write for the routed rows, largest first.
func (a *attempt) arrange(ctx context.Context, targets map[targetKey]*target) ([]*target, error) {
	for key, target := range maps.Clone(targets) {
		if key.FileID != "" || key.bucket >= 0 || a.request.Mode == Replace || a.generatesKeys() {
			continue
		}
		small, found, err := a.groupToFill(ctx, key.Partition, target.bytes())
		if err != nil {
			return nil, err
		}
		if found {
			delete(targets, key)
			filled := ensure(targets, small)
			filled.absorb(target)
			filled.rewrite = true
		}
	}
	if a.retypes {
		for _, slice := range a.snapshot.AllSlices() {
			if !a.replaced[slice.Partition] {
				ensure(targets, slice.GroupID).rewrite = true
			}
		}
	}
	var jobs []*target
	for _, target := range targets {
		if target.FileID == "" {
			jobs = append(jobs, splitByRange(target)...)
		} else if err := a.chooseRewrite(ctx, target); err != nil {
			return nil, err
		} else {
			jobs = append(jobs, target)
		}
	}
	slices.SortStableFunc(jobs, func(x, y *target) int { return cmp.Or(cmp.Compare(y.bytes(), x.bytes()), x.Compare(y.GroupID)) })
	return jobs, nil
}

func ensure(targets map[targetKey]*target, group fileview.GroupID) *target {
	key := targetKey{group, -1}
	if targets[key] == nil {
		targets[key] = &target{targetKey: key}
	}
	return targets[key]
}

func splitByRange(whole *target) []*target {
	if whole.bucket >= 0 || whole.bytes() < parallelInsert*int64(len(whole.queues)) {
		return []*target{whole}
	}
	parts := make([]*target, len(whole.queues))
	for i, queue := range whole.queues {
		parts[i] = &target{targetKey: whole.targetKey, queues: []*spill.Queue{queue}}
	}
	return parts
}

// groupToFill picks the group, if any, that is worth rewriting to take new rows.
// They cannot go to its log, where Spark's indexes would not find them.
func (a *attempt) groupToFill(ctx context.Context, partition string, bytes int64) (best fileview.GroupID, found bool, err error) {
	most := a.properties.Int(config.MaxFileSize)
	var least int64
	var sizes []int64
	for _, slice := range a.snapshot.Slices(partition) {
		size, err := a.sizeOf(ctx, slice)
		if err != nil {
			return best, false, err
		}
		if size+bytes > most || a.plans.Clustering[slice.GroupID] != "" {
			continue
		}
		if len(sizes) == 0 || size < least {
			best, least = slice.GroupID, size
		}
		sizes = append(sizes, size)
	}
	limit := fillLimit(sizes, bytes)
	if a.properties.Has(config.SmallFileLimit) {
		limit = a.properties.Int(config.SmallFileLimit)
	}
	return best, len(sizes) > 0 && least < limit, nil
}

// fillLimit is the size under which a group takes so many bytes of new rows. It counts the
// groups up from the smallest, while each is near what the limit was for it. Else the many
// files of a large load would make each small drop rewrite one of them.
func fillLimit(sizes []int64, bytes int64) int64 {
	limit := max(tinyGroup, 4*bytes)
	for small, size := range slices.Sorted(slices.Values(sizes)) {
		if size >= 2*limit {
			break
		}
		limit = max(limit, perSmallGroup*int64(small+1))
	}
	return limit
}

func (a *attempt) sizeOf(ctx context.Context, slice fileview.Slice) (size int64, err error) {
	if slice.Base != nil {
		size, err = a.snapshot.State.Table.BaseSize(ctx, slice.Base)
	}
	for _, log := range slice.Logs {
		size += log.Size()
	}
	return size, err
}

func (a *attempt) chooseRewrite(ctx context.Context, target *target) error {
	// A compaction drops a deleted key from the base file, and its return would be
	// in a log alone.
	hidden := target.revives && a.buckets == nil && a.plans.Compaction[target.GroupID] != ""
	target.rewrite = target.rewrite || hidden || !a.properties.MergeOnRead() || a.request.Mode == Replace || target.bytes() > hugeEdit
	if target.rewrite || target.bytes() <= largeEdit {
		return nil
	}
	slice, _ := a.snapshot.Slice(target.GroupID)
	size, err := a.sizeOf(ctx, slice)
	target.rewrite = target.bytes() > size/2
	return err
}
