package basefile

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"hudifs/engine/fault"
)

func filterOf(t testing.TB, r *Reader) *KeyFilter {
	filter, err := r.KeyFilter()
	require.NoError(t, err)
	return filter
}

func TestALargeFilterIsReadOnlyWhenAskedFor(t *testing.T) {
	batch := keyedRows(60_000, 8)
	keys, content := batch.Column(0).(*array.String), written(t, batch, Options{})
	file := &meteredFile{memoryFile: inMemory(content)}
	r, err := Open(file)
	require.NoError(t, err)
	require.Less(t, file.bytes.Load(), int64(tailGuess+4096))

	file.before = func() error { return fault.ErrUnavailable }
	_, err = r.KeyFilter()
	require.ErrorIs(t, err, fault.ErrUnavailable)
	file.before = nil
	copied := opened(t, refooted(t, content, func(meta *format.FileMetaData) { meta.RowGroups[0].TotalByteSize <<= 8 }))
	for _, filter := range []*KeyFilter{filterOf(t, r), filterOf(t, copied)} {
		passed := 0
		for row := range keys.Len() {
			require.True(t, filter.MayHold(keys.Value(row)))
			passed += oneIf(filter.MayHold(keys.Value(row) + "x"))
		}
		require.Less(t, passed, 60)
	}
}

func TestNoChangeToAFooterWithAGapGoesUnseen(t *testing.T) {
	content := written(t, keyedRows(30_000, 8), Options{})
	f := opened(t, content).footer
	require.NotZero(t, f.unread)
	for at := range int(f.at.size) {
		if int(f.unread.Start)+50 < at && at < int(f.unread.End)-50 && at%1000 != 0 {
			continue
		}
		changed := slices.Clone(content)
		changed[int(f.at.offset)+at] ^= 0x01
		r, err := Open(inMemory(changed))
		if err == nil {
			_, err = r.KeyFilter()
		}
		require.ErrorIs(t, err, fault.ErrCorrupt, at)
	}
}
