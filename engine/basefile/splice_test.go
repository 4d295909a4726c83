package basefile_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"hudifs/engine/basefile"
)

type splicedFile struct{ *bytes.Reader }

func (splicedFile) Close() error { return nil }

func TestSplicedFileReadsAsItsStretches(t *testing.T) {
	text := arrow.BinaryTypes.String
	fields := []arrow.Field{{Name: "meta", Type: text}, {Name: "a", Type: text, Nullable: true}, {Name: "b", Type: arrow.ListOf(text), Nullable: true}}
	want := arrow.NewSchema(fields[1:], nil)
	write := func(columns *arrow.Schema, rows string) (*basefile.Writer, []byte) {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(rows))
		require.NoError(t, err)
		var out bytes.Buffer
		w, err := basefile.NewWriter(&out, columns, basefile.Options{})
		require.NoError(t, err)
		require.NoError(t, w.Write(batch))
		_, err = w.Close(nil)
		require.NoError(t, err)
		return w, out.Bytes()
	}
	splice, err := basefile.NewSplice(want)
	require.NoError(t, err)
	file := []byte(basefile.Magic)
	add := func(stretch []byte, layout basefile.Layout) {
		splice.Add(layout, int64(len(file)))
		file = append(file, stretch...)
	}

	const repeats = 500 // Enough for a dictionary page.
	_, stored := write(arrow.NewSchema(fields, nil), "["+strings.Repeat(`{"meta":"m","a":"same","b":["x"]},`, repeats)+`{"meta":"m"}]`)
	base, err := basefile.Open(splicedFile{bytes.NewReader(stored)})
	require.NoError(t, err)
	require.Nil(t, base.Excerpts(arrow.NewSchema([]arrow.Field{{Name: "a", Type: text}, fields[2]}, nil)), "a is optional in the file")
	require.Nil(t, base.Excerpts(arrow.NewSchema([]arrow.Field{fields[1], fields[2], {Name: "c", Type: text}}, nil)))
	excerpt := base.Excerpts(want)[0]
	pages := make([]byte, excerpt.Size())
	require.NoError(t, excerpt.Copy(pages, 0))
	add(pages, excerpt.Layout())
	for _, rows := range []string{`[]`, `[{"a":"last","b":[]}]`} {
		w, whole := write(want, rows)
		described, err := w.Layout()
		require.NoError(t, err)
		layout, err := basefile.ParseLayout(described)
		require.NoError(t, err)
		add(whole, layout)
	}
	footer, err := splice.Footer()
	require.NoError(t, err)

	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(append(file, footer...)), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	require.NoError(t, err)
	var rows bytes.Buffer
	for reader := array.NewTableReader(table, 0); reader.Next(); {
		require.NoError(t, array.RecordToJSON(reader.RecordBatch(), &rows))
	}
	require.Equal(t, strings.Repeat(`{"a":"same","b":["x"]}`+"\n", repeats)+`{"a":null,"b":null}`+"\n"+`{"a":"last","b":[]}`+"\n", rows.String())
}
