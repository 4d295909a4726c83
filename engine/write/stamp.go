package write

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"hudifs/engine/avrorow"
	"hudifs/engine/rows"
	"hudifs/engine/schema"
	"hudifs/engine/values"
)

// stamper gives a run of rows their meta columns.
type stamper struct {
	columns               *schema.Schema
	commitTime, partition constant
	// prefix starts each sequence number, and next ends the next one.
	prefix    string
	next      int64
	generates bool

	// Rows are decoded many at a time, by a decoder that is borrowed only for that
	// long. So the files that a router has open share one, which stays in the cache.
	decoders             *sync.Pool
	decoder              *avrorow.Decoder
	keys, seqnos, packed textColumn
	// bytes is the size of the rows that wait for a batch.
	bytes int64
}

type textColumn struct {
	data []byte
	ends []int32
}

func (c *textColumn) end() {
	if len(c.ends) == 0 {
		c.ends = append(c.ends, 0)
	}
	c.ends = append(c.ends, int32(len(c.data)))
}

func (c *textColumn) add(text []byte) {
	c.data = append(c.data, text...)
	c.end()
}

func (c *textColumn) take() (data []byte, ends []int32) {
	data, ends = c.data, c.ends
	c.data, c.ends = c.data[:0], c.ends[:0]
	return data, ends
}

func (a *attempt) newStamper(partition string) *stamper {
	instant := string(a.txn.Instant.Requested)
	return &stamper{
		columns: a.input.Schema, commitTime: constant{text: instant}, partition: constant{text: partition},
		prefix: fmt.Sprintf("%s_%d_", instant, a.stampers.Add(1)-1), generates: a.generatesKeys(), decoders: &a.decoders,
	}
}

func (s *stamper) appendSeqno(dst []byte) []byte {
	s.next++
	return values.AppendInt(append(dst, s.prefix...), s.next-1)
}

func (s *stamper) add(key, encoded []byte) error {
	s.keys.add(key)
	s.packed.add(encoded)
	if s.bytes += int64(len(key) + len(encoded)); len(s.packed.data) < batchBytes/4 {
		return nil
	}
	return s.decode()
}

func (s *stamper) decode() error {
	if s.decoder == nil {
		s.decoder = s.decoders.Get().(*avrorow.Decoder)
	}
	if len(s.packed.ends) == 0 {
		return nil
	}
	return s.decoder.AppendPacked(s.packed.take())
}

// release ends the use of a batch.
func (s *stamper) release() {
	s.decoders.Put(s.decoder)
	s.decoder = nil
}

func (s *stamper) waiting() int { return max(len(s.keys.ends)-1, 0) }

// batch takes the rows that wait, of which there is at least one. It is valid until
// release, or until the next row is added.
func (s *stamper) batch() (arrow.RecordBatch, error) {
	if err := s.decode(); err != nil {
		return nil, err
	}
	count := s.waiting()
	for range count {
		s.seqnos.data = s.appendSeqno(s.seqnos.data)
		s.seqnos.end()
	}
	seqnos, keys := rows.Strings(s.seqnos.take()), rows.Strings(s.keys.take())
	if s.generates {
		keys = seqnos // Hudi spells both alike
	}
	// BaseFile fills in the file name.
	partition := s.partition.column(count)
	meta := []arrow.Array{s.commitTime.column(count), seqnos, keys, partition, partition}
	s.bytes = 0
	return array.NewRecordBatch(s.columns.WithMeta().Arrow(), slices.Concat(meta, s.decoder.BorrowBatch().Columns()), int64(count)), nil
}

// appendRecord appends a row as a log block holds it.
func (s *stamper) appendRecord(dst []byte, e edit, fileID string) []byte {
	var seqno [64]byte
	dst = appendText(dst, s.commitTime.text)
	dst = appendText(dst, s.appendSeqno(seqno[:0]))
	dst = appendText(appendText(appendText(dst, e.key), s.partition.text), fileID)
	return append(dst, e.values...)
}

// appendText appends a value of the Avro type ["null","string"].
func appendText[Text string | []byte](dst []byte, text Text) []byte {
	return append(binary.AppendVarint(binary.AppendVarint(dst, 1), int64(len(text))), text...)
}
