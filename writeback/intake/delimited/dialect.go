package delimited

import (
	"bytes"

	"hudifs/writeback/intake/textfile"
)

// dialect is how a file marks its fields.
type dialect struct {
	separator byte
	// quotes follow RFC 4180. A quote inside a bare field is text.
	quotes bool
	// escapes are those of the TSV view.
	escapes bool
	// padded files have spaces after each separator.
	padded bool
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// cut returns the length of the whole rows at the start of text. It visits only
// the quotes, since it runs on one core for the whole file.
func (d dialect) cut(text []byte) int {
	if !d.quotes {
		return textfile.CutLines(text)
	}
	text = bytes.TrimSuffix(text, []byte("\r"))
	rows := 0
	for from, at := 0, 0; ; {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			return max(rows, endOfLines(text, from, len(text)))
		}
		if at += quote + 1; !d.startsField(text[:at-1]) {
			continue
		}
		rows = max(rows, endOfLines(text, from, at))
		end, _ := closingQuote(text, at)
		if end < 0 {
			return rows
		}
		from, at = end+1, end+1
	}
}

// endOfLines is the position after the last line end in text[from:to], or 0.
func endOfLines(text []byte, from, to int) int {
	for ; to > from; to-- {
		if isLineEnd(text[to-1]) {
			return to
		}
	}
	return 0
}

func (d dialect) startsField(before []byte) bool {
	n := len(before)
	for d.padded && n > 0 && before[n-1] == ' ' {
		n--
	}
	return n == 0 || before[n-1] == d.separator || isLineEnd(before[n-1])
}

// closingQuote finds the quote that ends a field whose text starts at from, or
// returns -1.
func closingQuote(text []byte, from int) (end int, doubled bool) {
	for {
		next := bytes.IndexByte(text[from:], '"')
		if next < 0 {
			return -1, doubled
		}
		if end = from + next; end+1 == len(text) || text[end+1] != '"' {
			return end, doubled
		}
		from, doubled = end+2, true
	}
}
