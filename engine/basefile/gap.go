package basefile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strings"
)

// gap is most of the Bloom filter within a footer of ours. The filter is nearly all of a
// large footer, and only a search for keys needs it, so the gap is read when one asks.
//
// The footer's last key describes it. Its checksums are the seal's running values where
// it starts and ends, which let the rest be checked without it.
type gap struct{ Start, End, SumBefore, SumAfter uint32 }

// gapMark starts the description, which hex digits complete.
const gapMark = "hudifs-gap:"

var blankGap = gapMark + strings.Repeat("0", hex.EncodedLen(binary.Size(gap{})))

// describeGap fills in the blank description that follows a filter of some length.
func describeGap(footer []byte, filterLength int) {
	// The margin spares knowing how Thrift frames the key between them.
	const margin = 2 * len(gapKey)
	at := bytes.LastIndex(footer, []byte(blankGap))
	g := gap{Start: uint32(at - filterLength), End: uint32(at - margin)}
	g.SumBefore = crc32.ChecksumIEEE(footer[:g.Start])
	g.SumAfter = crc32.Update(g.SumBefore, crc32.IEEETable, footer[g.Start:g.End])
	numbers, _ := binary.Append(nil, binary.BigEndian, g) // It has a fixed size.
	hex.Encode(footer[at+len(gapMark):], numbers)
}

// findGap looks in a footer of which only the bytes from known on have been read.
func findGap(footer []byte, known int) (g gap, found bool) {
	_, description, found := bytes.CutLast(footer[known:], []byte(gapMark))
	numbers, _ := hex.AppendDecode(nil, description[:min(len(description), len(blankGap)-len(gapMark))])
	if _, err := binary.Decode(numbers, binary.BigEndian, &g); !found || err != nil {
		return gap{}, false
	}
	return g, int(g.Start) < known && known <= int(g.End) && int(g.End) <= len(footer)
}

// isSoundAround checks all of a footer but the gap. It is false too where another tool
// has copied our keys.
func (g gap) isSoundAround(seal, footer []byte) bool {
	sum := crc32.Update(g.SumAfter, crc32.IEEETable, footer[g.End:])
	return crc32.ChecksumIEEE(footer[:g.Start]) == g.SumBefore && bytes.Equal(seal, sealFor(sum))
}
