package rowtext

import (
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"hudifs/engine/rows"
	"hudifs/engine/values"
)

// stepRows is how many lines are built side by side, a column at a time.
const stepRows = 32

var unfinishedLines = sync.Pool{New: func() any { return new([stepRows][]byte) }}

// Lines renders the rows of one batch, for one goroutine.
type Lines struct {
	fields    []field
	null, end string
}

type field struct {
	lead  []byte
	value values.Appender
	// valid is nil if the batch has no null in this column. Its bits start at first.
	valid []byte
	first int

	// quick is nil unless the column has a loop of its own. That is given the lead if it
	// is short, and else an empty one.
	quick values.Speller
	short values.Lead
}

func (f *field) isNull(row int) bool {
	return f.valid != nil && bitutil.BitIsNotSet(f.valid, f.first+row)
}

// Bind prepares to render a batch's columns, which takes one pass over its text.
func (e *Encoder) Bind(columns []arrow.Array) *Lines {
	lines := &Lines{fields: make([]field, len(columns)), null: dialects[e.dialect].null, end: dialects[e.dialect].end}
	for i, column := range columns {
		f := &lines.fields[i]
		if f.lead = e.leads[i]; column.NullN() > 0 {
			f.valid, f.first = column.NullBitmapBytes(), column.Data().Offset()
		}
		if len(f.lead) <= len(f.short.Text) {
			f.short.Size = copy(f.short.Text[:], f.lead)
		}
		if text, ok := column.(*array.String); ok && len(text.ValueBytes()) > 0 && verbatim(e.dialect, text.ValueBytes()) {
			f.quick = newVerbatimText(e.dialect, text).spell
		} else if f.quick = values.Numbers(column); f.quick == nil {
			f.value = spell(e.dialect, column)
		}
	}
	return lines
}

// verbatimText is a column of strings that need no escaping.
type verbatimText struct {
	text    []byte
	offsets []int32
	// quotes is how many stand on each side of a string.
	quotes int
	empty  []byte
}

func newVerbatimText(d Dialect, column *array.String) *verbatimText {
	v := &verbatimText{text: column.Data().Buffers()[2].Bytes(), offsets: column.ValueOffsets(), empty: dialects[d].escape(nil, "")}
	if d == JSONL {
		v.quotes = 1
	}
	return v
}

func (v *verbatimText) spell(lines [][]byte, lead *values.Lead, first int) {
	text, start, opening := v.text, int(v.offsets[first]), (lead.Size+v.quotes)&31
	for i, end := range v.offsets[first+1:][:len(lines)] {
		line, size := &lines[i], int(end)-start
		room := lead.Open(line)
		room[lead.Size&31] = '"'
		switch {
		case uint(size-1) < rows.Slack && start+rows.Slack <= len(text):
			rows.Move(unsafe.Pointer(&room[opening]), unsafe.Pointer(&text[start]))
			room[opening+size] = '"'
			*line = (*line)[:len(*line)+opening+size+v.quotes]
		case size == 0:
			*line = append((*line)[:len(*line)+lead.Size], v.empty...)
		default:
			*line = append(append((*line)[:len(*line)+opening], text[start:end]...), `"`[:v.quotes]...)
		}
		start = int(end)
	}
}

// Append appends the lines of the rows from up to, but not including, to.
func (l *Lines) Append(dst []byte, from, to int) []byte {
	unfinished := unfinishedLines.Get().(*[stepRows][]byte)
	defer unfinishedLines.Put(unfinished)
	for ; from < to; from += stepRows {
		lines := unfinished[:min(to-from, stepRows)]
		for i := range l.fields {
			l.fields[i].appendTo(lines, from, l.null)
		}
		for i, line := range lines {
			const longestKept = 1 << 20
			if dst, lines[i] = append(append(dst, line...), l.end...), line[:0]; cap(line) > longestKept {
				lines[i] = nil
			}
		}
	}
	return dst
}

func (f *field) appendTo(lines [][]byte, first int, null string) {
	if f.quick == nil || f.short.Size < len(f.lead) {
		for i := range lines {
			lines[i] = rows.AppendStart(lines[i], f.lead[:cap(f.lead)], len(f.lead))
		}
	}
	switch {
	case f.quick == nil:
		for i := range lines {
			if f.isNull(first + i) {
				lines[i] = append(lines[i], null...)
			} else {
				lines[i] = f.value(lines[i], first+i)
			}
		}
	case f.valid == nil:
		f.quick(lines, &f.short, first)
	default:
		// It is quicker to take back what stands under a null than to look before each value.
		var starts [stepRows]int
		for i := range lines {
			starts[i] = len(lines[i]) + f.short.Size
		}
		f.quick(lines, &f.short, first)
		for i := range lines {
			if f.isNull(first + i) {
				lines[i] = append(lines[i][:starts[i]], null...)
			}
		}
	}
}
