// Package basefile reads and writes Parquet: Hudi's base files, and drops.
//
// It works on pages, with libraries for the footer, bit packing and compression.
// That lets it find a key or a row by reading one page, reuse its buffers, and
// bound the memory that a damaged file can claim.
package basefile

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"hudifs/engine/fault"
	"hudifs/engine/storage"
)

// Part is a row group.
type Part struct {
	FirstRow, Rows int64
	// LastKey is set only if the file is Sorted.
	LastKey string
}

// Reader reads one Parquet file. Its methods are safe for concurrent use.
//
// Where they take a schema to want, columns are matched and converted by
// values.Conform, and nil means the file's own schema.
type Reader struct {
	file storage.File
	*footer
	root   *node
	leaves []*node
	schema *arrow.Schema
	parts  []Part
	// indexes has a place for each leaf of each part.
	indexes []atomic.Pointer[pageIndex]

	key             *node
	sorted          bool
	least, greatest string
	filtering       sync.Mutex
	filter          *KeyFilter
}

// Open reads the footer. The caller closes file when it is done with the Reader.
func Open(file storage.File) (_ *Reader, err error) {
	defer recoverCorrupt(&err)
	r := &Reader{file: file}
	if r.footer, err = readFooter(file); err != nil {
		return nil, err
	}
	if r.root, r.leaves, err = parseSchema(r.meta.Schema); err != nil {
		return nil, err
	}
	r.schema, r.key = arrow.NewSchema(r.root.fields(), nil), keyLeaf(r.root)
	if err := r.listParts(); err != nil {
		return nil, err
	}
	r.indexes = make([]atomic.Pointer[pageIndex], len(r.parts)*len(r.leaves))
	r.least, r.greatest = widenRange(r.footerValue(minKeyKey), r.footerValue(maxKeyKey))
	return r, r.readLastKeys()
}

func (r *Reader) listParts() error {
	var rows int64
	for i := range r.meta.RowGroups {
		group := &r.meta.RowGroups[i]
		if len(group.Columns) != len(r.leaves) || group.NumRows < 0 || group.NumRows > math.MaxInt64-rows ||
			len(r.leaves) == 0 && group.NumRows > 0 {
			return corrupt("a row group does not match the schema or the row count")
		}
		for j, leaf := range r.leaves {
			chunk := &group.Columns[j].MetaData
			switch {
			case group.Columns[j].FilePath != "":
				return fault.New(fault.ErrUnsupported, "the Parquet file only summarizes other files")
			case chunk.Type != leaf.element.Type.V || !chunkSpan(chunk).within(r.file):
				return leaf.blame(corrupt("the footer gives a wrong type or place"))
			case chunk.NumValues < group.NumRows || leaf.rep == 0 && chunk.NumValues > group.NumRows:
				return leaf.blame(errRowCount)
			}
		}
		r.parts = append(r.parts, Part{FirstRow: rows, Rows: group.NumRows})
		rows += group.NumRows
	}
	// Early releases of parquet-rs left the total at 0.
	if r.meta.NumRows = cmp.Or(r.meta.NumRows, rows); rows != r.meta.NumRows {
		return corrupt("its row groups hold %d rows, not %d", rows, r.meta.NumRows)
	}
	return nil
}

func (r *Reader) readLastKeys() error {
	keys := strings.Split(r.ownFooter(lastKeysKey), ",")
	if r.sorted = len(keys) > 1; !r.sorted {
		return nil
	}
	if len(keys) != len(r.parts)+2 || r.key == nil {
		return corrupt("%s does not match the row groups", lastKeysKey)
	}
	for i := range r.parts {
		key, err := base64.StdEncoding.DecodeString(keys[i+1])
		if err != nil {
			return corrupt("%s: %v", lastKeysKey, err)
		}
		r.parts[i].LastKey = string(key)
	}
	return nil
}

func (r *Reader) chunk(part int, leaf *node) *format.ColumnChunk {
	return &r.meta.RowGroups[part].Columns[leaf.firstLeaf]
}

// Rows counts the file's rows.
func (r *Reader) Rows() int64 { return r.meta.NumRows }

// Schema has the file's columns, in the types nearest to those a table holds.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Parts lists the row groups. The caller must not change it.
func (r *Reader) Parts() []Part { return r.parts }

// Sorted reports whether record keys are known to ascend strictly, by bytes.
func (r *Reader) Sorted() bool { return r.sorted }

// footerValue is the value of a footer key, or "". It shares the whole footer's memory.
func (r *Reader) footerValue(key string) string {
	for _, pair := range r.meta.KeyValueMetadata {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}

func (r *Reader) ownFooter(key string) string {
	if !strings.HasPrefix(r.meta.CreatedBy, createdByPrefix) {
		return ""
	}
	return r.footerValue(key)
}

// KeyRange gives bounds on the record keys, in the order of bytes.
func (r *Reader) KeyRange() (least, greatest string, ok bool) {
	return r.least, r.greatest, r.greatest != ""
}

// KeyFilter is a file's key range and Bloom filter. The zero value holds every key.
type KeyFilter struct {
	least, greatest string
	bloom           bloomFilter
}

// KeyFilter reads the Bloom filter, unless it has done so before.
func (r *Reader) KeyFilter() (_ *KeyFilter, err error) {
	r.filtering.Lock()
	defer r.filtering.Unlock()
	if r.filter != nil {
		return r.filter, nil
	}
	text := r.footerValue(bloomKey)
	if r.unread != (gap{}) {
		if text, err = r.unread.readFilter(r.file, r.at.offset); err != nil {
			return nil, err
		}
	}
	r.filter = &KeyFilter{r.least, r.greatest, parseBloom(text, r.footerValue(bloomTypeKey))}
	return r.filter, nil
}

// MayHold is false only if the file has no row with that record key.
func (f *KeyFilter) MayHold(key string) bool {
	return (f.greatest == "" || f.least <= key && key <= f.greatest) && f.bloom.mayHold(key)
}

// Attachment reads a blob that was given to Writer.Close, or gives nil.
func (r *Reader) Attachment(name string) ([]byte, error) {
	place := r.ownFooter(attachmentPrefix + name)
	if place == "" {
		return nil, nil
	}
	var at span
	var sum uint32
	if _, err := fmt.Sscan(place, &at.offset, &at.size, &sum); err != nil || !at.within(r.file) {
		return nil, corrupt("the attachment %s is outside the file", name)
	}
	content := make([]byte, at.size)
	if err := readAt(r.file, content, at.offset); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(content) != sum {
		return nil, corrupt("the attachment %s does not match its checksum", name)
	}
	return content, nil
}

// MemoryBytes estimates what the Reader holds once its page indexes are loaded.
func (r *Reader) MemoryBytes() int64 {
	const perLeaf, perChunk, indexGrowth = 1024, int64(unsafe.Sizeof(format.ColumnChunk{})) + 128, 3
	size := r.at.size + perLeaf*int64(len(r.leaves))
	for part := range r.parts {
		for _, leaf := range r.leaves {
			chunk := r.chunk(part, leaf)
			size += perChunk + indexGrowth*(int64(chunk.OffsetIndexLength)+int64(chunk.ColumnIndexLength))
		}
	}
	return size
}
