package avrorow

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"hudifs/engine/fault"
	"hudifs/engine/rows"
	"hudifs/engine/schema"
)

// Encoder writes the rows of some columns. It is safe for concurrent use.
type Encoder struct {
	columns []source
	// risky are the columns that may hold a value their Avro type forbids.
	risky []*source
}

// source is an array laid out for reading without interface calls.
type source struct {
	layout
	// validity is nil if no value is null. Row 0 is at bit offset of it, and of
	// bytes in a boolean column.
	validity []byte
	offset   int
	bytes    []byte
	// ints holds 32-bit values or the offsets of strings, lists and maps.
	ints     []int32
	longs    []int64
	decimals []decimal128.Num
	// children are a record's fields, an array's item, or a map's key and value.
	children []source
	name     string
	risky    bool
}

var mapKey = &schema.Node{Kind: schema.String, Type: arrow.BinaryTypes.String}

// NewEncoder binds the fields of a record to columns of their canonical types.
func NewEncoder(record *schema.Node, columns []arrow.Array) (*Encoder, error) {
	if len(columns) != len(record.Fields) {
		return nil, fmt.Errorf("cannot encode %d columns as %d fields", len(columns), len(record.Fields))
	}
	e := &Encoder{columns: make([]source, len(columns))}
	for i, field := range record.Fields {
		if err := e.columns[i].bind(field.Name, field.Node, columns[i]); err != nil {
			return nil, err
		}
		if e.columns[i].risky {
			e.risky = append(e.risky, &e.columns[i])
		}
	}
	return e, nil
}

func (s *source) bind(name string, node *schema.Node, column arrow.Array) error {
	if column.DataType().ID() != node.Type.ID() {
		return fmt.Errorf("column %s: cannot encode %s as %s", schema.DecodeName(name), column.DataType(), node.Type)
	}
	data := column.Data()
	*s = source{layout: layoutOf(node), name: name, offset: data.Offset()}
	if column.Len() == 0 {
		return nil
	}
	if column.NullN() > 0 {
		s.validity = column.NullBitmapBytes()
	}
	s.risky = s.validity != nil && !s.nullable() || s.op == opFixed || s.op == opEnum || s.op == opMillis
	switch s.op {
	case opLong, opDouble, opMillis:
		s.longs = arrow.GetValues[int64](data, 1)
	case opInt, opFloat:
		s.ints = arrow.GetValues[int32](data, 1)
	case opBool:
		s.bytes = data.Buffers()[1].Bytes()
	case opDecimal:
		s.decimals = column.(*array.Decimal128).Values()
	case opBytes, opFixed, opEnum:
		s.ints = arrow.GetOffsets[int32](data, 1)
		if content := data.Buffers()[2]; content != nil {
			s.bytes = content.Bytes()
		}
	default:
		return s.bindChildren(column)
	}
	return nil
}

func (s *source) bindChildren(column arrow.Array) error {
	fields := s.node.Fields
	var arrays []arrow.Array
	switch a := column.(type) {
	case *array.Map:
		fields = []schema.Field{{Name: "key", Node: mapKey}, {Name: "value", Node: s.node.Elem}}
		arrays, s.ints = []arrow.Array{a.Keys(), a.Items()}, arrow.GetOffsets[int32](a.Data(), 1)
	case *array.List:
		fields = []schema.Field{{Name: "element", Node: s.node.Elem}}
		arrays, s.ints = []arrow.Array{a.ListValues()}, arrow.GetOffsets[int32](a.Data(), 1)
	case *array.Struct:
		for i := range a.NumField() {
			arrays = append(arrays, a.Field(i))
		}
	}
	if len(arrays) != len(fields) {
		return fmt.Errorf("column %s: cannot encode %s as %s", schema.DecodeName(s.name), column.DataType(), s.node.Type)
	}
	s.children = make([]source, len(fields))
	for i, field := range fields {
		if err := s.children[i].bind(s.name+"."+field.Name, field.Node, arrays[i]); err != nil {
			return err
		}
		s.risky = s.risky || s.children[i].risky
	}
	return nil
}

func (s *source) isNull(row int) bool {
	return s.validity != nil && bitutil.BitIsNotSet(s.validity, s.offset+row)
}

func (s *source) content(row int) []byte { return s.bytes[s.ints[row]:s.ints[row+1]] }

func (s *source) symbol(row int) int {
	text := s.content(row)
	return slices.IndexFunc(s.node.Symbols, func(symbol string) bool { return symbol == string(text) })
}

// Append appends a row. If NeedsCheck, the row must have passed Check.
func (e *Encoder) Append(dst []byte, row int) []byte { return appendRow(dst, e.columns, row) }

func appendRow(dst []byte, columns []source, row int) []byte {
	for i := range columns {
		s := &columns[i]
		if s.union {
			if s.isNull(row) {
				dst = append(dst, s.nullTag)
				continue
			}
			dst = append(dst, s.valueTag)
		}
		switch s.op {
		case opBytes:
			start, size := s.ints[row], s.ints[row+1]-s.ints[row]
			dst = rows.AppendStart(appendLong(dst, int64(size)), s.bytes[start:], int(size))
		case opLong:
			dst = appendLong(dst, s.longs[row])
		case opInt:
			dst = appendLong(dst, int64(s.ints[row]))
		case opDouble:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(s.longs[row]))
		case opFloat:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(s.ints[row]))
		case opBool:
			bit := uint(s.offset + row)
			dst = append(dst, s.bytes[bit/8]>>(bit%8)&1)
		default:
			dst = s.appendRare(dst, row)
		}
	}
	return dst
}

func (s *source) appendRare(dst []byte, row int) []byte {
	switch s.op {
	case opMillis:
		return appendLong(dst, s.longs[row]/1000)
	case opDecimal:
		return appendUnscaled(dst, s.decimals[row], s.node.Size)
	case opFixed:
		return append(dst, s.content(row)...)
	case opEnum:
		return appendLong(dst, int64(s.symbol(row)))
	case opRecord:
		return appendRow(dst, s.children, row)
	}
	first, end := int(s.ints[row]), int(s.ints[row+1])
	if end > first {
		dst = appendLong(dst, int64(end-first))
	}
	for item := first; item < end; item++ {
		dst = appendRow(dst, s.children, item)
	}
	return append(dst, 0)
}

// NeedsCheck is false if Check would pass every row.
func (e *Encoder) NeedsCheck() bool { return len(e.risky) > 0 }

// Check refuses a row that the Avro type cannot hold: a null in a required field
// at any depth, a fixed of another size, an unknown enum symbol or too fine a time.
func (e *Encoder) Check(row int) error {
	for _, s := range e.risky {
		if err := s.check(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) check(row int) error {
	switch {
	case !s.risky || s.isNull(row) && s.nullable():
		return nil
	case s.isNull(row):
		return s.refuse("needs a value")
	case s.op == opFixed && len(s.content(row)) != s.node.Size:
		return s.refuse("needs %d bytes, not %d", s.node.Size, len(s.content(row)))
	case s.op == opEnum && s.symbol(row) < 0:
		return s.refuse("must be one of %q, not %.80q", s.node.Symbols, s.content(row))
	case s.op == opMillis && s.longs[row]%1000 != 0:
		return s.refuse("holds times in whole milliseconds")
	}
	first, end := row, row+1
	if s.op == opArray || s.op == opMap {
		first, end = int(s.ints[row]), int(s.ints[row+1])
	}
	for i := range s.children {
		for item := first; item < end; item++ {
			if err := s.children[i].check(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *source) refuse(format string, args ...any) error {
	return fault.New(fault.ErrBadInput, "column %s %s", schema.DecodeName(s.name), fmt.Sprintf(format, args...))
}
