package basefile

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"hudifs/engine/fault"
	"hudifs/engine/storage"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
	// tailGuess is read first, and holds the whole footer of a small file.
	tailGuess = 64 << 10
)

var errEncrypted = fault.New(fault.ErrUnsupported, "the Parquet file is encrypted")

// appendFooter appends all that follows a file's last page or index.
func appendFooter(dst []byte, meta *format.FileMetaData) ([]byte, error) {
	start := len(dst) + sealSize
	out, err := appendThrift(append(dst, make([]byte, sealSize)...), meta)
	if pairs := meta.KeyValueMetadata; err == nil && len(pairs) > 1 && pairs[len(pairs)-1].Value == blankGap {
		describeGap(out[start:], len(pairs[len(pairs)-2].Value))
	}
	copy(out[len(dst):], sealOf(out[start:]))
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(out)-start)), magic...), err
}

// Parquet has checksums only for pages, yet one changed bit in a Bloom filter or a
// page index would hide a key. So we put a seal before each, where no reader looks.
const (
	sealMagic = "\x89hfs"
	sealSize  = len(sealMagic) + crc32.Size
)

func sealOf(content []byte) []byte { return sealFor(crc32.ChecksumIEEE(content)) }

func sealFor(sum uint32) []byte { return binary.LittleEndian.AppendUint32([]byte(sealMagic), sum) }

// unseal returns what follows the place of a seal, which other writers do not fill.
func unseal(sealed []byte) ([]byte, error) {
	seal, content := sealed[:sealSize], sealed[sealSize:]
	if string(seal[:len(sealMagic)]) == sealMagic && string(seal) != string(sealOf(content)) {
		return nil, corrupt("its footer or page index does not match its checksum")
	}
	return content, nil
}

// footer is a file's footer, of which a gap may be unread.
type footer struct {
	file storage.File
	// sealed is the place of a seal, and then the footer.
	sealed []byte
	unread gap
}

func (f *footer) content() []byte { return f.sealed[sealSize:] }

// read fills sealed[from:to]. A file without columns or rows may have less before its
// footer than a seal takes.
func (f *footer) read(from, to int) error {
	start := f.file.Size() - trailerSize - int64(len(f.sealed))
	from = max(from, int(-min(start, 0)))
	return readAt(f.file, f.sealed[from:max(from, to)], start+int64(from))
}

func readFooter(file storage.File) (*footer, error) {
	if file.Size() < int64(len(magic)+trailerSize) {
		return nil, corrupt("it has only %d bytes", file.Size())
	}
	tail := make([]byte, min(file.Size(), tailGuess))
	if err := readAt(file, tail, file.Size()-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	size := int64(binary.LittleEndian.Uint32(trailer))
	switch ending := string(trailer[4:]); {
	case ending == encryptedMagic:
		return nil, errEncrypted
	case ending != magic:
		return nil, corrupt("it does not end with %s, so it was cut short or is not Parquet", magic)
	case size > file.Size()-trailerSize:
		return nil, corrupt("its footer is larger than the file")
	case size > maxFooterBytes:
		return nil, fault.New(fault.ErrLimit, "the Parquet footer is larger than %d MiB", maxFooterBytes>>20)
	}
	f := &footer{file: file, sealed: make([]byte, size+int64(sealSize))}
	missing := max(len(f.sealed)-len(tail), 0)
	copy(f.sealed[missing:], tail[max(len(tail)-len(f.sealed), 0):])
	if g, found := findGap(f.content(), max(missing-sealSize, 0)); found {
		if err := f.read(0, sealSize+int(g.Start)); err != nil || g.isSoundAround(f.sealed[:sealSize], f.content()) {
			f.unread = g
			return f, err
		}
	}
	if err := f.read(0, missing); err != nil {
		return nil, err
	}
	_, err := unseal(f.sealed)
	return f, err
}

// readGap completes the footer, and so the strings that were decoded from it.
func (f *footer) readGap() error {
	g := f.unread
	if err := f.read(sealSize+int(g.Start), sealSize+int(g.End)); err != nil {
		return err
	}
	if crc32.Update(g.SumBefore, crc32.IEEETable, f.content()[g.Start:g.End]) != g.SumAfter {
		return corrupt("its Bloom filter does not match its checksum")
	}
	return nil
}

func (f *footer) decode() (*format.FileMetaData, error) {
	meta := new(format.FileMetaData)
	if _, err := decodeThrift(f.content(), meta); err != nil {
		return nil, corrupt("its footer cannot be read: %v", err)
	}
	if meta.EncryptionAlgorithm.Value != nil {
		return nil, errEncrypted
	}
	return meta, nil
}

// chunkSpan is where a column chunk's pages are.
func chunkSpan(chunk *format.ColumnMetaData) span {
	start := chunk.DataPageOffset
	if at := chunk.DictionaryPageOffset; at > 0 && (at < start || start == 0) {
		start = at
	}
	return span{start, chunk.TotalCompressedSize}
}
