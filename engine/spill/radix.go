package spill

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"

	"hudifs/engine/rows"
)

// entry is where a record lies in a buffer, with eight bytes of its key.
type entry struct {
	word       uint64
	start, end uint32
}

const (
	// fewEntries are quicker to sort by insertion.
	fewEntries = 24
	// deepest is how much of a key is sorted by radix.
	deepest = 64
)

func (b *Buffer) record(e entry) Record {
	r, _ := decode(b.data[e.start:])
	return r
}

// sort orders entries whose keys agree before depth, and whose words hold what
// follows. It deals them out by the first eight bits in which the words differ.
func (b *Buffer) sort(entries []entry, depth int) {
	if len(entries) <= fewEntries {
		b.sortFew(entries, depth)
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.word ^ entries[0].word
	}
	if differing == 0 {
		b.sortDeeper(entries, depth+8)
		return
	}
	shift := max(bits.Len64(differing)-8, 0) & 63
	var ends [256]uint32
	for _, e := range entries {
		ends[byte(e.word>>shift)]++
	}
	var total uint32
	for digit, count := range ends {
		ends[digit], total = total, total+count
	}
	b.spare = append(b.spare[:0], entries...)
	for _, e := range b.spare {
		end := &ends[byte(e.word>>shift)]
		entries[*end] = e
		*end++
	}
	var start uint32
	for _, end := range ends {
		if end-start > 1 {
			b.sort(entries[start:end], depth)
		}
		start = end
	}
}

func (b *Buffer) sortFew(entries []entry, depth int) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].word > e.word; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
	for from, to := 0, 1; from < len(entries); from, to = to, to+1 {
		for to < len(entries) && entries[to].word == entries[from].word {
			to++
		}
		if to-from > 1 {
			b.sortDeeper(entries[from:to], depth+8)
		}
	}
}

// sortDeeper orders entries whose keys, padded with zeros, agree before depth.
func (b *Buffer) sortDeeper(entries []entry, depth int) {
	longer := false
	for i := range entries {
		key := b.record(entries[i]).Key
		entries[i].word, longer = rows.Prefix(key[min(depth, len(key)):]), longer || len(key) > depth
	}
	if longer && depth < deepest {
		b.sort(entries, depth)
		return
	}
	slices.SortFunc(entries, func(x, y entry) int { return compare(b.record(x), b.record(y)) })
}

func compare(a, b Record) int {
	if order := bytes.Compare(a.Key, b.Key); order != 0 {
		return order
	}
	return cmp.Compare(a.Tie, b.Tie)
}
