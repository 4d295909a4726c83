package write

import (
	"context"

	"hudifs/engine/config"
	"hudifs/engine/fileview"
	"hudifs/engine/index"
	"hudifs/engine/timeline/meta"
)

// Bounds of a batch of new rows.
const (
	batchRows  = 2048
	batchBytes = 2 << 20
)

// inserter writes new rows to new file groups. Whoever makes one defers discard.
type inserter struct {
	*attempt
	place targetKey
	rows  *stamper
	limit int64
	file  *BaseFile
	// plain is the size of the open file's rows before compression.
	plain int64
	stats []meta.WriteStat
}

func (a *attempt) newInserter(place targetKey) *inserter {
	return &inserter{attempt: a, place: place, rows: a.newStamper(place.Partition), limit: a.properties.Int(config.MaxFileSize)}
}

func (a *attempt) writeNewGroups(ctx context.Context, target *target) ([]meta.WriteStat, error) {
	w := a.newInserter(target.targetKey)
	defer w.discard()
	if err := w.addAll(ctx, target); err != nil {
		return nil, err
	}
	return w.finish(ctx)
}

func (w *inserter) addAll(ctx context.Context, target *target) error {
	return target.each(func(e edit) error { return w.add(ctx, e.key, e.values) })
}

func (w *inserter) add(ctx context.Context, key, values []byte) error {
	if err := w.rows.add(key, values); err != nil || w.rows.waiting() < batchRows && w.rows.bytes < min(batchBytes, w.limit/4) {
		return err
	}
	return w.flush(ctx)
}

func (w *inserter) finish(ctx context.Context) (_ []meta.WriteStat, err error) {
	if w.rows.waiting() > 0 {
		err = w.flush(ctx)
	}
	if err == nil && w.file != nil {
		err = w.closeFile()
	}
	return w.stats, err
}

func (w *inserter) discard() {
	if w.file != nil {
		w.file.Discard()
	}
}

func (w *inserter) flush(ctx context.Context) (err error) {
	if w.file == nil {
		group := fileview.GroupID{Partition: w.place.Partition, FileID: NewFileID()}
		if w.place.bucket >= 0 {
			group.FileID = index.InBucket(group.FileID, w.place.bucket)
		}
		if w.file, err = NewBaseFile(ctx, w.txn, w.input.Schema, group); err != nil {
			return err
		}
		w.file.writer.Constant(commitTimeColumn)
		w.file.writer.Constant(partitionColumn)
	}
	w.plain += w.rows.bytes
	w.advance(int64(w.rows.waiting()))
	batch, err := w.rows.batch()
	if err == nil {
		err = w.file.Write(batch)
	}
	if err != nil {
		return err
	}
	w.rows.release()
	// A rewrite holds a group's changed rows in memory, so rows that compress well
	// must not make a group of any size. A bucket has only one.
	if w.place.bucket < 0 && (w.file.Size() >= w.limit || w.plain >= max(2*w.limit, hugeEdit) || w.file.stat.NumWrites >= w.mostRows()) {
		return w.closeFile()
	}
	return ctx.Err()
}

// mostRows bounds the Bloom hashes that all open files hold until they close.
func (w *inserter) mostRows() int64 {
	const allOpenFiles = 5_500_000
	return allOpenFiles / int64(max(min(int(w.streams.Load()), mostStreams), 2))
}

func (w *inserter) closeFile() error {
	stat, err := w.file.Close()
	stat.NumInserts = stat.NumWrites
	w.stats, w.file, w.plain = append(w.stats, stat), nil, 0
	return err
}
