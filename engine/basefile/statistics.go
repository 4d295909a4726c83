package basefile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"hudifs/engine/rows"

	"github.com/parquet-go/parquet-go/format"
)

// maxBoundBytes cuts long strings in statistics.
const maxBoundBytes = 128

// bounds tracks a chunk's least and greatest value, by which readers skip it.
type bounds struct {
	// extremes holds the two values, or none yet.
	extremes vector
	scratch  vector
	words    []int64
	hasNaN   bool
}

func (b *bounds) reset(width int) {
	b.extremes.reset(width)
	b.hasNaN = false
}

func (b *bounds) add(physical format.Type, values *vector) {
	if values.len() == 0 {
		return
	}
	least, greatest := b.find(physical, values)
	b.extremes.add(values.at(least))
	b.extremes.add(values.at(greatest))
	least, greatest = b.find(physical, &b.extremes)
	b.scratch.reset(values.width)
	b.scratch.add(b.extremes.at(least))
	b.scratch.add(b.extremes.at(greatest))
	b.extremes, b.scratch = b.scratch, b.extremes
}

// find gives the positions of the extremes.
func (b *bounds) find(physical format.Type, values *vector) (least, greatest int) {
	switch physical {
	case format.Boolean:
		return findNumbers(values.data, &b.hasNaN)
	case format.Int32:
		return findNumbers(as[int32](values.data), &b.hasNaN)
	case format.Int64:
		return findNumbers(as[int64](values.data), &b.hasNaN)
	case format.Float:
		return findNumbers(as[float32](values.data), &b.hasNaN)
	case format.Double:
		return findNumbers(as[float64](values.data), &b.hasNaN)
	}
	// Our only values of a fixed length are decimals, which are signed.
	if width := values.width; fitsWord(width) {
		data := values.padded()
		b.words = resize(b.words, values.len())
		for i := range b.words {
			b.words[i] = signedWord(data[i*width:], width)
		}
		return findNumbers(b.words, &b.hasNaN)
	}
	sign := byte(0x80 * oneIf(physical == format.FixedLenByteArray))
	low, high := values.at(0), values.at(0)
	lowStart := startOf(low, sign)
	highStart := lowStart
	for i := range values.len() {
		value := values.at(i)
		switch start := startOf(value, sign); {
		case start > highStart || start == highStart && bytes.Compare(value, high) > 0:
			greatest, high, highStart = i, value, start
		case start < lowStart || start == lowStart && bytes.Compare(value, low) < 0:
			least, low, lowStart = i, value, start
		}
	}
	return least, greatest
}

// startOf orders values by their first eight bytes, which spares most a comparison.
func startOf(value []byte, sign byte) uint64 { return rows.Prefix(value) ^ uint64(sign)<<56 }

func findNumbers[T byte | int32 | int64 | float32 | float64](numbers []T, hasNaN *bool) (least, greatest int) {
	low, high := numbers[0], numbers[0]
	for i, number := range numbers {
		switch {
		case low <= number && number <= high:
		case number < low:
			least, low = i, number
		case number > high:
			greatest, high = i, number
		default:
			*hasNaN = true
		}
	}
	return least, greatest
}

// statistics leaves the bounds out where the format says they would mislead.
func (b *bounds) statistics(physical format.Type, nulls int64) format.Statistics {
	stats := format.Statistics{NullCount: nulls}
	if b.extremes.len() == 0 || b.hasNaN {
		return stats
	}
	least, greatest := b.extremes.at(0), b.extremes.at(1)
	if len(least) > maxBoundBytes || len(greatest) > maxBoundBytes {
		if least, greatest = cutBound(least), raiseBound(greatest); greatest == nil {
			return stats
		}
		stats.IsMinValueExact.Set(false)
		stats.IsMaxValueExact.Set(false)
	}
	// An empty bound must not be nil, which means none.
	stats.MinValue, stats.MaxValue = append([]byte{}, least...), append([]byte{}, greatest...)
	if physical == format.Float || physical == format.Double {
		// Zeros compare equal, so a bound of zero must take in both.
		if isZero(least) {
			stats.MinValue[len(least)-1] = 0x80
		}
		if isZero(greatest) {
			clear(stats.MaxValue)
		}
	}
	return stats
}

func isZero(float []byte) bool {
	if len(float) == 4 {
		return binary.LittleEndian.Uint32(float)<<1 == 0
	}
	return binary.LittleEndian.Uint64(float)<<1 == 0
}

// cutBound keeps whole characters, since readers decode the bounds of strings.
func cutBound(value []byte) []byte {
	end := min(len(value), maxBoundBytes)
	for end > 0 && end < len(value) && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// raiseBound gives a short value that is no less than value, or nil.
func raiseBound(value []byte) []byte {
	if len(value) <= maxBoundBytes {
		return value
	}
	for cut := cutBound(value); len(cut) > 0; {
		last, size := utf8.DecodeLastRune(cut)
		if cut = cut[:len(cut)-size]; last != utf8.RuneError && utf8.ValidRune(last+1) {
			return utf8.AppendRune(slices.Clone(cut), last+1)
		}
	}
	return nil
}
