package snapshot

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"hudifs/cache"
	"hudifs/engine/merge"
	"hudifs/engine/rowtext"
	"hudifs/snapshot/blocks"
	"hudifs/snapshot/runs"
	"hudifs/snapshot/sheet"
)

// build keeps one release from trusting the sizes that another left on disk. Even
// a new version of a compression library changes them.
var build = func() cache.Key {
	info, _ := debug.ReadBuildInfo() // Every module build has it.
	key := cache.Key{}.With(info.String(), rowtext.Version)
	// A build outside a checkout does not say which source it is of.
	if program, err := os.Stat("/proc/self/exe"); err == nil {
		key = key.With(fmt.Sprint(program.Size(), program.ModTime().UnixNano()))
	}
	return key
}()

// rendering is how one file's rows become bytes.
type rendering struct {
	cache   *cache.Cache
	view    *view
	format  Format
	sources []source
	// key names the table, its columns and the format, and fileKey the sources too.
	key, fileKey cache.Key
}

func (r rendering) sections() []blocks.Section {
	columns := r.view.columns(r.format.hasMeta())
	switch r.format.encoding() {
	case Parquet:
		return r.parquet(columns)
	case XLSX:
		return r.workbook(columns)
	case TSV:
		return r.text(rowtext.TSV, columns)
	case JSONL:
		return r.text(rowtext.JSONL, columns)
	}
	return r.text(rowtext.CSV, columns)
}

func unknownSizes(pieces int) []int64 { return slices.Repeat([]int64{blocks.Unknown}, pieces) }

// scanRuns is runs.Scan for any reader.
func scanRuns(ctx context.Context, reader rowReader, part int, want *arrow.Schema, bind func([]arrow.Array) runs.Use) error {
	if merged, isMerged := reader.(*merge.Reader); isMerged {
		return runs.Scan(ctx, merged, part, want, bind)
	}
	return reader.Scan(ctx, part, want, runs.Whole(bind))
}

// workbook is a single piece, since a sheet is one compressed stream.
func (r rendering) workbook(columns *arrow.Schema) []blocks.Section {
	return []blocks.Section{{
		Key:   r.fileKey,
		Sizes: func(ctx context.Context) ([]int64, error) { return unknownSizes(1), r.checkSheetLength(ctx) },
		Render: func(ctx context.Context, _ int, w io.Writer) error {
			book, err := sheet.NewWriter(w, columns)
			if err != nil {
				return err
			}
			for _, source := range r.sources {
				err := source.read(ctx, func(reader rowReader) (err error) {
					for part := 0; part < reader.Parts() && err == nil; part++ {
						err = scanRuns(ctx, reader, part, columns, book.Bind)
					}
					return err
				})
				if err != nil {
					return err
				}
			}
			return book.Close()
		},
	}}
}

func (r rendering) checkSheetLength(ctx context.Context) (err error) {
	var total int64
	for i := 0; i < len(r.sources) && err == nil; i++ {
		err = r.sources[i].read(ctx, func(reader rowReader) error {
			count, err := reader.Count(ctx)
			if total += count; total > sheet.MaxRows {
				return sheet.ErrTooLong
			}
			return err
		})
	}
	return err
}
