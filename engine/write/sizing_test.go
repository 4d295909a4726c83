package write

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFilesOfALoadDoNotRaiseTheLimitForFillingOne(t *testing.T) {
	for count, size := range map[int]int64{20: 1 << 20, 100: 5 << 20, 2000: 100 << 20} {
		require.EqualValues(t, tinyGroup, fillLimit(slices.Repeat([]int64{size}, count), 1000))
	}
}

func TestGroupsGrowWithTheRootOfWhatWasDropped(t *testing.T) {
	for _, drop := range []int64{50_000, 1 << 20} {
		const total = 4 << 30
		sizes := []int64{0}
		for limit := int64(0); limit == 0 || sum(sizes) < total; {
			limit = fillLimit(sizes, drop)
			if last := &sizes[len(sizes)-1]; *last < limit {
				*last = (limit + drop - 1) / drop * drop
			} else {
				sizes = append(sizes, drop)
			}
		}
		require.InEpsilon(t, math.Sqrt(2*total/perSmallGroup), len(sizes), 0.1, drop)
	}
}

func sum(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}
