package basefile

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"strings"

	"hudifs/engine/rows"
)

const (
	// Fewer hashes than the best for this many bits, because hashing is what a
	// filter costs. About one absent key in 1,800 passes.
	defaultBitsPerKey = 24
	defaultHashes     = 4

	bloomHeadSize   = 13
	dynamicHeadSize = bloomHeadSize + 12
	murmurHashType  = 1
	murmurFactor    = 0x5bd1e995
	maxHashes       = 256
)

// scrambleKey does the part of Hudi's variant of MurmurHash2 that is the same
// for every seed.
func scrambleKey(words []uint32, key string) (_ []uint32, tail uint32) {
	for ; len(key) >= 4; key = key[4:] {
		words = append(words, scrambleWord(key))
	}
	return words, scrambleTail(key)
}

func scrambleWord(key string) uint32 {
	_ = key[3]
	word := (uint32(key[0]) | uint32(key[1])<<8 | uint32(key[2])<<16 | uint32(key[3])<<24) * murmurFactor
	return (word ^ word>>24) * murmurFactor
}

// scrambleTail takes the last bytes reversed and sign-extended, as Hudi alone does.
func scrambleTail(rest string) (tail uint32) {
	for i := range len(rest) {
		tail = tail<<8 ^ uint32(int8(rest[i]))
	}
	return tail
}

func murmur(seed uint32, length int, words []uint32, tail uint32) uint32 {
	h := seed ^ uint32(length)
	for _, word := range words {
		h = h*murmurFactor ^ word
	}
	return finishMurmur(h, length, tail)
}

func finishMurmur(h uint32, length int, tail uint32) uint32 {
	if length%4 != 0 {
		h = (h ^ tail) * murmurFactor
	}
	h = (h ^ h>>13) * murmurFactor
	return h ^ h>>15
}

// bitOf is Java's Math.abs(hash % bits).
func bitOf(hash, bits uint32) uint32 {
	sign := uint32(int32(hash) >> 31)
	return ((hash ^ sign) - sign) % bits
}

// bloomBuilder keeps hashes until the end, when the key count sizes the filter.
type bloomBuilder struct {
	bitsPerKey float64
	hashCount  int
	hashes     [][]uint32
	keys       int
	words      []uint32
	lanes      [][4]uint32
}

func newBloomBuilder(errorRate float64) bloomBuilder {
	if errorRate <= 0 || errorRate >= 1 {
		return bloomBuilder{bitsPerKey: defaultBitsPerKey, hashCount: defaultHashes}
	}
	bits := -math.Log(errorRate) / (math.Ln2 * math.Ln2)
	return bloomBuilder{bitsPerKey: bits, hashCount: min(int(math.Ceil(math.Ln2*bits)), maxHashes)}
}

// add takes the keys text[offsets[i]:offsets[i+1]].
func (b *bloomBuilder) add(text string, offsets []int32) {
	hashes := make([]uint32, 0, (len(offsets)-1)*b.hashCount)
	b.keys += len(offsets) - 1
	for o := offsets; len(o) > 1; {
		size := o[1] - o[0]
		if len(o) > 4 && o[2]-o[1] == size && o[3]-o[2] == size && o[4]-o[3] == size {
			hashes, o = b.appendFour(hashes, text[o[0]:o[4]]), o[4:]
			continue
		}
		var tail, h uint32
		b.words, tail = scrambleKey(b.words[:0], text[o[0]:o[1]])
		for range b.hashCount {
			h = murmur(h, int(size), b.words, tail)
			hashes = append(hashes, h)
		}
		o = o[1:]
	}
	b.hashes = append(b.hashes, hashes)
}

// appendFour hashes four keys of one length side by side. Each step of a key's
// hashes waits on the one before, so one key alone leaves the processor idle.
func (b *bloomBuilder) appendFour(hashes []uint32, keys string) []uint32 {
	size := len(keys) / 4
	b.lanes = resize(b.lanes, size/4)
	lanes := b.lanes
	var tails [4]uint32
	for lane := range tails {
		key := keys[lane*size:][:size]
		for i := range lanes {
			lanes[i][lane], key = scrambleWord(key), key[4:]
		}
		tails[lane] = scrambleTail(key)
	}
	var h0, h1, h2, h3 uint32
	for range b.hashCount {
		h0, h1, h2, h3 = h0^uint32(size), h1^uint32(size), h2^uint32(size), h3^uint32(size)
		for i := range lanes {
			word := &lanes[i]
			h0, h1, h2, h3 = h0*murmurFactor^word[0], h1*murmurFactor^word[1], h2*murmurFactor^word[2], h3*murmurFactor^word[3]
		}
		h0, h1 = finishMurmur(h0, size, tails[0]), finishMurmur(h1, size, tails[1])
		h2, h3 = finishMurmur(h2, size, tails[2]), finishMurmur(h3, size, tails[3])
		hashes = append(hashes, h0, h1, h2, h3)
	}
	return hashes
}

func (b *bloomBuilder) bits() uint32 {
	return uint32(min(max(b.bitsPerKey*float64(b.keys), 512), 1<<30))
}

func (b *bloomBuilder) encodedSize() int64 { return int64(b.bits()) / 6 }

// encode gives Hudi's SIMPLE form.
func (b *bloomBuilder) encode() string {
	bits := b.bits()
	filter := make([]byte, bloomHeadSize+(bits+7)/8)
	binary.BigEndian.PutUint32(filter, math.MaxUint32)
	binary.BigEndian.PutUint32(filter[4:], uint32(b.hashCount))
	filter[8] = murmurHashType
	binary.BigEndian.PutUint32(filter[9:], bits)
	set := filter[bloomHeadSize:]
	for _, hashes := range b.hashes {
		for _, h := range hashes {
			bit := bitOf(h, bits)
			set[bit/8] |= 1 << (bit % 8)
		}
	}
	return rows.AsString(base64.StdEncoding.AppendEncode(nil, filter))
}

// bloomFilter is probed in its base64 text, so that looking up a few keys costs
// neither the time nor the memory to decode it. The zero value holds every key.
type bloomFilter struct {
	text      string
	hashCount int
	bits      uint32
	// starts has the offset in bytes of each row's bits.
	starts []int
}

var sextets = func() (table [256]byte) {
	for i := range table {
		// A stray character has all bits set, and so hides no key.
		table[i] = byte(strings.IndexByte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", byte(i)))
	}
	return table
}()

// parseBloom gives the zero filter for anything but a well-formed one.
func parseBloom(text, typeCode string) bloomFilter {
	f := bloomFilter{text: text}
	size := len(text)/4*3 - strings.Count(text[max(len(text)-2, 0):], "=")
	if size < dynamicHeadSize || f.number(0, 32) != math.MaxUint32 || f.number(64, 8) != murmurHashType {
		return bloomFilter{}
	}
	f.hashCount, f.bits = int(f.number(32, 32)), f.number(72, 32)
	first, rows := 0, 1
	if strings.Contains(typeCode, "DYNAMIC") {
		first, rows = dynamicHeadSize, int(f.number(8*(dynamicHeadSize-4), 32))
	} else if typeCode != "" && typeCode != simpleBloom {
		return bloomFilter{}
	}
	rowSize := bloomHeadSize + (int(f.bits)+7)/8
	if f.bits == 0 || f.bits > math.MaxInt32 || f.hashCount > maxHashes || rows == 0 || first+rows*rowSize != size {
		return bloomFilter{}
	}
	for row := range rows {
		f.starts = append(f.starts, first+row*rowSize+bloomHeadSize)
	}
	return f
}

// bit counts from the most significant bit of the first decoded byte.
func (f *bloomFilter) bit(at uint) uint32 { return uint32(sextets[f.text[at/6]]>>(5-at%6)) & 1 }

func (f *bloomFilter) number(at, width uint) (n uint32) {
	for i := range width {
		n = n<<1 | f.bit(at+i)
	}
	return n
}

func (f *bloomFilter) mayHold(key string) bool {
	var space [32]uint32
	words, tail := scrambleKey(space[:0], key)
rows:
	for _, start := range f.starts {
		var h uint32
		for range f.hashCount {
			h = murmur(h, len(key), words, tail)
			if f.bit(8*uint(start)+uint(bitOf(h, f.bits)^7)) == 0 {
				continue rows
			}
		}
		return true
	}
	return f.starts == nil
}
