package keygen

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
)

func TestTwinsShareTheirPath(t *testing.T) {
	columns := arrow.NewSchema([]arrow.Field{{Name: "city", Type: arrow.BinaryTypes.String}, {Name: "day", Type: arrow.FixedWidthTypes.Date32}}, nil)
	random, builder := rand.New(rand.NewPCG(1, 2)), array.NewRecordBuilder(memory.DefaultAllocator, columns)
	for range 20_000 {
		builder.Field(0).(*array.StringBuilder).Append(strconv.Itoa(random.IntN(50))[1:])
		builder.Field(1).(*array.Date32Builder).Append(arrow.Date32(random.IntN(100)))
	}
	generator, err := New(Spec{Type: "COMPLEX", PartitionFields: []string{"city", "day"}}, columns)
	require.NoError(t, err)
	keys := generator.Bind(builder.NewRecordBatch().NewSlice(7, 20_000))
	twins, found := keys.Twins(), 0
	for row := range 20_000 - 7 {
		if twin := twins.Of(row); twin >= 0 {
			own, _ := keys.AppendPartition(nil, row)
			other, _ := keys.AppendPartition(nil, twin)
			require.Equal(t, string(own), string(other))
			found++
		}
	}
	require.Greater(t, found, 5000)
}
