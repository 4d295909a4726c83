package column

import (
	"bytes"
	"cmp"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"hudifs/engine/values"
	"hudifs/writeback/intake/grid"
	"hudifs/writeback/intake/notation"
)

// trusts reports whether a number's meaning is not in doubt.
func (j *job) trusts(n values.Plain, kind grid.Kind) bool {
	return kind == grid.Number || (j.Mark == notation.Point || n.Places == 0) && (kind == grid.Loose || !j.Guessed)
}

// number returns the plain spelling of a finite number.
func (j *job) number(text []byte, kind grid.Kind) ([]byte, Cause) {
	first, second := notation.Point, notation.Comma
	if j.Mark == notation.Comma && kind != grid.Number {
		first, second = second, first
	}
	plain, style, ok := notation.Number(j.scratch[:0], text, first)
	if j.scratch = plain; !ok {
		plain, style, ok = notation.Number(j.scratch[:0], text, second)
	} else if j.Mark == 0 && kind != grid.Number {
		var scratch [48]byte
		if other, _, also := notation.Number(scratch[:0], text, second); also && !bytes.Equal(other, plain) {
			return nil, AmbiguousNumber
		}
	}
	if ok && (style&notation.Code != 0 && j.Role&Declared == 0 || style != 0 && j.Role&Key != 0) {
		return nil, Respelled
	}
	return plain, causeOf(ok)
}

func quickInteger[T int32 | int64](j *job, text []byte, kind grid.Kind) (T, bool) {
	plain, ok := values.ParsePlain(text)
	n, whole := plain.Int64()
	return T(n), ok && j.trusts(plain, kind) && whole && int64(T(n)) == n
}

func readInteger[T int32 | int64](j *job, text []byte, kind grid.Kind) (T, Cause) {
	plain, cause := j.number(text, kind)
	if cause != accepted {
		return 0, cause
	}
	n, whole := wholeNumber(plain)
	if !whole || int64(T(n)) != n {
		return 0, Mismatch
	}
	// Among whole numbers, 12E3 is sooner a code than twelve thousand.
	isCode := j.Role&Declared == 0 && bytes.ContainsAny(text, "eE") && !bytes.ContainsAny(text, ".,+")
	if (j.Role&Key != 0 || isCode) && kind != grid.Number {
		if j.scratch = values.AppendInt(j.scratch[:0], n); !bytes.Equal(j.scratch, text) {
			return 0, Respelled
		}
	}
	return T(n), accepted
}

const (
	// exactDigits bounds the digits that always survive a double, and printedDigits
	// those that programs usually print of one.
	exactDigits, printedDigits = 1e15, 1e17
	// wholeCents bounds the amounts of which a double keeps two places.
	wholeCents = exactDigits / 100
)

func quickDouble(j *job, text []byte, kind grid.Kind) (float64, bool) {
	plain, ok := values.ParsePlain(text)
	if !ok || !j.trusts(plain, kind) || j.Guessed && plain.Places > 1 && text[len(text)-1] == '0' {
		return 0, false
	}
	if plain.Digits < exactDigits {
		return plain.ShortFloat64(), true
	}
	f, ok := plain.Float64()
	if j.Guessed || plain.Places == 0 || j.Role&Key != 0 || plain.Digits >= printedDigits || math.Abs(f) >= wholeCents {
		j.scratch = values.AppendFloat64(j.scratch[:0], f)
		return f, ok && bytes.Equal(j.scratch, text)
	}
	return f, ok
}

// float is number for the types that also hold NaN and the infinities.
func (j *job) float(text []byte, kind grid.Kind) ([]byte, shape, Cause) {
	if notation.IsNaN(text) || notation.IsInfinite(text) {
		return text, shape{}, accepted
	}
	plain, cause := j.number(text, kind)
	if cause != accepted {
		return nil, shape{}, cause
	}
	return plain, shapeOf(plain, 0), accepted
}

// readDouble refuses a whole number or a key that would come back with other
// digits. It rounds a fraction only where the user chose the type.
func readDouble(j *job, text []byte, kind grid.Kind) (float64, Cause) {
	plain, s, cause := j.float(text, kind)
	f, ok := values.ParseFloat64(plain)
	if ok && s.has(beyondDouble) {
		ok = s.has(pointed) && j.Role&Key == 0 && (j.Role&Declared != 0 || isPrintedDouble(f, plain))
	}
	return f, cmp.Or(cause, causeOf(ok))
}

// isPrintedDouble reports whether plain is f with more digits than it needs, as
// %.17g and NumPy write it, so that nothing is lost.
func isPrintedDouble(f float64, plain []byte) bool {
	digits, point := significand(nil, plain)
	if len(digits) <= 17 && f != 0 && math.Abs(f) < wholeCents {
		return true
	}
	own, ownPoint := significand(nil, strconv.AppendFloat(nil, f, 'e', len(digits)-1, 64))
	return point == ownPoint && bytes.Equal(own, digits)
}

func quickFloat(j *job, text []byte, kind grid.Kind) (float32, bool) {
	plain, ok := values.ParsePlain(text)
	if !ok || !j.trusts(plain, kind) || plain.Digits >= 1e9 {
		return 0, false
	}
	f, ok := values.ParseFloat32(text)
	if plain.Digits >= 1e6 {
		j.scratch = values.AppendFloat32(j.scratch[:0], f)
		return f, ok && bytes.Equal(j.scratch, text)
	}
	return f, ok
}

func readFloat(j *job, text []byte, kind grid.Kind) (float32, Cause) {
	plain, s, cause := j.float(text, kind)
	f, ok := values.ParseFloat32(plain)
	return f, cmp.Or(cause, causeOf(ok && !s.has(beyondFloat)))
}

type decimals struct {
	*arrow.Decimal128Type
	// quickLimit bounds the digits that fit both the type and an int64.
	quickLimit uint64
}

func newDecimals(t *arrow.Decimal128Type) decimals {
	return decimals{t, uint64(math.Pow10(int(min(t.Precision, 18))))}
}

func (d decimals) quick(j *job, text []byte, kind grid.Kind) (decimal128.Num, bool) {
	plain, ok := values.ParsePlain(text)
	switch {
	case !ok || !j.trusts(plain, kind):
		return decimal128.Num{}, false
	case plain.Places == int(d.Scale) && plain.Digits < d.quickLimit:
		if plain.Negative {
			return decimal128.FromI64(-int64(plain.Digits)), true
		}
		return decimal128.FromU64(plain.Digits), true
	}
	n, ok := values.ParseDecimal(text, d.Precision, d.Scale)
	return n, ok && (!j.Guessed || plain.Places == int(d.Scale))
}

func (d decimals) read(j *job, text []byte, kind grid.Kind) (decimal128.Num, Cause) {
	plain, cause := j.number(text, kind)
	if cause != accepted {
		return decimal128.Num{}, cause
	}
	n, ok := values.ParseDecimal(plain, d.Precision, d.Scale)
	return n, causeOf(ok)
}
