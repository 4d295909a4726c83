package values

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// eightZeros is "00000000". Digits are handled eight at a time, as the bytes of
// a little-endian word.
const eightZeros = 0x3030303030303030

// fours holds the digits of each number below 10,000.
var fours = func() (table [10000]uint32) {
	for n := range table {
		table[n] = uint32(n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24)
	}
	return table
}()

// halves splits n < 1e8 into its first and last four digits.
func halves(n uint64) (high, low uint64) {
	high = n * 109951163 >> 40 // n / 10000
	return high, n - high*10000
}

// spread gives the eight decimal digits of n < 1e8, one a byte, as 0 to 9.
func spread(n uint64) uint64 {
	high, low := halves(n)
	return uint64(fours[high]) | uint64(fours[low])<<32
}

// lastDigits spells n < 1e8 in so many digits, at the start of a word.
func lastDigits(n, count uint64) uint64 { return (spread(n) | eightZeros) >> ((8 - count) * 8 % 64) }

// notDigits has the top bit set in the first byte that is not a digit, and in
// none before it.
func notDigits(word uint64) uint64 {
	return ((word + 0x4646464646464646) | (word - eightZeros)) & 0x8080808080808080
}

// gather is the number that eight ASCII digits spell.
func gather(word uint64) uint64 {
	word = (word & 0x0F0F0F0F0F0F0F0F) * 2561 >> 8
	word = (word & 0x00FF00FF00FF00FF) * 6553601 >> 16
	return (word & 0x0000FFFF0000FFFF) * 42949672960001 >> 32
}

// readDigits continues n with the digits at text[i:], and returns where they
// end. The caller counts them, since more than 19 overflow.
func readDigits(text []byte, i int, n uint64) (uint64, int) {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if notDigits(word) != 0 {
			break
		}
		n = n*1e8 + gather(word)
	}
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + uint64(text[i]-'0')
	}
	return n, i
}

func appendEight(dst []byte, n uint64) []byte {
	return binary.LittleEndian.AppendUint64(dst, spread(n)|eightZeros)
}

func appendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendEight(appendUint(dst, n/1e8), n%1e8)
	}
	count := countDigits(n)
	return binary.LittleEndian.AppendUint64(dst, lastDigits(n, count))[:len(dst)+int(count)]
}

// AppendInt appends n in decimal.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return appendUint(append(dst, '-'), -uint64(n))
	}
	return appendUint(dst, uint64(n))
}

// ParseInt reads decimal digits after an optional sign. It takes 007 and +7,
// which AppendInt does not give back.
func ParseInt(text []byte) (int64, bool) {
	negative, text := cutSign(text)
	for len(text) > 19 && text[0] == '0' {
		text = text[1:]
	}
	n, end := readDigits(text, 0, 0)
	if end == 0 || end != len(text) || end > 19 {
		return 0, false
	}
	if negative {
		return -int64(n), n <= 1<<63
	}
	return int64(n), n < 1<<63
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// room returns dst with at least n spare bytes, and those bytes.
func room(dst []byte, n int) (grown, spare []byte) {
	if cap(dst)-len(dst) < n {
		dst = slices.Grow(dst, n)
	}
	return dst, dst[len(dst) : len(dst)+n]
}

// bytesOf views text as bytes that must not be changed.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
