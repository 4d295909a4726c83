package keygen

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"
)

// Twins finds rows with equal partition values, which costs far less than spelling
// and checking each row's path. It is for one goroutine.
type Twins struct {
	columns []storedValues
	// recent holds one more than the latest row with each hash.
	recent [1024]int32
}

// storedValues is a column's bytes: so many for each row, or else between offsets.
type storedValues struct {
	data    []byte
	width   int
	offsets []int32
}

func (v *storedValues) at(row int) []byte {
	if v.width == 0 {
		return v.data[v.offsets[row]:v.offsets[row+1]]
	}
	return v.data[row*v.width:][:v.width]
}

// Twins returns nil if a partition column has a null, or is of booleans.
func (k *Keys) Twins() *Twins {
	t := &Twins{}
	for _, c := range k.partitionColumns {
		data := c.values.Data()
		switch fixed, isFixed := data.DataType().(arrow.FixedWidthDataType); {
		case c.nullable != nil || data.Len() == 0:
			return nil
		case data.DataType().ID() == arrow.STRING && data.Buffers()[2] != nil:
			t.columns = append(t.columns, storedValues{data: data.Buffers()[2].Bytes(), offsets: arrow.GetOffsets[int32](data, 1)})
		case isFixed && fixed.BitWidth() >= 8:
			t.columns = append(t.columns, storedValues{data: data.Buffers()[1].Bytes()[data.Offset()*fixed.Bytes():], width: fixed.Bytes()})
		default:
			return nil
		}
	}
	return t
}

// Of returns a row that was asked about before and has the same partition path, or -1.
func (t *Twins) Of(row int) int {
	var hash uint64
	for i := range t.columns {
		hash = 31*hash + xxh3.Hash(t.columns[i].at(row))
	}
	slot := &t.recent[hash%uint64(len(t.recent))]
	twin := int(*slot) - 1
	for i := 0; twin >= 0 && i < len(t.columns); i++ {
		if !bytes.Equal(t.columns[i].at(row), t.columns[i].at(twin)) {
			twin = -1
		}
	}
	if twin < 0 {
		*slot = int32(row + 1)
	}
	return twin
}
