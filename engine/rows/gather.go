// Package rows builds Arrow batches out of runs of rows of other batches.
package rows

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Run is the rows From up to To of one of several sources.
type Run struct{ Source, From, To int }

// Append adds rows to a list of runs, lengthening the last where it can.
func Append(runs []Run, source, from, to int) []Run {
	if from == to {
		return runs
	}
	if last := len(runs) - 1; last >= 0 && runs[last].Source == source && runs[last].To == from {
		runs[last].To = to
		return runs
	}
	return append(runs, Run{source, from, to})
}

// Count returns the number of rows in runs.
func Count(runs []Run) (rows int) {
	for _, run := range runs {
		rows += run.To - run.From
	}
	return rows
}

// Gather copies runs of batches that have the schema into one batch. A source
// that no run names may be nil. There must be a run.
func Gather(schema *arrow.Schema, sources []arrow.RecordBatch, runs []Run) (arrow.RecordBatch, error) {
	return new(Gatherer).Gather(schema, sources, runs)
}

// Gatherer gathers into the same memory each time, so a batch is valid until the next.
type Gatherer struct{ columns []gathered }

// gathered is the memory of a flat column.
type gathered struct {
	data    []byte
	offsets []int32
}

// Gather is the function of that name.
func (g *Gatherer) Gather(schema *arrow.Schema, sources []arrow.RecordBatch, runs []Run) (arrow.RecordBatch, error) {
	columns, arrays := make([]arrow.Array, schema.NumFields()), make([]arrow.Array, len(sources))
	g.columns = append(g.columns, make([]gathered, max(len(columns)-len(g.columns), 0))...)
	for c := range columns {
		for i, source := range sources {
			if source != nil {
				arrays[i] = source.Column(c)
			}
		}
		var err error
		if columns[c], err = g.columns[c].gather(arrays, runs); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(schema, columns, int64(Count(runs))), nil
}

// GatherColumn is Gather for one column.
func GatherColumn(sources []arrow.Array, runs []Run) (arrow.Array, error) {
	return new(gathered).gather(sources, runs)
}

// gather does flat types itself. Arrow's Concatenate needs an object per run, which
// costs more than copying a short one.
func (g *gathered) gather(sources []arrow.Array, runs []Run) (arrow.Array, error) {
	dataType, count := sources[runs[0].Source].DataType(), Count(runs)
	var buffers []*memory.Buffer
	switch fixed, isFixed := dataType.(arrow.FixedWidthDataType); {
	case dataType.ID() == arrow.STRING || dataType.ID() == arrow.BINARY:
		if g.gatherBytes(sources, runs, count); len(g.data) > math.MaxInt32 {
			return nil, errors.New("a column holds more than 2 GiB in one run of rows")
		}
		buffers = []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(g.offsets)), memory.NewBufferBytes(g.data)}
	case isFixed && dataType.ID() != arrow.BOOL:
		g.gatherFixed(sources, runs, count, fixed.Bytes())
		buffers = []*memory.Buffer{nil, memory.NewBufferBytes(g.data)}
	default:
		pieces := make([]arrow.Array, len(runs))
		for i, run := range runs {
			pieces[i] = array.NewSlice(sources[run.Source], int64(run.From), int64(run.To))
		}
		return array.Concatenate(pieces, memory.DefaultAllocator)
	}
	var nulls int
	buffers[0], nulls = gatherValidity(sources, runs, count)
	return array.MakeFromData(array.NewData(dataType, count, buffers, nil, nulls, 0)), nil
}

func (g *gathered) gatherFixed(sources []arrow.Array, runs []Run, count, width int) {
	g.data = slices.Grow(g.data[:0], count*width)
	for _, run := range runs {
		data := sources[run.Source].Data()
		g.data = append(g.data, data.Buffers()[1].Bytes()[(data.Offset()+run.From)*width:(data.Offset()+run.To)*width]...)
	}
}

func (g *gathered) gatherBytes(sources []arrow.Array, runs []Run, count int) {
	bounds := func(run Run) []int32 {
		data := sources[run.Source].Data()
		return arrow.Int32Traits.CastFromBytes(data.Buffers()[1].Bytes())[data.Offset()+run.From : data.Offset()+run.To+1]
	}
	size := 0
	for _, run := range runs {
		ends := bounds(run)
		size += int(ends[len(ends)-1] - ends[0])
	}
	g.offsets, g.data = slices.Grow(g.offsets[:0], count+1)[:count+1], slices.Grow(g.data[:0], size)
	g.offsets[0] = 0
	offsets := g.offsets[1:]
	for _, run := range runs {
		ends := bounds(run)
		shift := int32(len(g.data)) - ends[0]
		for i, end := range ends[1:] {
			offsets[i] = end + shift
		}
		offsets = offsets[len(ends)-1:]
		if from, to := ends[0], ends[len(ends)-1]; to > from {
			g.data = append(g.data, sources[run.Source].Data().Buffers()[2].Bytes()[from:to]...)
		}
	}
}

func gatherValidity(sources []arrow.Array, runs []Run, count int) (validity *memory.Buffer, nulls int) {
	var bits []byte
	at := 0
	for _, run := range runs {
		if source := sources[run.Source]; source.NullN() > 0 {
			if bits == nil {
				bits = make([]byte, bitutil.BytesForBits(int64(count)))
				bitutil.SetBitsTo(bits, 0, int64(count), true)
			}
			bitutil.CopyBitmap(source.NullBitmapBytes(), source.Data().Offset()+run.From, run.To-run.From, bits, at)
		}
		at += run.To - run.From
	}
	if bits == nil {
		return nil, 0
	}
	return memory.NewBufferBytes(bits), count - bitutil.CountSetBits(bits, 0, count)
}
