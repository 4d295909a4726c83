package values

import (
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// AddWidths adds the length of each row's number to widths, also for rows that are
// null. It takes the columns that Numbers does, and reports whether this is one.
func AddWidths(widths []int64, column arrow.Array) bool {
	switch a := column.(type) {
	case *array.Int32:
		addIntegerWidths(widths, a.Int32Values())
	case *array.Int64:
		addIntegerWidths(widths, a.Int64Values())
	case *array.Float64:
		if !allFinite(a.Float64Values()) {
			return false
		}
		addDoubleWidths(widths, a.Float64Values())
	default:
		return false
	}
	return true
}

// powerWithin holds, for each exponent of a double from 0 on, how many digits come before
// the point, and the least number with one more. Counting bits instead is slow on AMD.
var powerWithin = func() (table [64]struct{ digits, next uint64 }) {
	for exponent := range table {
		within := &table[exponent]
		for within.next = 1; within.next <= 1<<exponent; within.next *= 10 {
			within.digits++
		}
	}
	return table
}()

// countDigits takes n up to 1<<63.
func countDigits(n uint64) uint64 { return digitsNear(float64(int64(n|1)), n) }

// digitsNear counts the digits of n by a double that has its highest bit, or is in the
// next power of two with n just below it. That power has as many digits.
func digitsNear(near float64, n uint64) uint64 {
	within := &powerWithin[(math.Float64bits(near)>>52+1)%64]
	return within.digits + oneIf(n >= within.next)
}

// placesOf holds the width of a point and four digits, without their trailing zeros.
var placesOf = func() (table [10000]uint8) {
	for n := 1; n < len(table); n++ {
		table[n] = uint8(1 + (bits.Len32(fours[n])+7)/8)
	}
	return table
}()

func fractionWidth(high, low uint64) uint64 {
	early, late := uint64(placesOf[high]), uint64(placesOf[low])+4
	return early ^ (early^late)&-oneIf(low != 0)
}

func addIntegerWidths[T int32 | int64](widths []int64, numbers []T) {
	for i, number := range numbers[:len(widths)] {
		sign := int64(number) >> 63
		widths[i] += int64(countDigits(uint64(int64(number)^sign-sign))) - sign
	}
}

func addDoubleWidths(widths []int64, numbers []float64) {
	var scratch [64]byte
	for i, f := range numbers[:len(widths)] {
		size := math.Abs(f)
		scaled, isShort := asShort(size)
		if !isShort {
			widths[i] += int64(len(appendLong(scratch[:0], f)))
			continue
		}
		whole := uint64(int64(size))
		widths[i] += int64(math.Float64bits(f)>>63 + digitsNear(size+1, whole) + fractionWidth(halves(scaled-whole*1e8)))
	}
}
