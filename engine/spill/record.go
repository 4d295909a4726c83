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

// encode writes the tie, the key's size and place, the value's size, and the value. The key
// follows unless it is early in the value, as a row's often is.
func encode(dst []byte, r Record) []byte {
	const worthFinding, reach = 16, 256
	at := -1
	if len(r.Key) >= worthFinding {
		at = bytes.Index(r.Value[:min(len(r.Value), reach)], r.Key)
	}
	after := r.Key[:0]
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
