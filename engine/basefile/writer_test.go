package basefile

import (
	"bytes"
	"io"
	"math"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"hudifs/engine/fault"
)

func fromJSON(t *testing.T, rows string, fields ...arrow.Field) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	require.NoError(t, err)
	return batch
}

func TestAttachmentsAndFooter(t *testing.T) {
	var out bytes.Buffer
	w, err := NewWriter(&out, keySchema, Options{AvroSchema: "{}"})
	require.NoError(t, err)
	_, err = w.Close(map[string][]byte{"sizes": []byte("a blob"), "none": {}})
	require.NoError(t, err)
	r := opened(t, out.Bytes())
	require.Equal(t, "{}", r.footerValue(avroSchemaKey))
	require.False(t, filterOf(t, r).MayHold("any"))
	for name, want := range map[string][]byte{"sizes": []byte("a blob"), "none": {}, "other": nil} {
		got, err := r.Attachment(name)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err = opened(t, bytes.Replace(out.Bytes(), []byte("blob"), []byte("blot"), 1)).Attachment("sizes")
	require.ErrorIs(t, err, fault.ErrCorrupt)
}

func TestSizeIsNearTheFinalSize(t *testing.T) {
	for _, rows := range []int{1000, 30_000, 100_000} {
		batch := keyedRows(rows, 20)
		w, err := NewWriter(io.Discard, batch.Schema(), Options{})
		require.NoError(t, err)
		require.NoError(t, w.Write(batch))
		estimate := w.Size()
		size, err := w.Close(nil)
		require.NoError(t, err)
		require.InEpsilon(t, size, estimate, 0.1)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestWriterRefusals(t *testing.T) {
	required := arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int64}
	start := func(out io.Writer) *Writer {
		w, err := NewWriter(out, arrow.NewSchema([]arrow.Field{required}, nil), Options{})
		require.NoError(t, err)
		return w
	}
	nullable := arrow.Field{Name: "n", Type: required.Type, Nullable: true}
	require.ErrorIs(t, start(io.Discard).Write(fromJSON(t, `[{"n":null}]`, nullable)), fault.ErrBadInput)
	require.ErrorContains(t, start(io.Discard).Write(stringBatch(keySchema, []string{"a"})), "column n")
	_, err := start(fullDisk{}).Close(nil)
	require.ErrorIs(t, err, syscall.ENOSPC)
	_, err = NewWriter(io.Discard, keySchema, Options{Compression: "lzo"})
	require.ErrorIs(t, err, fault.ErrUnsupported)
	_, err = NewWriter(io.Discard, arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Uint8}}, nil), Options{})
	require.ErrorIs(t, err, fault.ErrUnsupported)
}

func TestStatisticsBoundTheValues(t *testing.T) {
	float := func(f float64) string { return string(le.AppendUint64(nil, math.Float64bits(f))) }
	long := strings.Repeat("é", maxBoundBytes/2)
	for _, c := range []struct {
		dataType        arrow.DataType
		values          string
		least, greatest string
	}{
		{arrow.PrimitiveTypes.Int32, `3,-1,null,2`, "\xff\xff\xff\xff", "\x03\x00\x00\x00"},
		{arrow.PrimitiveTypes.Float64, `0,1.5`, float(math.Copysign(0, -1)), float(1.5)},
		{arrow.PrimitiveTypes.Float64, `1,"NaN",2`, "", ""},
		{arrow.FixedWidthTypes.Boolean, `true,false`, "\x00", "\x01"},
		{&arrow.Decimal128Type{Precision: 4}, `"1","-2","300"`, "\xff\xfe", "\x01\x2c"},
		{arrow.BinaryTypes.String, `"b","é","b","b","a"`, "a", "é"},
		{arrow.BinaryTypes.String, `"` + long + `z"`, long, long[2:] + "ê"},
	} {
		batch := fromJSON(t, `[{"v":`+strings.ReplaceAll(c.values, ",", `},{"v":`)+`}]`, arrow.Field{Name: "v", Type: c.dataType, Nullable: true})
		stats := opened(t, written(t, batch, Options{})).meta.RowGroups[0].Columns[0].MetaData.Statistics
		require.Equal(t, []any{c.least, c.greatest, int64(batch.Column(0).NullN())},
			[]any{string(stats.MinValue), string(stats.MaxValue), stats.NullCount}, c.values)
	}
}

func TestColumnsAreMatchedByName(t *testing.T) {
	stored := fromJSON(t, `[{"a":1,"Fare":2,"gone":3}]`,
		arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int32}, arrow.Field{Name: "Fare", Type: arrow.PrimitiveTypes.Int32},
		arrow.Field{Name: "gone", Type: arrow.PrimitiveTypes.Int32})
	content := written(t, stored, Options{})
	requireHolds(t, content, fromJSON(t, `[{"fare":2,"added":null,"a":1}]`,
		arrow.Field{Name: "fare", Type: arrow.PrimitiveTypes.Int32}, arrow.Field{Name: "added", Type: arrow.BinaryTypes.String, Nullable: true},
		arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int64}))
	requireHolds(t, content, array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 1))
}

func TestSnappyIsKeptOnlyWhereItPays(t *testing.T) {
	texts := make([]string, 3000)
	for i := range texts {
		texts[i] = strings.Repeat("the same words ", 5) + string(rune('A'+i))
	}
	codecOf := func(batch arrow.RecordBatch) format.CompressionCodec {
		return opened(t, written(t, batch, Options{})).meta.RowGroups[0].Columns[batch.NumCols()-1].MetaData.Codec
	}
	require.Equal(t, format.Snappy, codecOf(stringBatch(keySchema, texts)))
	require.Equal(t, format.Uncompressed, codecOf(keyedRows(3000, 100)))
}

func TestBytesUnderANullAreLeftOut(t *testing.T) {
	full := stringBatch(keySchema, []string{"a", "hidden", "", "bc", "hidden", "def"}).Column(0).Data()
	valid := memory.NewBufferBytes([]byte{0b101101})
	column := array.MakeFromData(array.NewData(full.DataType(), 6, append([]*memory.Buffer{valid}, full.Buffers()[1:]...), nil, 2, 0))
	batch := array.NewRecordBatch(keySchema, []arrow.Array{column}, 6)
	content := written(t, batch, Options{Compression: "uncompressed"})
	require.NotContains(t, string(content), "hidden")
	requireHolds(t, content, batch)
}
