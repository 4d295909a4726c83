package basefile

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"hudifs/engine/fault"
	"hudifs/engine/rows"
	"hudifs/engine/schema"
)

// shredder turns one array of a batch into levels and values for its leaves.
type shredder struct {
	*node
	kind    arrow.Type
	members []shredder
	writers []*chunkWriter

	offset int
	// valid is nil if there are no nulls.
	valid []byte
	// source has a leaf's values, or a list's offsets.
	source vector
}

func newShredder(n *node, writers []*chunkWriter) shredder {
	s := shredder{node: n, kind: n.field.Type.ID(), writers: writers[n.firstLeaf:n.endLeaf]}
	for _, child := range n.children {
		s.members = append(s.members, newShredder(child, writers))
	}
	return s
}

func (s *shredder) bind(data arrow.ArrayData) {
	s.offset, s.valid = data.Offset(), nil
	if data.NullN() != 0 {
		s.valid = bufferBytes(data, 0)
	}
	if s.element != nil && s.width > 0 {
		s.source = vector{width: s.width, data: bufferBytes(data, 1)}
	} else {
		s.source = vector{offsets: as[int32](bufferBytes(data, 1)), data: bufferBytes(data, 2)}
	}
	for i := range s.members {
		s.members[i].bind(data.Children()[i])
	}
}

func (s *shredder) isNull(at int) bool {
	return s.kind == arrow.NULL || s.valid != nil && bitutil.BitIsNotSet(s.valid, at)
}

// size estimates the bytes of a range before encoding.
func (s *shredder) size(from, to int) int {
	from, to = from+s.offset, to+s.offset
	size := (to - from) * s.width
	if s.width == 0 && s.kind != arrow.STRUCT && from < to {
		size, from, to = 4*(to-from), int(s.source.offsets[from]), int(s.source.offsets[to])
		if s.element != nil {
			return size + to - from
		}
	}
	for i := range s.members {
		size += s.members[i].size(from, to)
	}
	return size
}

// pageEnd cuts a page off a range of rows, and leaves no remnant too short for another.
func pageEnd(from, to, rows int) int {
	if to-from >= rows*3/2 {
		return from + rows
	}
	return to
}

// add takes rows of a top-level column. Values that lie in the batch as they will in
// the file go to their page without a copy.
func (s *shredder) add(from, to int) error {
	first := s.writers[0]
	asStored := s.element != nil && s.valid == nil && s.kind != arrow.BOOL && s.kind != arrow.DECIMAL128 && s.kind != arrow.NULL
	var end int
	for ; from < to; from = end {
		if end = pageEnd(from, to, first.pageRows()); asStored && first.rows == 0 && end-from >= first.pageRows()/2 {
			s.addLevels(end-from, s.def, 0)
			first.rows = end - from
			if err := first.putPage(s.source.slice(s.offset+from, s.offset+end)); err != nil {
				return err
			}
			continue
		}
		if err := s.shred(from, end, 0); err != nil {
			return s.blame(err)
		}
		for _, chunk := range s.writers {
			if err := chunk.added(end - from); err != nil {
				return err
			}
		}
	}
	return nil
}

// shred adds a range of slots. The first has the repetition level rep, and each
// of the others is the next in its list, or the next row.
func (s *shredder) shred(from, to int, rep int32) error {
	from, to = from+s.offset, to+s.offset
	if s.element != nil && s.valid != nil && s.field.Nullable {
		s.shredSparse(from, to, rep)
		return nil
	}
	for ; from < to; rep = s.rep {
		null, end := s.isNull(from), to
		if s.valid != nil {
			for end = from + 1; end < to && s.isNull(end) == null; {
				end++
			}
		}
		var err error
		switch {
		case null && !s.field.Nullable:
			err = fault.New(fault.ErrBadInput, "%s cannot be null", schema.DecodeName(s.field.Name))
		case null:
			s.addLevels(end-from, s.def-1, rep)
		case s.element != nil:
			s.addLevels(end-from, s.def, rep)
			s.addValues(from, end)
		case s.kind == arrow.STRUCT:
			for i := 0; i < len(s.members) && err == nil; i++ {
				err = s.members[i].shred(from, end, rep)
			}
		default:
			err = s.shredLists(from, end, rep)
		}
		if err != nil {
			return err
		}
		from = end
	}
	return nil
}

// shredSparse adds a leaf's values and then squeezes the nulls out, which takes no
// branch on where they are.
func (s *shredder) shredSparse(from, to int, rep int32) {
	w := s.writers[0]
	s.addLevels(to-from, s.def, rep)
	defs, first := w.defs[len(w.defs)-(to-from):], w.pending.len()
	rows.UnpackBits(defs, s.valid, from)
	s.addValues(from, to)
	w.pending.squeeze(first, defs)
	for i := range defs {
		defs[i] += uint8(s.def - 1)
	}
}

func (s *shredder) shredLists(from, to int, rep int32) error {
	for ; from < to; from, rep = from+1, s.rep {
		first, end := int(s.source.offsets[from]), int(s.source.offsets[from+1])
		if first == end {
			s.addLevels(1, s.def, rep)
		} else if err := s.members[0].shred(first, end, rep); err != nil {
			return err
		}
	}
	return nil
}

func (s *shredder) addLevels(count int, def, firstRep int32) {
	for _, w := range s.writers {
		fill(extend(&w.defs, count), uint8(def))
		if w.leaf.rep > 0 {
			w.reps = append(w.reps, uint8(firstRep))
			fill(extend(&w.reps, count-1), uint8(s.rep))
		}
	}
}

func (s *shredder) addValues(from, to int) {
	pending := &s.writers[0].pending
	switch s.kind {
	case arrow.BOOL:
		rows.UnpackBits(extend(&pending.data, to-from), s.source.data, from)
	case arrow.DECIMAL128:
		pending.addDecimals(s.source.data[from*arrow.Decimal128SizeBytes : to*arrow.Decimal128SizeBytes])
	default:
		pending.addRange(&s.source, from, to)
	}
}
