package basefile

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"hudifs/engine/values"
)

func hashesOf(count int, keys ...string) []uint32 {
	builder := bloomBuilder{hashCount: count}
	column := stringBatch(keySchema, keys).Column(0).(*array.String)
	builder.add(string(column.ValueBytes()), column.ValueOffsets())
	return builder.hashes[0]
}

func TestHashesAreHudis(t *testing.T) {
	for key, want := range map[string][][2]int32{
		"1":       {{1228156847, 1460963}, {121740187, 105785}, {-1145070053, 1189081}},
		"TXN-001": {{-1349093075, 762789}, {2127899483, 591431}, {-1078487205, 1893349}},
		"é":       {{-384040333, 1021365}, {1849032984, 1225260}, {249031250, 586514}},
	} {
		alone, together := hashesOf(3, key), hashesOf(3, key, key, key, key)
		for i, pair := range want {
			require.Equal(t, pair, [2]int32{int32(alone[i]), int32(bitOf(alone[i], 2587966))}, key)
			require.Equal(t, slices.Repeat(alone[i:i+1], 4), together[4*i:4*i+4], key)
		}
	}
}

// sparksFilter rebuilds a row of the filter that Spark writes by default.
func sparksFilter(keys ...string) []byte {
	const bits = 2587966
	row := append([]byte("\xff\xff\xff\xff\x00\x00\x00\x1e\x01\x00\x27\x7d\x3e"), make([]byte, (bits+7)/8)...)
	for _, hash := range hashesOf(30, keys...) {
		row[bloomHeadSize+bitOf(hash, bits)/8] |= 1 << (bitOf(hash, bits) % 8)
	}
	return row
}

func TestSparksFilterIsProbed(t *testing.T) {
	first := sparksFilter("1", "2", "3")
	head := append(slices.Clone(first[:bloomHeadSize]), "\x00\x00\xea\x60\x00\x00\x00\x03\x00\x00\x00\x01"...)
	require.EqualValues(t, 1113296371, crc32.ChecksumIEEE(slices.Concat(head, first)), "not the filter of a file that Spark wrote")
	binary.BigEndian.PutUint32(head[dynamicHeadSize-4:], 2)
	text := base64.StdEncoding.EncodeToString(slices.Concat(head, first, sparksFilter("second row")))
	filter := parseBloom(text, "DYNAMIC_V0")
	for key, want := range map[string]bool{"1": true, "3": true, "second row": true, "4": false, "": false} {
		require.Equal(t, want, filter.mayHold(key), key)
	}
	for _, broken := range []bloomFilter{parseBloom(text[:len(text)-4], "DYNAMIC_V0"), parseBloom(text, "NEWER"), parseBloom("", "")} {
		require.True(t, broken.mayHold("4"))
	}
}

func TestFilterPassesFewAbsentKeys(t *testing.T) {
	var keys []string
	for i := range 50_000 {
		keys = append(keys, fmt.Sprint("key-", i*7919))
	}
	for rate, most := range map[float64]int{0: 30, 0.01: 650, 1e-9: 0} {
		r, passed := opened(t, written(t, stringBatch(keySchema, keys), Options{BloomErrorRate: rate})), 0
		for _, key := range keys {
			require.True(t, filterOf(t, r).MayHold(key))
			passed += oneIf(filterOf(t, r).MayHold(key + "x"))
		}
		require.LessOrEqual(t, passed, most, rate)
	}
}

func TestKeyRangeHoldsForSparkAndForUs(t *testing.T) {
	keys := []string{"a\ue000", "a\uffff", "a😀", "a😀z"}
	r := opened(t, written(t, stringBatch(keySchema, keys), Options{}))
	require.True(t, r.Sorted())
	require.Equal(t, "a😀", r.footerValue(minKeyKey))
	require.Equal(t, "a\uffff", r.footerValue(maxKeyKey))
	for _, key := range keys {
		require.True(t, filterOf(t, r).MayHold(key), key)
	}
	require.Len(t, located(t, r, keys), len(keys))

	least, greatest, ok := opened(t, written(t, stringBatch(keySchema, []string{"m", "z", "b", "é", "c"}), Options{})).KeyRange()
	require.Equal(t, []any{"b", "é", true}, []any{least, greatest, ok})
}

func located(t testing.TB, r *Reader, keys []string) map[int64]string {
	found := map[int64]string{}
	require.NoError(t, r.Locate(t.Context(), keys, func(i int, row int64) { found[row] = keys[i] }))
	return found
}

func randomKeys(random *rand.Rand, count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprintf("%x%s", random.IntN(4*count), strings.Repeat("😀", random.IntN(2)))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func TestLocateFindsExactlyTheRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 512, 3000, 2*partRows + 20_000} {
		sorted := randomKeys(random, count)
		repeated := slices.Insert(slices.Clone(sorted), len(sorted), sorted[len(sorted)-min(len(sorted), 2):]...)
		for _, stored := range [][]string{sorted, repeated, sorted[:min(len(sorted), partRows)]} {
			r := opened(t, written(t, stringBatch(keySchema, stored), Options{}))
			require.Equal(t, len(stored) <= len(sorted), r.Sorted())
			for _, keys := range [][]string{nil, {"", "zzz"}, randomKeys(random, count/50), sorted[len(sorted)*99/100:]} {
				want := map[int64]string{}
				for row, key := range stored {
					if _, found := slices.BinarySearch(keys, key); found {
						want[int64(row)] = key
					}
				}
				require.Equal(t, want, located(t, r, keys))
			}
			for _, part := range r.Parts() {
				require.True(t, !r.Sorted() || part.LastKey == stored[part.FirstRow+part.Rows-1])
			}
		}
	}
}

func TestNullKeysGetNoFilter(t *testing.T) {
	r := opened(t, written(t, array.NewRecordBatch(keySchema, []arrow.Array{values.Nulls(arrow.BinaryTypes.String, 3)}, 3), Options{}))
	require.False(t, r.Sorted())
	require.Empty(t, r.footerValue(bloomKey))
	require.True(t, filterOf(t, r).MayHold("any"))
	require.Empty(t, located(t, r, []string{""}))
}

func TestOurFooterKeysAreIgnoredInAnotherToolsCopy(t *testing.T) {
	content := written(t, stringBatch(keySchema, []string{"a", "b"}), Options{})
	r := opened(t, refooted(t, content, func(meta *format.FileMetaData) { meta.CreatedBy = "copier" }))
	require.False(t, r.Sorted())
	require.Equal(t, map[int64]string{1: "b"}, located(t, r, []string{"b"}))
}

func FuzzBloom(f *testing.F) {
	builder := newBloomBuilder(0)
	f.Add(builder.encode(), simpleBloom, "key")
	f.Add(base64.StdEncoding.EncodeToString([]byte(
		"\xff\xff\xff\xff\x00\x00\x00\x02\x01\x00\x00\x00\x08\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01"+
			"\xff\xff\xff\xff\x00\x00\x00\x02\x01\x00\x00\x00\x08\xff")), "DYNAMIC_V0", "é")
	f.Fuzz(func(t *testing.T, text, typeCode, key string) {
		filter := parseBloom(text, typeCode)
		require.True(t, filter.mayHold(key) || filter.starts != nil)

		builder := newBloomBuilder(0)
		builder.add(key, []int32{0, int32(len(key))})
		filter = parseBloom(builder.encode(), simpleBloom)
		require.True(t, filter.starts != nil && filter.mayHold(key))
	})
}
