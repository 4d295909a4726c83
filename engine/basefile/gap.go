package basefile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"slices"
	"strings"

	"hudifs/engine/rows"
	"hudifs/engine/storage"
)

// gap is where a footer of ours has its Bloom filter, as a length and a text. The filter
// is nearly all of a large footer, and only a search for keys needs it.
//
// The footer's last key describes the gap. Its checksums are the seal's running values
// where it starts and ends, which let it and the rest be checked apart.
type gap struct{ Start, End, SumBefore, SumAfter uint32 }

// gapMark starts the description, which hex digits complete.
const gapMark = "hudifs-gap:"

var blankGap = gapMark + strings.Repeat("0", hex.EncodedLen(binary.Size(gap{})))

// describeGap fills in the blank description that follows a filter of some length.
func describeGap(footer []byte, filterLength int) {
	// Thrift ends the filter's pair with a byte, and puts two before each short string.
	const between = 1 + 2 + len(gapKey) + 2
	at := bytes.LastIndex(footer, []byte(blankGap))
	g := gap{End: uint32(at - between)}
	g.Start = g.End - uint32(filterLength+len(binary.AppendUvarint(nil, uint64(filterLength))))
	g.SumBefore = crc32.ChecksumIEEE(footer[:g.Start])
	g.SumAfter = crc32.Update(g.SumBefore, crc32.IEEETable, footer[g.Start:g.End])
	numbers, _ := binary.Append(nil, binary.BigEndian, g) // It has a fixed size.
	hex.Encode(footer[at+len(gapMark):], numbers)
}

// readAroundGap returns the footer at a place, with an empty filter. It returns nil if the
// footer's tail describes no gap, or one that the seal does not bear out, as after another
// tool has copied our keys.
func readAroundGap(file storage.File, at span, tail []byte) ([]byte, gap, error) {
	var g gap
	_, description, found := bytes.CutLast(tail, []byte(gapMark))
	numbers, _ := hex.AppendDecode(nil, description[:min(len(description), len(blankGap)-len(gapMark))])
	_, err := binary.Decode(numbers, binary.BigEndian, &g)
	after := at.size - int64(g.End)
	if !found || err != nil || g.Start >= g.End || after < 0 || after > int64(len(tail)) || at.offset < int64(sealSize) {
		return nil, gap{}, nil
	}
	sealed := make([]byte, sealSize+int(g.Start))
	if err := readAt(file, sealed, at.offset-int64(sealSize)); err != nil {
		return nil, gap{}, err
	}
	seal, head, rest := sealed[:sealSize], sealed[sealSize:], tail[len(tail)-int(after):]
	if crc32.ChecksumIEEE(head) != g.SumBefore || !bytes.Equal(seal, sealFor(crc32.Update(g.SumAfter, crc32.IEEETable, rest))) {
		return nil, gap{}, nil
	}
	return slices.Concat(head, []byte{0}, rest), g, nil
}

// readFilter returns the text in the gap of the footer at an offset.
func (g gap) readFilter(file storage.File, footer int64) (string, error) {
	content := make([]byte, g.End-g.Start)
	if err := readAt(file, content, footer+int64(g.Start)); err != nil {
		return "", err
	}
	_, skipped := binary.Uvarint(content)
	if skipped <= 0 || crc32.Update(g.SumBefore, crc32.IEEETable, content) != g.SumAfter {
		return "", corrupt("its Bloom filter does not match its checksum")
	}
	return rows.AsString(content[skipped:]), nil
}
