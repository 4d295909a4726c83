package write

import (
	"context"
	"io"
	"path"
	"slices"
	"strconv"
	"uuid"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"hudifs/engine/basefile"
	"hudifs/engine/config"
	"hudifs/engine/fileview"
	"hudifs/engine/rows"
	"hudifs/engine/schema"
	"hudifs/engine/textsize"
	"hudifs/engine/timeline/meta"
	"hudifs/engine/txn"
)

// The places of some meta columns in a stored row.
const commitTimeColumn, partitionColumn, fileNameColumn = 0, 3, 4

// NewFileID returns the ID of a new file group. IDs grow with time, so the rows of
// new groups come last in a view.
func NewFileID() string { return uuid.NewV7().String() + "-0" }

// BaseFile is a base file that is being written. Whoever makes one defers Discard.
type BaseFile struct {
	file    io.WriteCloser
	cancel  context.CancelFunc
	columns *schema.Schema
	writer  *basefile.Writer
	lengths *textsize.Counter
	name    constant
	stat    meta.WriteStat
}

// NewBaseFile starts the base file that a transaction writes for a group.
func NewBaseFile(ctx context.Context, x *txn.Txn, columns *schema.Schema, group fileview.GroupID) (*BaseFile, error) {
	name := fileview.BaseName(group.FileID, x.Instant.Requested)
	ctx, cancel := context.WithCancel(ctx)
	file, err := x.Create(ctx, group, name)
	if err != nil {
		cancel()
		return nil, err
	}
	f := &BaseFile{file: file, cancel: cancel, columns: columns, lengths: textsize.NewCounter(columns), name: constant{text: name}, stat: newStat(group, name)}
	errorRate, _ := strconv.ParseFloat(x.State.Config.Get(config.BloomErrorRate), 64) // unset is the writer's default
	f.writer, err = basefile.NewWriter(file, columns.WithMeta().Arrow(), basefile.Options{
		Compression: x.State.Config.Get(config.Compression), AvroSchema: columns.WithMeta().JSON(), BloomErrorRate: errorRate,
	})
	if err != nil {
		f.Discard()
		return nil, err
	}
	f.writer.Constant(fileNameColumn)
	return f, nil
}

func newStat(group fileview.GroupID, name string) meta.WriteStat {
	return meta.WriteStat{FileID: group.FileID, PartitionPath: group.Partition, Path: path.Join(group.Partition, name), PrevCommit: "null"}
}

// Write adds rows that have the meta columns. It sets their file name, so they may lack that one.
func (f *BaseFile) Write(batch arrow.RecordBatch) error {
	f.lengths.Add(batch)
	return f.writeCounted(batch)
}

func (f *BaseFile) writeCounted(batch arrow.RecordBatch) error {
	given, name := batch.Columns(), f.name.column(int(batch.NumRows()))
	columns := slices.Concat(given[:fileNameColumn], []arrow.Array{name}, given[len(given)-f.columns.Arrow().NumFields():])
	batch = array.NewRecordBatch(f.columns.WithMeta().Arrow(), columns, batch.NumRows())
	f.stat.NumWrites += batch.NumRows()
	return f.writer.Write(batch)
}

// Size estimates the file's size so far.
func (f *BaseFile) Size() int64 { return f.writer.Size() }

// Close finishes the file, and describes it as the first of its group.
func (f *BaseFile) Close() (meta.WriteStat, error) {
	size, err := f.writer.Close(f.lengths.Attachments())
	if err == nil {
		err, f.file = f.file.Close(), nil
	}
	f.Discard()
	f.stat.FileSizeInBytes, f.stat.TotalWriteBytes = size, size
	return f.stat, err
}

// Discard gives up a file that has not been closed. The transaction deletes it.
func (f *BaseFile) Discard() {
	if f.cancel(); f.file != nil {
		_, f.file = f.file.Close(), nil
	}
}

// constant is a string column with one value, which is built once.
type constant struct {
	text    string
	longest arrow.Array
}

func (c *constant) column(count int) arrow.Array {
	if c.longest == nil || c.longest.Len() < count {
		c.longest = rows.Repeat(c.text, count+count/8)
	}
	return array.NewSlice(c.longest, 0, int64(count))
}
