// Package avrorow converts between Arrow columns and rows in plain Avro binary.
// Log files hold such rows, and they are the form in which a write sorts its input.
package avrorow

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"hudifs/engine/fault"
	"hudifs/engine/schema"
)

// op is a way to encode a value: an Avro kind as it applies to one Arrow type.
type op uint8

const (
	opBytes op = iota
	opLong
	opInt
	opDouble
	opFloat
	opBool
	opMillis
	opDecimal
	opFixed
	opEnum
	opRecord
	opArray
	opMap
)

var kindOps = map[schema.Kind]op{
	schema.String: opBytes, schema.Bytes: opBytes, schema.Long: opLong, schema.Int: opInt,
	schema.Double: opDouble, schema.Float: opFloat, schema.Boolean: opBool, schema.Fixed: opFixed,
	schema.Enum: opEnum, schema.Record: opRecord, schema.Array: opArray, schema.Map: opMap,
}

// layout is how the values of one Avro type are encoded.
type layout struct {
	op op
	// If union is set, a byte comes first: valueTag or nullTag. In a union
	// without null the two are equal.
	union             bool
	valueTag, nullTag byte
	node              *schema.Node
}

func layoutOf(n *schema.Node) layout {
	l := layout{op: kindOps[n.Value().Kind], union: n.Kind == schema.Union, node: n.Value()}
	if null := n.NullBranch(); null >= 0 {
		l.nullTag, l.valueTag = byte(2*null), byte(2-2*null)
	}
	switch l.node.Logical {
	case "decimal":
		l.op = opDecimal
	case "time-millis":
		l.op = opMillis
	}
	return l
}

func (l *layout) nullable() bool { return l.nullTag != l.valueTag }

// Readers take a position in data and return the next one, or bad.
const bad = -1

var errDamaged = fault.New(fault.ErrCorrupt, "an Avro record does not match its schema")

func appendLong(dst []byte, n int64) []byte {
	u := uint64(n<<1) ^ uint64(n>>63)
	for ; u >= 0x80; u >>= 7 {
		dst = append(dst, byte(u)|0x80)
	}
	return append(dst, byte(u))
}

func readLong(data []byte, at int) (n int64, next int) {
	if at+8 <= len(data) {
		if n, size := shortLong(binary.LittleEndian.Uint64(data[at:])); size <= 8 {
			return n, at + size
		}
	}
	n, size := binary.Varint(data[at:])
	if size <= 0 {
		return 0, bad
	}
	return n, at + size
}

// shortLong reads the long that starts a word. Its size is 9 if it does not end there.
func shortLong(word uint64) (n int64, size int) {
	// Keep the bytes up to the first without a continuation bit, then close the gaps.
	ends := ^word & 0x8080808080808080
	u := word & (ends ^ (ends - 1))
	u = u&0x007F007F007F007F | u&0x7F007F007F007F00>>1
	u = u&0x00003FFF00003FFF | u&0x3FFF00003FFF0000>>2
	u = u&0x000000000FFFFFFF | u&0x0FFFFFFF00000000>>4
	return int64(u>>1) ^ -int64(u&1), bits.TrailingZeros64(ends)>>3 + 1
}

// readSpan finds the content of a string or bytes.
func readSpan(data []byte, at int) (start, end int) {
	size, start := readLong(data, at)
	if start == bad || uint64(size) > uint64(len(data)-start) {
		return bad, bad
	}
	return start, start + int(size)
}

// readCount reads the head of a block of an array or map. Every item that we can
// store takes at least a byte, which bounds the count.
func readCount(data []byte, at int) (count int64, next int) {
	if count, next = readLong(data, at); count < 0 {
		count = -count
		_, next = readLong(data, next)
	}
	if next == bad || uint64(count) > uint64(len(data)-next) {
		return 0, bad
	}
	return count, next
}

// Unscaled reads a decimal's big-endian two's complement bytes. It fails if the
// number does not fit 128 bits.
func Unscaled(data []byte) (decimal128.Num, bool) {
	var high int64
	if len(data) > 0 {
		high = int64(int8(data[0])) >> 7
	}
	low := uint64(high)
	for _, c := range data {
		if top := high >> 55; top != 0 && top != -1 {
			return decimal128.Num{}, false
		}
		high, low = high<<8|int64(low>>56), low<<8|uint64(c)
	}
	return decimal128.New(high, low), true
}

// appendUnscaled writes a decimal as a fixed of the given size, or if that is 0
// as the shortest bytes.
func appendUnscaled(dst []byte, n decimal128.Num, size int) []byte {
	var wide [16]byte
	binary.BigEndian.PutUint64(wide[:], uint64(n.HighBits()))
	binary.BigEndian.PutUint64(wide[8:], n.LowBits())
	sign := byte(n.HighBits() >> 63)
	if size == 0 {
		for size = 16; size > 1 && wide[16-size] == sign && (wide[17-size]^sign)&0x80 == 0; {
			size--
		}
		dst = appendLong(dst, int64(size))
	}
	for ; size > 16; size-- {
		dst = append(dst, sign)
	}
	return append(dst, wide[16-size:]...)
}
