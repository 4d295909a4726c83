package avrorow

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"hudifs/engine/rows"
)

// AppendPacked adds the rows data[bounds[i]:bounds[i+1]]. It goes column by column,
// which takes a third of the time if the rows fit the processor's cache.
func (d *Decoder) AppendPacked(data []byte, bounds []int32) error {
	ends := bounds[1:]
	d.places = append(d.places[:0], bounds[:len(ends)]...)
	for c := range d.columns {
		for places := d.places; len(places) > 0; places = places[1:] {
			if places = places[d.columns[c].readUsual(data, places):]; len(places) == 0 {
				break
			}
			next := readRow(d.columns[c:c+1], data, int(places[0]))
			if next == bad {
				return errDamaged
			}
			places[0] = int32(next)
		}
	}
	if !slices.Equal(d.places, ends) {
		return errDamaged
	}
	d.rows += len(ends)
	return d.count(int(bounds[len(ends)] - bounds[0]))
}

// readUsual reads a value at each place and moves that on. It returns how many it
// read before one that needs readRow.
func (s *sink) readUsual(data []byte, places []int32) (count int) {
	if !s.union {
		return 0
	}
	switch s.op {
	case opBytes:
		return s.readShortTexts(data, places)
	case opLong, opDouble:
		s.longs = slices.Grow(s.longs, len(places))
		count = readWords(s.longs[len(s.longs):][:len(places)], data, places, s.valueTag, s.op == opDouble)
		s.longs = s.longs[:len(s.longs)+count]
	}
	return count
}

func readWords(out []int64, data []byte, places []int32, tag byte, areDoubles bool) int {
	for row, at := range places {
		if int(at)+9 > len(data) || data[at] != tag {
			return row
		}
		word := binary.LittleEndian.Uint64(data[at+1:])
		n, size := int64(word), 8
		if !areDoubles {
			if n, size = shortLong(word); size > 8 {
				return row
			}
		}
		out[row], places[row] = n, at+1+int32(size)
	}
	return len(places)
}

func (s *sink) readShortTexts(data []byte, places []int32) (count int) {
	s.ints, s.bytes = slices.Grow(s.ints, len(places)), slices.Grow(s.bytes, rows.Slack)
	ends, text, end, tag := s.ints[len(s.ints):][:len(places)], s.bytes[:cap(s.bytes)], len(s.bytes), s.valueTag
	for ; count < len(places); count++ {
		at := int(places[count])
		if at+2+rows.Slack > len(data) || end+rows.Slack > len(text) {
			break
		}
		value := (*[2 + rows.Slack]byte)(data[at:])
		size := int(value[1] >> 1)
		if value[0] != tag || value[1]&1 != 0 || size > rows.Slack {
			break
		}
		rows.Move(unsafe.Pointer(&text[end]), unsafe.Pointer(&value[2]))
		end += size
		ends[count], places[count] = int32(end), int32(at+2+size)
	}
	s.ints, s.bytes = s.ints[:len(s.ints)+count], text[:end]
	return count
}
