package column

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"hudifs/engine/rows"
	"hudifs/writeback/intake/grid"
	"hudifs/writeback/intake/notation"
)

// Cause is why a cell was refused.
type Cause uint8

// The causes.
const (
	accepted Cause = iota
	// Mismatch is a value that the type cannot hold.
	Mismatch
	// Respelled is a key, or a code such as 007, that the type would spell otherwise.
	Respelled
	AmbiguousNumber
	AmbiguousDate
	// ShortYear is a date that does not say its century.
	ShortYear
	// RepeatedField is an object that has one name twice.
	RepeatedField
	// NotText is bytes for a column of text that are not UTF-8. There is then no result.
	NotText
	// TooSparse is so many objects, each with so few of their struct's fields, that
	// the nulls would fill memory. There is then no result.
	TooSparse
	// NestedKey is an object or array in a key column. There is then no result.
	NestedKey
)

// Refusal is a cell that could not be converted. It is null in the result.
type Refusal struct {
	Row   int
	Value string
	// Want is the type of the column, or of the nested field that the value is in.
	Want  arrow.DataType
	Cause Cause
}

// Rules say how a column of a file is converted.
type Rules struct {
	Reading
	Role Role
	// Guessed is set while the type rests on a sample. Every cell that could
	// change the choice is then observed.
	Guessed bool
}

// Converter turns the cells of one column into arrays. It reuses their memory,
// so each array is valid until the next call.
type Converter struct {
	rules Rules
	root  node
}

// NewConverter returns a converter to a canonical type.
func NewConverter(dataType arrow.DataType, rules Rules) *Converter {
	return &Converter{rules: rules, root: newNode(dataType)}
}

// Convert returns the column's values and its first refusals. Cells that are not
// in the type's usual spelling are observed in seen.
func (c *Converter) Convert(column grid.Column, seen *Profile) (arrow.Array, []Refusal) {
	text, cells := column.Text, column.Cells
	if column.Values != nil {
		seen.noteValues(column.Values)
		if converted, ok := cast(column.Values, c.root.dataType()); ok {
			return converted, nil
		}
		if bytes, ok := column.Values.(*array.Binary); ok {
			// As cells they would be spelled in base64, and stored as that.
			for row := range bytes.Len() {
				if !utf8.Valid(bytes.Value(row)) {
					return nil, []Refusal{{Row: row, Value: grid.Excerpt(bytes.Value(row)), Want: c.root.dataType(), Cause: NotText}}
				}
			}
		}
		text, cells = cellsOf(column.Values)
	}
	if c.rules.Role&Key != 0 {
		// As text, the columns of {"id":[1,2],"v":[3,4]} would pass for one row.
		if row := slices.IndexFunc(cells, isNested); row >= 0 {
			return nil, []Refusal{{Row: row, Value: grid.Excerpt(cells[row].In(text)), Want: c.root.dataType(), Cause: NestedKey}}
		}
	}
	j := &job{Rules: c.rules, text: text}
	data := c.root.convert(j, cells, seen)
	if j.tooSparse() {
		return nil, []Refusal{{Want: c.root.dataType(), Cause: TooSparse}}
	}
	return array.MakeFromData(data), j.refusals
}

func isNested(cell grid.Cell) bool { return cell.Kind == grid.Object || cell.Kind == grid.Array }

// job is one call of Convert.
type job struct {
	Rules
	text     []byte
	refusals []Refusal
	scratch  []byte
	// slots counts the struct fields so far, given or null.
	slots int
}

func (j *job) tooSparse() bool { return j.slots > grid.MaxOmitted+len(j.text) }

func (j *job) refuse(row int, value string, want arrow.DataType, cause Cause, seen *Profile) {
	if cause == Mismatch || cause == Respelled {
		seen.traits |= refused
	}
	if len(j.refusals) < grid.MaxProblems {
		j.refusals = append(j.refusals, Refusal{Row: row, Value: value, Want: want, Cause: cause})
	}
}

// node converts the cells of a column or of a nested field.
type node interface {
	dataType() arrow.DataType
	convert(j *job, cells []grid.Cell, seen *Profile) arrow.ArrayData
}

// output is what all nodes have: a type, and a bitmap of the rows that are not null.
type output struct {
	to          arrow.DataType
	valid       []byte
	rows, nulls int
}

func (o *output) dataType() arrow.DataType { return o.to }

func (o *output) start(rows int) { o.rows, o.nulls = rows, 0 }

func (o *output) setNull(row int) {
	if o.nulls == 0 {
		o.valid = resized(o.valid, (o.rows+7)/8)
		memory.Set(o.valid, 0xFF)
	}
	o.nulls++
	bitutil.ClearBit(o.valid, row)
}

func (o *output) finish(children []arrow.ArrayData, content ...[]byte) arrow.ArrayData {
	buffers := make([]*memory.Buffer, 1+len(content))
	if o.nulls > 0 {
		buffers[0] = memory.NewBufferBytes(o.valid)
	}
	for i, bytes := range content {
		buffers[1+i] = memory.NewBufferBytes(bytes)
	}
	return array.NewData(o.to, o.rows, buffers, children, o.nulls, 0)
}

func resized[T any](slice []T, n int) []T { return slices.Grow(slice[:0], n)[:n] }

// textNode takes any cell as it is spelled.
type textNode struct {
	output
	offsets []int32
	bytes   []byte
}

func (n *textNode) convert(j *job, cells []grid.Cell, seen *Profile) arrow.ArrayData {
	n.start(len(cells))
	offsets, size := resized(n.offsets, len(cells)+1), int32(0)
	offsets[0] = 0
	for row, cell := range cells {
		if cell.Kind <= grid.Null {
			n.setNull(row)
		} else {
			size += int32(cell.End - cell.Start)
		}
		offsets[row+1] = size
	}
	text, bytes := j.text, resized(n.bytes, int(size)+rows.Slack)
	for row, cell := range cells {
		at, start := offsets[row], int(cell.Start)
		rows.AppendStart(bytes[at:at], text[start:], int(offsets[row+1]-at))
	}
	if n.offsets, n.bytes = offsets, bytes; j.Guessed {
		seen.Observe(text, cells, true)
	}
	return n.finish(nil, arrow.GetBytes(offsets), bytes[:size])
}

// readRare converts a cell of a scalar column that the quick way did not take.
func readRare[T any](o *output, j *job, row int, cell grid.Cell, seen *Profile, read func(text []byte) (T, Cause)) (value T) {
	if cell.Kind <= grid.Null {
		o.setNull(row)
		return value
	}
	raw := cell.In(j.text)
	seen.observeScalar(raw, cell.Kind)
	text := notation.Trim(raw)
	if notation.IsMissing(text) || notation.IsNaN(text) && !arrow.IsFloating(o.to.ID()) {
		// As parts of a compound key, NA and NULL would be one.
		if o.setNull(row); j.Role&Key != 0 && len(text) > 0 {
			j.refuse(row, grid.Excerpt(raw), o.to, Respelled, seen)
		}
		return value
	}
	converted, cause := read(text)
	if cause == accepted && j.Role&Key != 0 && len(text) < len(raw) {
		cause = Respelled
	}
	if cause != accepted {
		o.setNull(row)
		j.refuse(row, grid.Excerpt(raw), o.to, cause, seen)
		return value
	}
	return converted
}

func causeOf(ok bool) Cause {
	if ok {
		return accepted
	}
	return Mismatch
}
