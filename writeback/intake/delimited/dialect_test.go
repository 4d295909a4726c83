package delimited

import (
	"slices"
	"testing"

	"hudifs/writeback/intake/textfile"
)

// FuzzCut requires that wherever a read ends, the text is cut where the splitter
// ends a row, and no more than one row early.
func FuzzCut(f *testing.F) {
	f.Add("a,\"b\r\n\"\"\"\r\n5\" disk,\"x\"y\"\r\"\"\n \"\n, \"\n\"\n", false)
	f.Add("a, \"b\n\" ,  \"\"\"\n\"\r\n \"c\n", true)
	f.Fuzz(func(t *testing.T, text string, padded bool) {
		d := dialect{separator: ',', quotes: true, padded: padded}
		s := d.split(slices.Grow([]byte(text+"\n"), textfile.Slack), 0, nil)
		ends := []int{0}
		for !s.done() {
			s.next()
			ends = append(ends, s.at)
		}
		for read := range min(len(text), 200) {
			cut := d.cut([]byte(text[:read]))
			if row := slices.Index(ends, cut); row < 0 || ends[row+1] < read {
				t.Fatalf("%q is cut at %d, but its rows end at %v", text[:read], cut, ends)
			}
		}
	})
}
