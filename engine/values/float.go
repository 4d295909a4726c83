package values

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"hudifs/engine/rows"
)

// Doubles in this range are spelled without an exponent, as in JavaScript. They
// are most of the cost of an export, so they have their own code here. All
// others go through strconv, which the tests hold that code to.
const (
	leastPlain    = 1e-6
	leastExponent = 1e21
)

const maxPower = 32

type uint128 struct{ hi, lo uint64 }

// powers[maxPower+k] holds the leading 128 bits of 10^k, rounded up.
var powers = func() (table [2 * maxPower]uint128) {
	for i := range table {
		k := i - maxPower
		top, bottom := big.NewInt(1), big.NewInt(1)
		top.Exp(big.NewInt(10), big.NewInt(int64(max(k, 0))), nil).Lsh(top, uint(127-log2Pow10(k)))
		bottom.Exp(big.NewInt(10), big.NewInt(int64(max(-k, 0))), nil)
		top.Add(top, bottom).Sub(top, big.NewInt(1)).Div(top, bottom)
		word := top.FillBytes(make([]byte, 16))
		table[i] = uint128{binary.BigEndian.Uint64(word), binary.BigEndian.Uint64(word[8:])}
	}
	return table
}()

// log2Pow10 is the floor of log2(10^k).
func log2Pow10(k int) int { return k * 1741647 >> 19 }

// scale multiplies and keeps the top 64 bits, made odd if any were lost.
func (p uint128) scale(n uint64) uint64 {
	middle, _ := bits.Mul64(p.lo, n)
	top, low := bits.Mul64(p.hi, n)
	low, carry := bits.Add64(low, middle, 0)
	return (top + carry) | oneIf(low > 1)
}

func oneIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

// shortest returns the closest of the shortest decimals digits × 10^exponent that
// read back as the double with these bits, by Giulietti's Schubfach method.
// There are 15 to 17 digits, perhaps with trailing zeros.
func shortest(word uint64) (digits uint64, exponent int) {
	fraction := word & (1<<52 - 1)
	c, q := (fraction|1<<52)*4, int(word>>52&0x7FF)-1075
	narrow := oneIf(fraction == 0) // The gap below a power of two is half as wide.
	k := (q*1262611 - int(narrow)*524031) >> 22
	shift := uint(q+log2Pow10(-k)+1) & 63
	power := powers[uint(maxPower-k)%uint(len(powers))]
	odd := fraction & 1
	lower := power.scale((c-2+narrow)<<shift) + odd
	value := power.scale(c << shift)
	upper := power.scale((c+2)<<shift) - odd

	tens := value / 40
	if down, up := oneIf(lower <= 40*tens), oneIf(40*tens+40 <= upper); down != up {
		return tens + up, k + 1
	}
	digits = value / 4
	down, up := oneIf(lower <= 4*digits), oneIf(4*digits+4 <= upper)
	nearerUp := oneIf(value&3+digits&1 > 2)
	return digits + (up&^down | nearerUp&^(up^down)), k
}

// AppendFloat64 appends the shortest decimal that reads back as f: 3, 0.1,
// 1e+21, 1e-7, -0, NaN, Infinity or -Infinity.
func AppendFloat64(dst []byte, f float64) []byte {
	var text [32]byte
	if size := putShort(&text, f); size > 0 {
		return append(dst, text[:size]...)
	}
	return appendLong(dst, f)
}

func appendLong(dst []byte, f float64) []byte {
	size, word := math.Abs(f), math.Float64bits(f)
	if !(size >= leastPlain && size < 1e15) {
		return appendFloat(dst, f, 64)
	}
	digits, exponent := shortest(word)
	if digits < 1e15 {
		digits, exponent = digits*10, exponent-1
	}
	short := oneIf(digits < 1e16)
	digits *= 1 + 9*short
	whole := 17 + exponent - int(short)
	head := digits / 1e8
	first := head / 1e8
	middle, last := spread(head-first*1e8), spread(digits-head*1e8)
	count := 17 - bits.LeadingZeros64(last)/8
	if last == 0 {
		count -= bits.LeadingZeros64(middle) / 8
	}
	middle, last = middle|eightZeros, last|eightZeros

	dst, out := room(dst, 40)
	sign := int(word >> 63)
	out[0] = '-'
	out = out[sign:]
	if whole <= 0 {
		binary.LittleEndian.PutUint64(out, eightZeros)
		out[1] = '.'
		putDigits(out[2-whole:], first, middle, last)
		return dst[:len(dst)+sign+2-whole+count]
	}
	if whole > 8 || count <= whole {
		putDigits(out, first, middle, last)
		if count <= whole {
			return dst[:len(dst)+sign+whole]
		}
		copy(out[whole+1:], out[whole:count])
	} else {
		// Put the digits where the fraction belongs, then the whole part over them.
		putDigits(out[1:], first, middle, last)
		early, late := first|'0'|middle<<8, first<<8|'0'<<8|middle<<16
		mask := ^uint64(0) >> (uint(64-8*whole) & 63)
		binary.LittleEndian.PutUint64(out, early&mask|late&^mask)
	}
	out[whole] = '.'
	return dst[:len(dst)+sign+count+1]
}

func putDigits(out []byte, first, middle, last uint64) {
	binary.LittleEndian.PutUint64(out[9:], last)
	binary.LittleEndian.PutUint64(out[1:], middle)
	out[0] = byte(first) | '0'
}

// AppendFloat32 is AppendFloat64 for the shortest decimal that reads back as a
// 32-bit float.
func AppendFloat32(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) }

func appendFloat(dst []byte, f float64, width int) []byte {
	size := math.Abs(f)
	plain := size >= leastPlain && size < leastExponent
	if width == 32 {
		plain = float32(size) >= leastPlain && float32(size) < leastExponent
	}
	switch {
	case plain || f == 0:
		return strconv.AppendFloat(dst, f, 'f', -1, width)
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, width)
	if n := len(dst); string(dst[n-3:n-1]) == "-0" {
		return append(dst[:n-2], dst[n-1])
	}
	return dst
}

// AppendJavaFloat appends f as Java's toString does for a float (width 32) or a
// double (64): 3.0, 0.001, 1.0E10.
func AppendJavaFloat(dst []byte, f float64, width int) []byte {
	if !finite(f) {
		return appendFloat(dst, f, width)
	}
	var scratch [32]byte
	format := byte('E')
	if size := math.Abs(f); size == 0 || size >= 1e-3 && size < 1e7 {
		format = 'f'
	}
	mantissa, exponent, scientific := bytes.Cut(strconv.AppendFloat(scratch[:0], f, format, -1, width), []byte("E"))
	if dst = append(dst, mantissa...); bytes.IndexByte(mantissa, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if scientific {
		power, _ := ParseInt(exponent)
		dst = AppendInt(append(dst, 'E'), power)
	}
	return dst
}

func finite(f float64) bool { return f-f == 0 }

// ParseFloat64 reads a decimal number, with or without an exponent, to the
// nearest double. It also takes NaN, Inf and Infinity, in any case. A number too
// large for the type is refused.
func ParseFloat64(text []byte) (float64, bool) {
	negative, unsigned := cutSign(text)
	digits, end := readDigits(unsigned, 0, 0)
	count, places := end, 0
	if end < len(unsigned) && unsigned[end] == '.' {
		if digits == 0 && end == 1 {
			count = 0
		}
		point := end + 1
		digits, end = readDigits(unsigned, point, digits)
		places = end - point
		count += places
	}
	if end == len(unsigned) && count > 0 && count <= 19 {
		if f, ok := nearest(digits, places, negative); ok {
			return f, true
		}
	}
	return parseFloat(text, 64)
}

var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// exactly is nearest for digits that a double holds, where one division rounds rightly.
func exactly(digits uint64, places int, negative bool) float64 {
	return math.Float64frombits(oneIf(negative)<<63 | math.Float64bits(float64(int64(digits))/exactPowers[places]))
}

// nearest is the double nearest to digits / 10^places, by Eisel and Lemire's
// method. It gives up on the few cases that 64 bits of the power cannot decide.
func nearest(digits uint64, places int, negative bool) (float64, bool) {
	if digits < 1<<53 {
		return exactly(digits, places, negative), true
	}
	sign := oneIf(negative) << 63
	zeros := bits.LeadingZeros64(digits)
	top, low := bits.Mul64(digits<<zeros, powers[maxPower-places].hi)
	carried := top >> 63
	mantissa := top >> (9 + carried)
	if rest := top & 0x1FF; rest == 0x1FF || rest == 0 && low == 0 {
		return 0, false
	}
	exponent := uint64(log2Pow10(-places)+63+1023-zeros) + carried
	// The leading bit adds one to the exponent, or two if rounding overflows.
	return math.Float64frombits(sign | ((exponent-1)<<52 + (mantissa+1)>>1)), true
}

// ParseFloat32 is ParseFloat64 for the nearest 32-bit float.
func ParseFloat32(text []byte) (float32, bool) {
	f, ok := parseFloat(text, 32)
	return float32(f), ok
}

func parseFloat(text []byte, width int) (float64, bool) {
	for _, c := range text {
		if c == '_' || c == 'x' || c == 'X' { // Go's own literals.
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(rows.AsString(text), width)
	return f, err == nil
}
