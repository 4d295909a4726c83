package values

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Lead is a short text that stands before each value of a column.
type Lead struct {
	Text [16]byte
	Size int
}

// reach is the room that Lead.Open makes.
const reach = 96

// Open puts the lead after the end of a line, and returns the room that it starts.
func (l *Lead) Open(line *[]byte) *[reach]byte {
	if cap(*line)-len(*line) < reach {
		*line = slices.Grow(*line, reach)
	}
	room := (*[reach]byte)((*line)[len(*line):cap(*line)])
	*(*[16]byte)(room[:]) = l.Text
	return room
}

// Speller appends to each line a lead and a row's value, from the first row on, also for
// rows that are null. A column is spelled faster in one tight loop than row by row.
type Speller func(lines [][]byte, lead *Lead, first int)

// Numbers returns the quick way to spell a column whose Text and JSON are alike, or
// nil if there is none.
func Numbers(column arrow.Array) Speller {
	switch a := column.(type) {
	case *array.Int32:
		return speller(a.Int32Values(), spellIntegers)
	case *array.Int64:
		return speller(a.Int64Values(), spellIntegers)
	case *array.Float64:
		if allFinite(a.Float64Values()) {
			return speller(a.Float64Values(), spellDoubles)
		}
	}
	return nil
}

func speller[T any](numbers []T, spell func([][]byte, *Lead, []T)) Speller {
	return func(lines [][]byte, lead *Lead, first int) { spell(lines, lead, numbers[first:first+len(lines)]) }
}

func spellIntegers[T int32 | int64](lines [][]byte, lead *Lead, numbers []T) {
	for i, number := range numbers {
		line, n := &lines[i], uint64(number)
		out := lead.Open(line)[lead.Size&31:]
		if n >= 1e16 {
			*line = AppendInt((*line)[:len(*line)+lead.Size], int64(number))
			continue
		}
		count := countDigits(n)
		if n >= 1e8 {
			binary.LittleEndian.PutUint64(out, lastDigits(n/1e8, count-8))
			binary.LittleEndian.PutUint64(out[(count-8)%16:], spread(n%1e8)|eightZeros)
		} else {
			binary.LittleEndian.PutUint64(out, lastDigits(n, count))
		}
		*line = (*line)[:len(*line)+lead.Size+int(count)]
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

func spellDoubles(lines [][]byte, lead *Lead, numbers []float64) {
	for i, f := range numbers {
		line := &lines[i]
		size := putShort((*[32]byte)(lead.Open(line)[lead.Size&31:]), f)
		if *line = (*line)[:len(*line)+lead.Size+size]; size == 0 {
			*line = appendLong(*line, f)
		}
	}
}

// putShort spells a double that has at most seven digits before its point and eight
// after, and returns its length. That is 0 for any other.
func putShort(out *[32]byte, f float64) int {
	size := math.Abs(f)
	scaled, isShort := asShort(size)
	if !isShort {
		return 0
	}
	whole, negative := uint64(int64(size)), math.Float64bits(f)>>63
	high, low := halves(scaled - whole*1e8)
	count := digitsNear(size+1, whole)
	point := (negative + count) % 16
	out[0] = '-'
	binary.LittleEndian.PutUint64(out[negative:], lastDigits(whole, count))
	out[point] = '.'
	binary.LittleEndian.PutUint64(out[point+1:], uint64(fours[high])|uint64(fours[low])<<32|eightZeros)
	return int(point + fractionWidth(high, low))
}

// asShort gives a double that is not negative in hundred millionths, if it is short.
//
// Most doubles were once such decimals. One of at most 15 digits that reads back as
// the double is the only one, and a division tells whether it does.
func asShort(size float64) (scaled uint64, ok bool) {
	n := int64(size*1e8 + 0.5)
	return uint64(n), size < 1e7 && float64(n)/1e8 == size && uint64(n-1) >= leastPlain*1e8-1
}
