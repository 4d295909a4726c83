package basefile

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"uuid"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"hudifs/engine/schema"
)

const tripRows = 500_000

// trips is one partition of the table that the project's benchmark loads.
var trips = sync.OnceValue(func() arrow.RecordBatch {
	fields := slices.Clone(schema.MetaFields)
	for _, name := range []string{"id", "rider", "driver", "city", "note"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	for _, name := range []string{"begin_lat", "begin_lon", "end_lat", "end_lon", "fare"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true})
	}
	fields = append(fields, arrow.Field{Name: "ts", Type: arrow.PrimitiveTypes.Int64, Nullable: true})
	source := rand.NewChaCha8([32]byte{})
	random, keys := rand.New(source), make([]string, tripRows)
	for i := range keys {
		var key uuid.UUID
		_, _ = source.Read(key[:])
		keys[i] = key.String()
	}
	slices.Sort(keys)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for row, key := range keys {
		for i, text := range []string{
			"20270104193000123", fmt.Sprint("20270104193000123_0_", row), key, "city=paris", keys[0] + "-0_0-0-0_20270104193000123.parquet",
			key, fmt.Sprint("rider-", random.IntN(100_000)), fmt.Sprint("driver-", random.IntN(5000)), "paris", fmt.Sprint("kind-", random.IntN(4)),
		} {
			builder.Field(i).(*array.StringBuilder).Append(text)
		}
		for i := range 5 {
			builder.Field(10 + i).(*array.Float64Builder).Append(float64(random.IntN(1e8)) / 1e6)
		}
		builder.Field(15).(*array.Int64Builder).Append(1.7e12 + random.Int64N(1e9))
	}
	return builder.NewRecordBatch()
})

func BenchmarkWrite(b *testing.B) { benchmarkWrite(b, trips()) }

func benchmarkWrite(b *testing.B, batch arrow.RecordBatch) {
	for b.Loop() {
		w, err := NewWriter(io.Discard, batch.Schema(), Options{})
		require.NoError(b, err)
		for from := int64(0); from < batch.NumRows(); from += batchRows {
			require.NoError(b, w.Write(batch.NewSlice(from, min(from+batchRows, batch.NumRows()))))
		}
		size, err := w.Close(nil)
		require.NoError(b, err)
		b.ReportMetric(float64(size)/float64(batch.NumRows()), "bytes/row")
	}
}

func BenchmarkRead(b *testing.B) {
	file, want := inMemory(written(b, trips(), Options{})), arrow.NewSchema(trips().Schema().Fields()[len(schema.MetaFields):], nil)
	for b.Loop() {
		require.NoError(b, ReadAll(b.Context(), file, want, ignore))
	}
}

// BenchmarkLookup does what an upsert asks of a file.
func BenchmarkLookup(b *testing.B) {
	r, ordering := opened(b, written(b, trips(), Options{})), arrow.NewSchema(trips().Schema().Fields()[15:], nil)
	eachKeyCount(b, func(b *testing.B, keys []string) {
		var rows []int64
		held := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !filterOf(b, r).MayHold(key) })
		require.NoError(b, r.Locate(b.Context(), held, func(_ int, row int64) { rows = append(rows, row) }))
		require.Len(b, rows, len(keys))
		_, err := r.Take(b.Context(), rows, ordering)
		require.NoError(b, err)
	})
}

func eachKeyCount(b *testing.B, lookUp func(b *testing.B, keys []string)) {
	for _, count := range []int{10, 5000} {
		var keys []string
		for row := 77; row < tripRows; row += tripRows / count {
			keys = append(keys, trips().Column(2).(*array.String).Value(row))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				lookUp(b, keys)
			}
		})
	}
}

// BenchmarkShapes writes and reads a million values of other shapes.
func BenchmarkShapes(b *testing.B) {
	decimal, number := &arrow.Decimal128Type{Precision: 15, Scale: 2}, arrow.PrimitiveTypes.Int64
	for _, shape := range []struct {
		name     string
		dataType arrow.DataType
		columns  int
		sampler  sampler
	}{
		{"few numbers", number, 1, sampler{distinct: 50}},
		{"sparse numbers", number, 1, sampler{distinct: 1e9, nullShare: 0.3}},
		{"few decimals", decimal, 1, sampler{distinct: 50}},
		{"decimals", decimal, 1, sampler{distinct: 1e7}},
		{"few strings", arrow.BinaryTypes.String, 1, sampler{distinct: 50}},
		{"sparse strings", arrow.BinaryTypes.String, 1, sampler{distinct: 1e6, nullShare: 0.3}},
		{"booleans", arrow.FixedWidthTypes.Boolean, 1, sampler{distinct: 2}},
		{"lists", arrow.ListOf(number), 1, sampler{distinct: 1e9, nullShare: 0.1}},
		{"500 columns", number, 500, sampler{distinct: 1e9}},
	} {
		batch := shape.sampler.batch(shape.dataType, shape.columns, 1_000_000/shape.columns)
		b.Run("write "+shape.name, func(b *testing.B) { benchmarkWrite(b, batch) })
		file := inMemory(written(b, batch, Options{}))
		b.Run("read "+shape.name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, ReadAll(b.Context(), file, nil, ignore))
			}
		})
	}
}
