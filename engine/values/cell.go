package values

import (
	"encoding/binary"
	"math"

	"hudifs/engine/rows"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Cell holds the text of a number. A column's numbers are spelled faster into
// cells, in one tight loop, than one by one into lines.
type Cell struct {
	text        [16 + rows.Slack]byte
	start, size uint8
}

// Len is the length of the text.
func (c *Cell) Len() int { return int(c.size) }

// Padded is the text, and enough bytes after it for rows.AppendStart.
func (c *Cell) Padded() []byte { return c.text[c.start%16:][:rows.Slack] }

// Speller fills cells with the rows from first on, also those that are null.
type Speller func(cells []Cell, first int)

// Numbers returns the quick way to spell a column whose Text and JSON are alike, or
// nil if there is none.
func Numbers(column arrow.Array) Speller {
	switch a := column.(type) {
	case *array.Int32:
		return integerCells(a.Int32Values())
	case *array.Int64:
		return integerCells(a.Int64Values())
	case *array.Float64:
		return doubleCells(a.Float64Values())
	}
	return nil
}

func integerCells[T int32 | int64](numbers []T) Speller {
	return func(cells []Cell, first int) { setIntegers(cells, numbers[first:first+len(cells)]) }
}

func setIntegers[T int32 | int64](cells []Cell, numbers []T) {
	for i, number := range numbers {
		c, n := &cells[i], uint64(number)
		if n >= 1e16 {
			c.start, c.size = 0, uint8(len(AppendInt(c.text[:0], int64(number))))
			continue
		}
		c.size = uint8(countDigits(n))
		c.start = 16 - c.size
		if n >= 1e8 {
			binary.LittleEndian.PutUint64(c.text[:], spread(n/1e8)|eightZeros)
			n %= 1e8
		}
		binary.LittleEndian.PutUint64(c.text[8:], spread(n)|eightZeros)
	}
}

func allFinite(numbers []float64) bool {
	for _, f := range numbers {
		if !finite(f) {
			return false
		}
	}
	return true
}

func doubleCells(numbers []float64) Speller {
	if !allFinite(numbers) {
		return nil
	}
	return func(cells []Cell, first int) {
		numbers, allShort := numbers[first:first+len(cells)], true
		for i, f := range numbers {
			allShort = cells[i].setShort(f) && allShort
		}
		for i := 0; !allShort && i < len(cells); i++ {
			if c := &cells[i]; c.size == 0 {
				c.start, c.size = 0, uint8(len(appendLong(c.text[:0], numbers[i])))
			}
		}
	}
}

// setShort spells a double that has at most seven digits before its point and eight
// after. It leaves the cell empty for any other.
func (c *Cell) setShort(f float64) bool {
	size := math.Abs(f)
	scaled, isShort := asShort(size)
	if !isShort {
		c.size = 0
		return false
	}
	whole := uint64(int64(size))
	high, low := halves(scaled - whole*1e8)
	binary.LittleEndian.PutUint64(c.text[:], spread(whole)|eightZeros)
	c.text[8] = '.'
	binary.LittleEndian.PutUint64(c.text[9:], uint64(fours[high])|uint64(fours[low])<<32|eightZeros)
	// The text starts after the minus unless the number is negative.
	minus := 7 - digitsNear(size+1, whole)
	c.text[minus%8] = '-'
	start := minus + 1 - math.Float64bits(f)>>63
	c.start, c.size = uint8(start), uint8(8-start+fractionWidth(high, low))
	return true
}

// asShort gives a double that is not negative in hundred millionths, if it is short.
//
// Most doubles were once such decimals. One of at most 15 digits that reads back as
// the double is the only one, and a division tells whether it does.
func asShort(size float64) (scaled uint64, ok bool) {
	n := int64(size*1e8 + 0.5)
	return uint64(n), size < 1e7 && float64(n)/1e8 == size && uint64(n-1) >= leastPlain*1e8-1
}
