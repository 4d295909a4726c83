package basefile

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// Close finishes the file and returns its size. Attachments are blobs that other
// readers ignore and Reader.Attachment gives back.
func (w *Writer) Close(attachments map[string][]byte) (size int64, err error) {
	if w.rows > 0 {
		w.noteLastKey(w.keys.last)
		if err := w.endPart(); err != nil {
			return 0, err
		}
	}
	// The output keeps its first error for Flush.
	for _, name := range slices.Sorted(maps.Keys(attachments)) {
		content := attachments[name]
		w.note(attachmentPrefix+name, fmt.Sprint(w.written, len(content), crc32.ChecksumIEEE(content)))
		_ = w.put(content)
	}
	w.putIndexes()
	w.noteHudiKeys()
	footer, err := appendFooter(make([]byte, 0, w.footerSize()), &w.meta)
	if err != nil {
		return 0, err
	}
	_ = w.put(footer)
	err = w.out.Flush()
	w.recycle()
	return w.written, err
}

// putIndexes keeps each column's together, so that one read gets them all.
func (w *Writer) putIndexes() {
	for leaf := range w.chunks {
		for part := range w.meta.RowGroups {
			chunk, index := &w.meta.RowGroups[part].Columns[leaf], w.indexes[part*len(w.chunks)+leaf]
			if index.bounds != nil {
				chunk.ColumnIndexOffset, chunk.ColumnIndexLength = w.putSealed(index.bounds)
			}
			chunk.OffsetIndexOffset, chunk.OffsetIndexLength = w.putSealed(index.offsets)
		}
	}
}

func (w *Writer) putSealed(index []byte) (offset int64, length int32) {
	_, _ = w.put(sealOf(index)), w.put(index)
	return w.written - int64(len(index)), int32(len(index))
}

func (w *Writer) note(key, value string) {
	w.meta.KeyValueMetadata = append(w.meta.KeyValueMetadata, format.KeyValue{Key: key, Value: value})
}

func (w *Writer) noteHudiKeys() {
	if w.options.AvroSchema != "" {
		w.note(avroSchemaKey, w.options.AvroSchema)
		w.note(writerModelKey, "avro")
	}
	if w.key < 0 || w.keys.hasNulls {
		return
	}
	if w.meta.NumRows > 0 {
		w.note(minKeyKey, w.keys.least)
		w.note(maxKeyKey, w.keys.greatest)
	}
	if w.keys.sorted() {
		w.note(lastKeysKey, ","+string(w.lastKeys))
	}
	filter := w.keys.bloom.encode()
	w.note(bloomTypeKey, simpleBloom)
	if w.note(bloomKey, filter); len(filter) > tailGuess {
		w.note(gapKey, blankGap)
	}
}

func (w *Writer) recycle() {
	w.out.Reset(nil)
	outputs.Put(w.out)
	scratches.Put(w.scratch)
	*w = Writer{written: w.written, meta: format.FileMetaData{RowGroups: w.meta.RowGroups}}
}
