package textfile

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"hudifs/writeback/intake/grid"
)

// chunkBytes keeps a chunk and its cells in a core's cache.
const chunkBytes = 512 << 10

// Slack is the spare capacity after a chunk, for parsers that read by the word.
const Slack = 64

// Chunk is a run of whole records.
type Chunk struct {
	Text []byte
	// Line is that of the first byte, and Lines counts the line ends.
	Line, Lines int64
	// Last is set at the end of the file, where a record may be unfinished.
	Last bool

	file *File
}

// Head returns the start of the text without taking it, and whether that is all.
func (f *File) Head(size int) (text []byte, whole bool, err error) {
	f.pending, err = f.fill(f.pending, size)
	return f.pending, f.ended, err
}

// Skip takes the first n bytes of Head.
func (f *File) Skip(n int) error {
	skipped := Chunk{Text: f.pending[:n], Line: f.line, file: f}
	f.pending, f.line = f.pending[n:], f.line+CountLines(skipped.Text)
	return skipped.Check()
}

// fill reads until text has size bytes or the file ends.
func (f *File) fill(text []byte, size int) ([]byte, error) {
	for !f.ended && len(text) < size {
		// Small drops are common, and should not pay for a whole chunk.
		text = slices.Grow(text, min(size-len(text), max(3*len(text), 16<<10)))
		n, err := f.text.Read(text[len(text):min(size, cap(text))])
		if text, f.ended = text[:len(text)+n], err == io.EOF; err != nil && !f.ended {
			return text, err
		}
	}
	return text, nil
}

// Next reads a chunk into buffer. cut returns the length of the whole records
// at the start of some text. After the last chunk the error is io.EOF.
func (f *File) Next(buffer []byte, cut func(text []byte) int) (Chunk, error) {
	text := buffer[:0]
	text = append(text, f.pending...)
	for size := chunkBytes; ; size = min(2*size, grid.MaxRowBytes+2) {
		var err error
		if text, err = f.fill(text, size); err != nil {
			return Chunk{}, err
		}
		if len(text) == 0 {
			return Chunk{}, io.EOF
		}
		end := len(text)
		if !f.ended {
			end = cut(text)
		}
		if end > 0 {
			f.pending = append(f.pending[:0], text[end:]...)
			chunk := Chunk{Text: slices.Grow(text[:end], Slack), Line: f.line, Lines: CountLines(text[:end]), Last: f.ended, file: f}
			f.line += chunk.Lines
			return chunk, nil
		}
		if len(text) > grid.MaxRowBytes {
			return Chunk{}, grid.TooLong(f.line)
		}
	}
}

// CutLines is the cut of text whose every line is a record. A CR at the very end
// may be half a line end.
func CutLines(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
}

// CountLines counts line ends: LF, CRLF and CR.
func CountLines(text []byte) int64 {
	lines := bytes.Count(text, []byte("\n"))
	for {
		at := bytes.IndexByte(text, '\r')
		if at < 0 {
			return int64(lines)
		}
		if text = text[at+1:]; len(text) == 0 || text[0] != '\n' {
			lines++
		}
	}
}

// Check refuses a chunk with bytes that are not valid in the file's encoding.
func (c Chunk) Check() error {
	at := -1
	if c.file.decoded {
		at = bytes.Index(c.Text, []byte(string(utf8.RuneError)))
	}
	if at < 0 && utf8.Valid(c.Text) {
		return nil
	}
	for i := 0; at < 0; {
		r, size := utf8.DecodeRune(c.Text[i:])
		if r == utf8.RuneError && size == 1 {
			at = i
		}
		i += size
	}
	before := c.Text[:at]
	start := max(bytes.LastIndexAny(before, "\r\n")+1, at-40)
	return grid.Problem{Line: c.Line + CountLines(before), Value: string(bytes.ToValidUTF8(before[start:], nil)) + string(utf8.RuneError),
		Message: fmt.Sprintf("the text is not valid %s", c.file.source.Encoding), Remedy: c.file.source.Remedy}
}
