package spill

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSorterAgreesWithSortingInMemory(t *testing.T) {
	shapes := map[string]func(*rand.Rand) []byte{
		"random":        func(r *rand.Rand) []byte { return fmt.Appendf(nil, "%x", r.Uint64()) },
		"shared prefix": func(r *rand.Rand) []byte { return fmt.Appendf(nil, "customer:000000%d", r.IntN(5000)) },
		"long prefixes": func(r *rand.Rand) []byte { return fmt.Appendf(nil, "%0*d", 9*r.IntN(12), r.IntN(50)) },
		"extreme bytes": func(r *rand.Rand) []byte { return bytes.Repeat([]byte{byte(-r.IntN(2))}, r.IntN(12)) },
	}
	for name, key := range shapes {
		t.Run(name, func(t *testing.T) {
			random, store := rand.New(rand.NewPCG(1, 2)), NewStore(t.TempDir(), 200<<10)
			defer store.Close()
			sorter := store.NewSorter()
			var want, got []Record
			for range 7 {
				require.NoError(t, sorter.Fill(func(buffer *Buffer) error {
					for range random.IntN(6000) {
						record := Record{key(random), random.Int64(), bytes.Repeat([]byte{'v'}, 1+random.IntN(200))}
						if random.IntN(2) == 0 {
							record.Value = slices.Insert(record.Value, random.IntN(len(record.Value)+1), record.Key...)
						}
						want = append(want, record)
						require.NoError(t, buffer.Add(record))
					}
					return buffer.flush()
				}))
			}
			ranges, err := sorter.Finish(t.Context(), 3)
			require.NoError(t, err)
			require.Len(t, ranges, 3)
			require.NotEmpty(t, store.idle, "the test must reach the disk")
			for _, keys := range ranges {
				first := len(got)
				require.NoError(t, keys.Each(func(r Record) error {
					got = append(got, Record{bytes.Clone(r.Key), r.Tie, bytes.Clone(r.Value)})
					return nil
				}))
				if first > 0 && first < len(got) {
					require.NotEqual(t, got[first-1].Key, got[first].Key, "a key is in two ranges")
				}
			}
			slices.SortFunc(want, compare)
			require.True(t, slices.EqualFunc(want, got, func(a, b Record) bool { return compare(a, b) == 0 && bytes.Equal(a.Value, b.Value) }))
		})
	}
}
