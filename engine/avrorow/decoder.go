package avrorow

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"hudifs/engine/fault"
	"hudifs/engine/schema"
)

// Decoder collects rows into columns. After an error it must not be used.
type Decoder struct {
	schema  *arrow.Schema
	columns []sink
	rows    int
	// bytes counts the input since the last batch, to keep within Arrow's 32-bit offsets.
	bytes int
	// places is where AppendPacked stands in each row.
	places []int32
}

// NewDecoder makes a decoder for rows written with the record type.
func NewDecoder(record *schema.Node) *Decoder {
	return &Decoder{
		schema:  arrow.NewSchema(record.Type.(*arrow.StructType).Fields(), nil),
		columns: fieldSinks(record.Fields),
	}
}

// Append adds a whole row.
func (d *Decoder) Append(record []byte) error {
	rest, err := d.AppendFields(0, len(d.columns), record)
	if err == nil && len(rest) > 0 {
		return errDamaged
	}
	return err
}

// AppendAll adds whole rows. It sizes the columns by the first few, which saves
// growing them step by step.
func (d *Decoder) AppendAll(records [][]byte) error {
	const sample = 32
	total := 0
	for _, record := range records {
		total += len(record)
	}
	for i, record := range records {
		if i == sample {
			for c := range d.columns {
				d.columns[c].reserve(min(float64(len(records))/float64(d.rows), float64(total)/float64(d.bytes+1)))
			}
		}
		if err := d.Append(record); err != nil {
			return err
		}
	}
	return nil
}

// AppendFields adds the fields from up to to of one row from the start of data.
// Every field must have been given for every row before Batch.
func (d *Decoder) AppendFields(from, to int, data []byte) (rest []byte, err error) {
	next := readRow(d.columns[from:to], data, 0)
	if next == bad {
		return nil, errDamaged
	}
	if from == 0 && (to > 0 || len(d.columns) == 0) {
		d.rows++
	}
	return data[next:], d.count(next)
}

func (d *Decoder) count(bytes int) error {
	if d.bytes += bytes; d.bytes > math.MaxInt32 {
		return fault.New(fault.ErrLimit, "a batch of rows is larger than 2 GiB")
	}
	return nil
}

// Rows is the number of rows since the last batch.
func (d *Decoder) Rows() int { return d.rows }

// Batch takes the rows so far. The caller may keep it.
func (d *Decoder) Batch() arrow.RecordBatch { return d.batch(false) }

// BorrowBatch is Batch without allocating for the next one: the result is valid
// only until the decoder is used again.
func (d *Decoder) BorrowBatch() arrow.RecordBatch { return d.batch(true) }

func (d *Decoder) batch(reuse bool) arrow.RecordBatch {
	columns := make([]arrow.Array, len(d.columns))
	for i := range d.columns {
		columns[i] = array.MakeFromData(d.columns[i].take(reuse))
	}
	rows := d.rows
	d.rows, d.bytes = 0, 0
	return array.NewRecordBatch(d.schema, columns, int64(rows))
}

func readRow(columns []sink, data []byte, at int) int {
	for i := range columns {
		s := &columns[i]
		if s.union {
			if at >= len(data) {
				return bad
			}
			tag := data[at]
			if at++; tag != s.valueTag {
				if tag != s.nullTag {
					return bad
				}
				s.appendNull()
				continue
			}
		}
		switch s.op {
		case opBytes:
			var start int
			if at < len(data) && data[at]&0x81 == 0 {
				start, at = at+1, at+1+int(data[at]>>1)
			} else {
				start, at = readSpan(data, at)
			}
			if uint(at) > uint(len(data)) {
				return bad
			}
			s.bytes = append(s.bytes, data[start:at]...)
			s.ints = append(s.ints, int32(len(s.bytes)))
		case opLong:
			var n int64
			n, at = readLong(data, at)
			s.longs = append(s.longs, n)
		case opInt:
			var n int64
			if n, at = readLong(data, at); n != int64(int32(n)) {
				return bad
			}
			s.ints = append(s.ints, int32(n))
		case opDouble:
			if at += 8; at > len(data) {
				return bad
			}
			s.longs = append(s.longs, int64(binary.LittleEndian.Uint64(data[at-8:])))
		default:
			at = s.readRare(data, at)
		}
		if at == bad {
			return bad
		}
	}
	return at
}

func (s *sink) readRare(data []byte, at int) int {
	switch s.op {
	case opRecord:
		s.records++
		return readRow(s.children, data, at)
	case opArray, opMap:
		return s.readItems(data, at)
	case opMillis:
		n, next := readLong(data, at)
		s.longs = append(s.longs, n*1000)
		return next
	case opEnum:
		n, next := readLong(data, at)
		if uint64(n) >= uint64(len(s.node.Symbols)) {
			return bad
		}
		s.bytes = append(s.bytes, s.node.Symbols[n]...)
		s.ints = append(s.ints, int32(len(s.bytes)))
		return next
	}
	start, end := span(s.node, data, at)
	if end == bad {
		return bad
	}
	switch content := data[start:end]; s.op {
	case opFloat:
		s.ints = append(s.ints, int32(binary.LittleEndian.Uint32(content)))
	case opBool:
		s.bytes = append(s.bytes, content[0]&1)
	case opFixed:
		s.bytes = append(s.bytes, content...)
		s.ints = append(s.ints, int32(len(s.bytes)))
	default:
		n, ok := Unscaled(content)
		if !ok {
			return bad
		}
		s.longs = append(s.longs, int64(n.LowBits()), n.HighBits())
	}
	return end
}

func (s *sink) readItems(data []byte, at int) int {
	count, at := readCount(data, at)
	for ; count > 0; count, at = readCount(data, at) {
		for range count {
			if at = readRow(s.children, data, at); at == bad {
				return bad
			}
		}
	}
	s.ints = append(s.ints, int32(s.children[0].length()))
	return at
}
