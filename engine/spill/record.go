package spill

import (
	"bytes"
	"encoding/binary"
)

// Record is a value with its place in the order: by Key, then by Tie.
type Record struct {
	Key   []byte
	Tie   int64
	Value []byte
}

// framing bounds what encode adds to a key and a value.
const framing = 8 + 3*binary.MaxVarintLen32

// encoder remembers where the last key was in its value, since the next is mostly there too.
type encoder struct{ keyAt int }

// findKey returns the key's place if it is early in the value, as a row's often is, or -1.
func (e *encoder) findKey(key, value []byte) int {
	const worthFinding, reach = 16, 256
	if len(key) < worthFinding {
		return -1
	}
	if e.keyAt < 0 || e.keyAt > len(value) || !bytes.HasPrefix(value[e.keyAt:], key) {
		e.keyAt = bytes.Index(value[:min(len(value), reach)], key)
	}
	return e.keyAt
}

// encode writes the tie, the key's size and place, the value's size, the value, and
// the key unless the value holds it.
func (e *encoder) encode(dst []byte, r *Record) []byte {
	at, after := e.findKey(r.Key, r.Value), r.Key[:0]
	if at < 0 {
		at, after = len(r.Value), r.Key
	}
	dst = binary.LittleEndian.AppendUint64(dst, uint64(r.Tie))
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(r.Key))), uint64(at))
	return append(append(binary.AppendUvarint(dst, uint64(len(r.Value))), r.Value...), after...)
}

func decode(data []byte) (r Record, rest []byte) {
	keySize, next := readSize(data, 8)
	keyAt, next := readSize(data, next)
	valueSize, next := readSize(data, next)
	body := data[next:]
	return Record{body[keyAt:][:keySize], int64(binary.LittleEndian.Uint64(data)), body[:valueSize]}, body[max(valueSize, keyAt+keySize):]
}

// readSize is binary.Uvarint for what we wrote ourselves, small enough to be inlined.
func readSize(data []byte, at int) (size, next int) {
	for shift := 0; ; at, shift = at+1, shift+7 {
		if size |= int(data[at]&0x7F) << (shift & 63); data[at] < 0x80 {
			return size, at + 1
		}
	}
}
