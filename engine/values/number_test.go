package values

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
)

// checkDouble holds our spelling to encoding/json's, which follows JavaScript.
func checkDouble(t *testing.T, f float64) {
	if !finite(f) {
		return
	}
	want, _ := json.Marshal(f)
	got := AppendFloat64(nil, f)
	back, ok := ParseFloat64(got)
	if string(got) != string(want) || !ok || math.Float64bits(back) != math.Float64bits(f) {
		t.Fatalf("%s is spelled %s and read back as %v", want, got, back)
	}
}

func TestDoublesMatchTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for power := -30; power < 75; power++ {
		for _, f := range []float64{math.Ldexp(1, power), math.Pow10(power / 3)} {
			checkDouble(t, f)
			checkDouble(t, math.Nextafter(f, 0))
			checkDouble(t, -math.Nextafter(f, math.Inf(1)))
		}
	}
	for range 100_000 {
		checkDouble(t, math.Float64frombits(random.Uint64()))
		checkDouble(t, math.Ldexp(random.Float64()-0.5, random.IntN(80)-25))
		checkDouble(t, float64(random.Int64N(1e9))/math.Pow10(random.IntN(12)))
	}
	for want, f := range map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1), "-0": math.Copysign(0, -1)} {
		require.Equal(t, want, string(AppendFloat64(nil, f)))
	}
}

func TestColumnsAndWidthsMatchTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	integers, doubles := array.NewInt64Builder(memory.DefaultAllocator), array.NewFloat64Builder(memory.DefaultAllocator)
	integers.AppendValues([]int64{0, 1e8 - 1, 1e8, 1e16 - 1, 1e16, math.MinInt64, math.MaxInt64}, nil)
	doubles.AppendValues([]float64{0, math.Copysign(0, -1), 1e-6, -9.9e-7, 1e-8, 1e-9, -9999999.99999999, 1e7, -math.MaxFloat64}, nil)
	for power := range 63 {
		for _, n := range []int64{1 << power, int64(math.Pow10(power % 19))} {
			integers.AppendValues([]int64{n - 1, n, -n, 1 - n}, nil)
			doubles.AppendValues([]float64{float64(n), float64(n) - 1e-8, 0.5 - float64(n), float64(n - 1)}, nil)
		}
	}
	for range 20_000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		integers.Append(n)
		doubles.Append(float64(n) / math.Pow10(random.IntN(14)))
	}
	for _, column := range []arrow.Array{integers.NewArray(), doubles.NewArray()} {
		lines, text := make([][]byte, column.Len()), Text(column)
		Numbers(column)(lines, &Lead{Text: [16]byte{';', '?'}, Size: 1}, 0)
		widths := make([]int64, column.Len())
		require.True(t, AddWidths(widths, column))
		for row := range lines {
			require.Len(t, text(nil, row), int(widths[row]))
			require.Equal(t, ";"+string(text(nil, row)), string(lines[row]))
			if doubles, ok := column.(*array.Float64); ok {
				checkDouble(t, doubles.Value(row))
			}
		}
	}
}

func TestJavaFloats(t *testing.T) {
	for want, f := range map[string]float64{"3.0": 3, "0.001": 1e-3, "1.0E-4": 1e-4, "9999999.0": 9999999, "1.25E7": 1.25e7, "-0.0": math.Copysign(0, -1)} {
		require.Equal(t, want, string(AppendJavaFloat(nil, f, 64)))
	}
}

var (
	plainNumber   = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	decimalNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`)
)

// checkNumber holds each parser to strconv or math/big.
func checkNumber(t *testing.T, text string) {
	// Digits after the end must not be read as part of the number.
	padded := []byte(text + strings.Repeat("7", 40))[:len(text)]

	wantInt, notInt := strconv.ParseInt(text, 10, 64)
	if n, ok := ParseInt(padded); ok != (notInt == nil) || ok && n != wantInt {
		t.Fatalf("ParseInt(%q) = %d, %v", text, n, ok)
	}
	wantFloat, notFloat := strconv.ParseFloat(text, 64)
	same := func(f float64) bool { return math.Float64bits(f) == math.Float64bits(wantFloat) }
	if f, ok := ParseFloat64(padded); ok != (notFloat == nil && !strings.ContainsAny(text, "_xX")) || ok && !same(f) {
		t.Fatalf("ParseFloat64(%q) = %v, %v", text, f, ok)
	}
	for _, bytes := range [][]byte{padded, padded[:len(text):len(text)]} {
		plain, ok := ParsePlain(bytes)
		digits := strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(text, "-"), "0"), ".", "")
		if ok != (plainNumber.MatchString(text) && len(digits) <= 19) {
			t.Fatalf("ParsePlain(%q) = %v", text, ok)
		}
		if !ok {
			continue
		}
		if f, sure := plain.Float64(); sure && !same(f) {
			t.Fatalf("%q is the double %v", text, f)
		}
		if n, whole := plain.Int64(); whole != (notInt == nil && text != "-0") || whole && string(AppendInt(nil, n)) != text {
			t.Fatalf("%q is the integer %d, %v", text, n, whole)
		}
	}
	decimal, ok := ParseDecimal(padded, 30, 4)
	if decimalNumber.MatchString(text) {
		want, _ := new(big.Rat).SetString(text)
		scaled := new(big.Rat).Mul(want, big.NewRat(10000, 1))
		fits := scaled.IsInt() && len(new(big.Int).Abs(scaled.Num()).String()) <= 30
		if ok != fits || ok && string(AppendDecimal(nil, decimal, 4)) != want.FloatString(4) {
			t.Fatalf("ParseDecimal(%q) = %s, %v", text, AppendDecimal(nil, decimal, 4), ok)
		}
	}
}

func TestNumbersParseAsInTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		text := make([]byte, random.IntN(32))
		for i := range text {
			text[i] = byte('0' + random.IntN(10))
		}
		for _, c := range []byte("..-e+0") {
			if len(text) > 0 && random.IntN(4) == 0 {
				text[random.IntN(len(text))*random.IntN(2)] = c
			}
		}
		checkNumber(t, string(text))
	}
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"", "-", "-0", "007", "1.", ".5", "9223372036854775808", "-9223372036854775808", "9007199254740993",
		"12345678.1234567", "0.0000000000000000001", "1e400", "0x10", "NaN", "-inf", "1.5E-3"} {
		f.Add(seed)
	}
	f.Fuzz(checkNumber)
}
