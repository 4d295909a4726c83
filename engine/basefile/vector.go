package basefile

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"hudifs/engine/rows"

	"github.com/apache/arrow-go/v18/arrow"
)

// resize gives a slice of length n with any content, in s's memory if it fits.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}

// extend lengthens *s by n and returns the new part, which has any content.
func extend[T any](s *[]T, n int) []T {
	old := len(*s)
	*s = slices.Grow(*s, n)[:old+n]
	return (*s)[old:]
}

func fill[T any](s []T, value T) {
	if len(s) > 0 {
		s[0] = value
	}
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// as views bytes as numbers. Like Arrow, it assumes a little-endian machine.
func as[T any](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(T))))
}

func bufferBytes(data arrow.ArrayData, i int) []byte {
	if buffers := data.Buffers(); i < len(buffers) && buffers[i] != nil {
		return buffers[i].Bytes()
	}
	return nil
}

// vector holds values of one physical type, without nulls. A boolean takes a byte.
type vector struct {
	// width is 0 if values vary in size. Then there are offsets, which start with 0
	// except in a slice.
	width   int
	data    []byte
	offsets []int32
}

func (v *vector) reset(width int) {
	v.width, v.data, v.offsets = width, v.data[:0], append(v.offsets[:0], 0)
}

func (v *vector) len() int {
	if v.width == 0 {
		return len(v.offsets) - 1
	}
	return len(v.data) / v.width
}

func (v *vector) memory() int { return len(v.data) + 4*(len(v.offsets)-1) }

// slice shares some of the values, for reading.
func (v *vector) slice(from, to int) *vector {
	if v.width > 0 {
		return &vector{width: v.width, data: v.data[from*v.width : to*v.width]}
	}
	return &vector{data: v.data[:v.offsets[to]], offsets: v.offsets[from : to+1]}
}

// content is the values end to end.
func (v *vector) content() []byte {
	if v.width > 0 {
		return v.data
	}
	return v.data[v.offsets[0]:]
}

// padded is the data with rows.Slack after it.
func (v *vector) padded() []byte {
	v.data = slices.Grow(v.data, rows.Slack)
	return v.data[:len(v.data)+rows.Slack]
}

func (v *vector) at(i int) []byte {
	if v.width == 0 {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[i*v.width : (i+1)*v.width]
}

func (v *vector) add(value []byte) {
	if v.data = append(v.data, value...); v.width == 0 {
		v.offsets = append(v.offsets, int32(len(v.data)))
	}
}

func (v *vector) addRange(source *vector, from, to int) {
	if v.width > 0 {
		v.data = append(v.data, source.data[from*v.width:to*v.width]...)
		return
	}
	shift := int32(len(v.data)) - source.offsets[from]
	v.data = append(v.data, source.data[source.offsets[from]:source.offsets[to]]...)
	ends := source.offsets[from+1 : to+1]
	offsets := extend(&v.offsets, len(ends))[:len(ends)]
	for i, end := range ends {
		offsets[i] = end + shift
	}
}

// gather adds the values of a dictionary that indices name.
func (v *vector) gather(dictionary *vector, indices []int32) error {
	size := len(indices) * v.width
	var ends []int32
	start := len(v.data)
	if v.width == 0 {
		ends = extend(&v.offsets, len(indices))
		for i, index := range indices {
			size += int(dictionary.offsets[index+1] - dictionary.offsets[index])
			ends[i] = int32(start + size)
		}
	}
	if start+size > maxRunBytes {
		return errLargeRun
	}
	out := extend(&v.data, size)
	switch {
	case v.width == 4:
		gatherNumbers(as[uint32](out), as[uint32](dictionary.data), indices)
	case v.width == 8:
		gatherNumbers(as[uint64](out), as[uint64](dictionary.data), indices)
	case dictionary.len() == 1 && size > 0:
		for done := copy(out, dictionary.at(int(slices.Max(indices)))); done < size; done *= 2 {
			copy(out[done:], out[:done])
		}
	default:
		data := dictionary.padded()
		for _, index := range indices {
			from, to := int(index)*v.width, int(index+1)*v.width
			if v.width == 0 {
				from, to = int(dictionary.offsets[index]), int(dictionary.offsets[index+1])
			} else if to > len(dictionary.data) {
				return errShortPage
			}
			rows.AppendStart(out[:0], data[from:], to-from)
			out = out[to-from:]
		}
	}
	return nil
}

func gatherNumbers[T any](out, dictionary []T, indices []int32) {
	for i, index := range indices {
		out[i] = dictionary[index]
	}
}

// addPlain decodes n PLAIN byte arrays and returns what follows them.
func (v *vector) addPlain(plain []byte, n int) ([]byte, error) {
	data, ends := v.data, extend(&v.offsets, n)
	for i := range ends {
		if len(plain) < 4 {
			return nil, errShortPage
		}
		end := 4 + int(binary.LittleEndian.Uint32(plain))
		if end > len(plain) {
			return nil, errShortPage
		}
		data = rows.AppendStart(data, plain[4:], end-4)
		ends[i], plain = int32(len(data)), plain[end:]
	}
	v.data = data
	return plain, nil
}

func skipPlain(plain []byte, n int) []byte {
	for range n {
		plain = plain[4+int(binary.LittleEndian.Uint32(plain)):]
	}
	return plain
}

// appendPlain encodes the values as PLAIN.
func (v *vector) appendPlain(dst []byte) []byte {
	if v.width > 0 {
		return append(dst, v.data...)
	}
	dst = slices.Grow(dst, len(v.content())+4*v.len()+rows.Slack)
	out, at, data, start := dst[:cap(dst)], len(dst), v.data, v.offsets[0]
	for _, end := range v.offsets[1:] {
		size, room := int(end-start), (*[4 + rows.Slack]byte)(out[at:])
		if binary.LittleEndian.PutUint32(room[:], uint32(size)); size <= rows.Slack && int(start)+rows.Slack <= len(data) {
			rows.Move(unsafe.Pointer(&room[4]), unsafe.Pointer(&data[start]))
		} else {
			copy(out[at+4:], data[start:end])
		}
		at, start = at+4+size, end
	}
	return out[:at]
}
