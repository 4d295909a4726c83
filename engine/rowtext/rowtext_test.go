package rowtext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"hudifs/engine/schema"
)

func batchOf(t testing.TB, fields []arrow.Field, rowsJSON string) arrow.RecordBatch {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rowsJSON))
	require.NoError(t, err)
	return batch
}

func TestDialects(t *testing.T) {
	name := schema.EncodeName("a, b")
	batch := batchOf(t, []arrow.Field{
		{Name: name, Type: arrow.BinaryTypes.String},
		{Name: "n", Type: arrow.PrimitiveTypes.Float64},
		{Name: "l", Type: arrow.ListOf(arrow.BinaryTypes.String)},
		{Name: "b", Type: arrow.BinaryTypes.Binary},
	}, fmt.Sprintf(`[{%[1]q:"say \"x\"\t\\N\r\n","n":1.5,"l":["a"],"b":"AQ=="},{%[1]q:"","n":"NaN","l":[],"b":""},{}]`, name))
	for d, want := range map[Dialect]string{
		CSV: "\"a, b\",n,l,b\n\"say \"\"x\"\"\t\\N\r\n\",1.5,\"[\"\"a\"\"]\",AQ==\n\"\",NaN,[],\"\"\n,,,\n",
		TSV: "a, b\tn\tl\tb\nsay \"x\"\\t\\\\N\\r\\n\t1.5\t[\"a\"]\tAQ==\n\tNaN\t[]\t\n\\N\t\\N\t\\N\t\\N\n",
		JSONL: `{"a, b":"say \"x\"\t\\N\r\n","n":1.5,"l":["a"],"b":"AQ=="}` + "\n" + `{"a, b":"","n":"NaN","l":[],"b":""}` + "\n" +
			`{"a, b":null,"n":null,"l":null,"b":null}` + "\n",
	} {
		e := NewEncoder(d, batch.Schema())
		require.Equal(t, want, string(e.Header())+string(e.Bind(batch.Columns()).Append(nil, 0, 3)))
	}
}

// A line must not depend on the rows around it, which decide the fast paths, and
// the ruler must agree with it.
func TestLinesAreAsMeasuredInAnyBatch(t *testing.T) {
	samples := []struct {
		dataType arrow.DataType
		values   []string
	}{
		{arrow.BinaryTypes.String, []string{`"plain text of some length"`, `""`, `"plain text that is too long to be moved all at once"`}},
		{arrow.BinaryTypes.String, []string{`"x"`, `""`, `"a,b"`, `"\""`, `"\t"`, `"\\"`, `"\n"`, `"\r"`, `"金额"`, `"\u001f"`, `"0123456\u0000"`}},
		{arrow.BinaryTypes.Binary, []string{`""`, `"AQID"`}},
		{arrow.FixedWidthTypes.Boolean, []string{"true", "false"}},
		{arrow.PrimitiveTypes.Int32, []string{"0", "-2147483648", "10"}},
		{arrow.PrimitiveTypes.Int64, []string{"0", "-1", "999999999", "1000000000", "-100000000000000"}},
		{arrow.PrimitiveTypes.Float32, []string{"0.1", `"-Inf"`}},
		{arrow.PrimitiveTypes.Float64, []string{"0.1", "1e300", "-0.00012", "1200", "12.345678901234567", `"NaN"`, `"Inf"`}},
		{&arrow.Decimal128Type{Precision: 9, Scale: 2}, []string{`"9.50"`, `"-0.01"`}},
		{arrow.FixedWidthTypes.Date32, []string{`"2023-04-01"`}},
		{arrow.FixedWidthTypes.Time64us, []string{`"10:00:00.5"`}},
		{arrow.FixedWidthTypes.Timestamp_us, []string{`"2023-04-01T10:00:00Z"`, `"1960-04-01T10:00:00.25Z"`}},
		{arrow.ListOf(arrow.PrimitiveTypes.Float64), []string{`[]`, `[1.5]`, `["NaN",null]`}},
		{arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64), []string{`[]`, `[{"key":"a\\","value":1}]`}},
		{arrow.StructOf(arrow.Field{Name: "s", Type: arrow.BinaryTypes.String}), []string{`{"s":"a\tb"}`, `{"s":null}`}},
	}
	random := rand.New(rand.NewPCG(1, 2))
	name := func(i int) string { return fmt.Sprint(strings.Repeat("c", 1+i*11%20), i) }
	var fields []arrow.Field
	for i, sample := range samples {
		fields = append(fields, arrow.Field{Name: name(i), Type: sample.dataType})
	}
	ruler := NewRuler(arrow.NewSchema(fields, nil))
	for range 100 {
		rows := make([]string, 1+random.IntN(9)*random.IntN(9))
		for row := range rows {
			var members []string
			for i, sample := range samples {
				if random.IntN(5) > 0 {
					members = append(members, fmt.Sprintf(`%q:%s`, name(i), sample.values[random.IntN(len(sample.values))]))
				}
			}
			rows[row] = "{" + strings.Join(members, ",") + "}"
		}
		batch := batchOf(t, fields, "["+strings.Join(rows, ",")+"]").NewSlice(int64(random.IntN(len(rows))), int64(len(rows)))
		for d, lengths := range ruler.Measure(batch.Columns(), int(batch.NumRows())) {
			e := NewEncoder(Dialect(d), batch.Schema())
			all := ""
			for row, length := range lengths {
				line := string(e.Bind(batch.Columns()).Append(nil, row, row+1))
				require.Equal(t, line, string(e.Bind(batch.NewSlice(int64(row), int64(row+1)).Columns()).Append(nil, 0, 1)))
				require.Len(t, line, int(length))
				all += line
			}
			require.Equal(t, all, string(e.Bind(batch.Columns()).Append(nil, 0, len(lengths))))
		}
	}
}

func trips(b *testing.B, degrees string) arrow.RecordBatch {
	text, double := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64
	fields := []arrow.Field{
		{Name: "id", Type: text}, {Name: "ts", Type: arrow.PrimitiveTypes.Int64}, {Name: "rider", Type: text}, {Name: "city", Type: text},
		{Name: "lat", Type: double}, {Name: "lon", Type: double}, {Name: "fare", Type: double},
	}
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([]string, 4096)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":"%018x%018x","ts":%d,"rider":"rider-%d","city":"paris","lat":`+degrees+`,"lon":`+degrees+`,"fare":%.2f}`,
			random.Uint64(), random.Uint64(), 1700000000000+i, random.IntN(9999), 90*random.Float64(), 180*random.Float64(), 99*random.Float64())
	}
	return batchOf(b, fields, "["+strings.Join(rows, ",")+"]")
}

func BenchmarkRender(b *testing.B) {
	for doubles, batch := range map[string]arrow.RecordBatch{"short": trips(b, "%.7f"), "long": trips(b, "%v")} {
		for d := range Dialects {
			b.Run(doubles+"/"+d.String(), func(b *testing.B) {
				e := NewEncoder(d, batch.Schema())
				var text []byte
				for b.Loop() {
					text = e.Bind(batch.Columns()).Append(text[:0], 0, int(batch.NumRows()))
				}
				b.SetBytes(int64(len(text)))
			})
		}
	}
}

func BenchmarkMeasure(b *testing.B) {
	batch := trips(b, "%.7f")
	ruler := NewRuler(batch.Schema())
	for b.Loop() {
		ruler.Measure(batch.Columns(), int(batch.NumRows()))
	}
}
