package basefile

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const (
	maxDictionaryValues = 16 << 10
	maxDictionaryBytes  = 1 << 20
	// hopelessValues is how many may start a chunk with no repeat among them.
	hopelessValues = 512
	// slotShift picks the bits of a product that depend on most of its input.
	slotShift = 48
)

// dictionary numbers the distinct values of a column chunk.
type dictionary struct {
	values vector
	hashes []uint64
	// slots is a hash table of one more than each value's number.
	slots []uint16
}

func (d *dictionary) reset(width int) {
	d.values.reset(width)
	d.slots, d.hashes = d.slots[:0], d.hashes[:0]
}

// encode numbers a page's values. It gives up when there would be more than
// limit in all, or none repeats. After that the dictionary takes no more.
func (d *dictionary) encode(indices []int32, page *vector, limit int, isConstant bool) bool {
	d.reserve(min(d.values.len()+len(indices), limit))
	count := len(indices)
	if isConstant {
		count = min(count, 1)
	}
	known, mask := d.values.len(), uint64(len(d.slots)-1)
	data, width, isWord := page.data, page.width, fitsWord(page.width)
	if isWord && width < 8 {
		data = page.padded()
	}
	for i := range count {
		var hash uint64
		if isWord {
			// These steps lose nothing, so equal hashes mean equal values.
			hash = bits.ReverseBytes64(uint64(signedWord(data[i*width:], width)))
			hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15
		} else {
			hash = xxh3.Hash(page.at(i))
		}
		slot := hash >> slotShift & mask
		for ; d.slots[slot] != 0; slot = (slot + 1) & mask {
			if number := int(d.slots[slot] - 1); d.hashes[number] == hash && (isWord || bytes.Equal(d.values.at(number), page.at(i))) {
				break
			}
		}
		if d.slots[slot] == 0 {
			value := page.at(i)
			if known == limit || known == hopelessValues && i == known || len(d.values.data)+len(value) > maxDictionaryBytes {
				return false
			}
			known++
			d.values.add(value)
			d.hashes = append(d.hashes, hash)
			d.slots[slot] = uint16(known)
		}
		indices[i] = int32(d.slots[slot] - 1)
	}
	if count < len(indices) {
		fill(indices, indices[0])
	}
	return true
}

// reserve keeps the table at most half full.
func (d *dictionary) reserve(values int) {
	size := max(len(d.slots), 2)
	for size < 2*values {
		size *= 2
	}
	if size == len(d.slots) {
		return
	}
	d.slots = resize(d.slots, size)
	clear(d.slots)
	for i, hash := range d.hashes {
		slot := hash >> slotShift & uint64(size-1)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & uint64(size-1)
		}
		d.slots[slot] = uint16(i + 1)
	}
}

// isConstant is the quick way for meta and partition columns.
func (v *vector) isConstant() bool {
	if v.len() == 0 {
		return true
	}
	width, data := len(v.at(0)), v.content()
	if width*v.len() != len(data) || !bytes.Equal(data[width:], data[:len(data)-width]) {
		return false
	}
	if v.width == 0 {
		next := v.offsets[0]
		for _, offset := range v.offsets {
			if offset != next {
				return false
			}
			next += int32(width)
		}
	}
	return true
}
