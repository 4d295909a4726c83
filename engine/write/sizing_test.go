package write

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlySmallGroupsRaiseTheLimitForFillingOne(t *testing.T) {
	loaded := slices.Repeat([]int64{35 << 20}, 18)
	require.Zero(t, countSmall(loaded))
	require.EqualValues(t, 2, countSmall(append(loaded, 1<<20, 1<<20)))

	// A trickle closes each group just above the limit of its time, and all of those count.
	var trickled []int64
	for small := range int64(500) {
		require.Equal(t, small, countSmall(trickled))
		trickled = append(trickled, max(tinyGroup, perSmallGroup*(small+1))+10_000)
	}
}
