package table

import (
	"context"

	"hudifs/engine/config"
	"hudifs/engine/fault"
	"hudifs/engine/fileview"
	"hudifs/engine/parallel"
	"hudifs/engine/timeline"
)

var errFilesDeleted = fault.New(fault.ErrStale, "the table is being cleaned faster than it can be listed")

// read makes one try at the state that follows previous. Its requests overlap where
// they can, since on a remote lake each is a round trip.
//
// A hopeful try guesses where the timeline is, and lists it only once before it lists the
// files. It fails unless the listing after those is the same.
func (t *Table) read(ctx context.Context, previous *State, locked, hopeful bool) (*State, error) {
	next := &State{Table: t}
	listTimeline := func(ctx context.Context, layout timeline.Layout) (err error) {
		next.Timeline, err = timeline.Load(ctx, t.store, layout, previous.Timeline, locked || hopeful)
		return err
	}
	err := t.overlap(ctx, func(ctx context.Context) (err error) {
		if next.Config, err = config.Reload(ctx, t.store, previous.Config); err != nil {
			return err
		}
		return next.Config.Readable()
	}, func(ctx context.Context) error {
		if previous.Timeline != nil {
			return listTimeline(ctx, previous.Timeline.Layout)
		}
		if hopeful {
			return listTimeline(ctx, config.UsualLayout())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	known := previous.Files
	if layout := next.Config.Layout(); next.Timeline == nil || next.Timeline.Layout != layout {
		if known, err = nil, listTimeline(ctx, layout); err != nil {
			return nil, err
		}
	}
	if next.Config.Equal(previous.Config) && next.Timeline == previous.Timeline {
		return previous, nil
	}
	var listed bool
	if next.Files, listed, err = fileview.Build(ctx, t.store, next.Timeline, known); err == nil && listed {
		err = parallel.All(ctx, func(ctx context.Context) error { return next.checkListing(ctx, hopeful) }, next.refuseSchemaHistory)
	}
	if err != nil {
		return nil, err
	}
	// Archival may soon take the cleans' files, and a state must stay usable.
	_, err = next.history(ctx, false)
	return next, err
}

// overlap runs requests at once, unless they take less time than waking a thread.
func (t *Table) overlap(ctx context.Context, requests ...func(context.Context) error) error {
	if t.store.Traits().LocalDir == "" {
		return parallel.All(ctx, requests...)
	}
	return parallel.Each(ctx, len(requests), 1, func(ctx context.Context, i int) error { return requests[i](ctx) })
}

// checkListing fails if a clean began during the listing, and may have hidden files from it.
func (s *State) checkListing(ctx context.Context, hopeful bool) error {
	after, err := timeline.Load(ctx, s.Table.store, s.Timeline.Layout, s.Timeline, true)
	if err == nil && (hopeful && after != s.Timeline || fileview.DeletedFiles(s.Timeline, after)) {
		return errFilesDeleted
	}
	return err
}

func (s *State) refuseSchemaHistory(ctx context.Context) error {
	history, err := s.Table.store.List(ctx, config.MetaDir+"/.schema")
	if len(history) > 0 {
		return errSchemaOnRead
	}
	return err
}
