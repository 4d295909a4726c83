package config

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"

	"hudifs/engine/fault"
	"hudifs/engine/storage"
)

const (
	fileName = MetaDir + "/hoodie.properties"
	// Spark keeps the old content here while it replaces the file.
	backupName = fileName + ".backup"
)

// Exists reports whether the store's root is a Hudi table.
func Exists(ctx context.Context, store storage.Store) (bool, error) {
	for _, name := range []string{fileName, backupName} {
		if _, err := store.Stat(ctx, name); !errors.Is(err, fs.ErrNotExist) {
			return err == nil, err
		}
	}
	return false, nil
}

// Load reads a table's properties.
func Load(ctx context.Context, store storage.Store) (*Config, error) { return Reload(ctx, store, nil) }

// Reload is Load that returns known, if that was read from the same text. Parsing costs more
// than reading, and each path through @latest looks at the properties.
func Reload(ctx context.Context, store storage.Store, known *Config) (*Config, error) {
	var first error
	// The third try covers Spark finishing its update between the first two.
	for _, name := range []string{fileName, backupName, fileName} {
		text, err := store.ReadFile(ctx, name)
		if err == nil {
			if known != nil && known.text != "" && known.text == string(text) {
				return known, nil
			}
			var c *Config
			if c, err = Parse(text); err == nil {
				return c, nil
			}
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fault.ErrCorrupt) {
			return nil, err
		}
		if first == nil {
			first = err
		}
	}
	if errors.Is(first, fs.ErrNotExist) {
		return nil, fault.New(fault.ErrNotFound, "%s is not a Hudi table: it has no %s", store.URL(), fileName)
	}
	return nil, first
}

// escapedPair matches a character beyond U+FFFF, whose halves the properties library
// would decode one by one, and an escaped backslash, so as not to start inside one.
var escapedPair = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

func joinPair(escaped []byte) []byte {
	var high, low rune
	if _, err := fmt.Sscanf(string(escaped), `\u%4x\u%4x`, &high, &low); err != nil {
		return escaped
	}
	return []byte(string(utf16.DecodeRune(high, low)))
}

// Parse reads the content of hoodie.properties.
func Parse(text []byte) (*Config, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	decoded, _ := charmap.ISO8859_1.NewDecoder().Bytes(text) // every byte is a character
	parsed, err := loader.LoadBytes(escapedPair.ReplaceAllFunc(decoded, joinPair))
	if err != nil {
		return nil, fault.New(fault.ErrCorrupt, "%s: %w", fileName, err)
	}
	c := &Config{props: parsed.Map(), text: string(text)}
	if c.Name() == "" {
		return nil, fault.New(fault.ErrCorrupt, "%s lacks %s", fileName, keyName)
	}
	if kind := c.props[keyType]; kind != copyOnWrite && kind != mergeOnRead {
		return nil, fault.New(fault.ErrCorrupt, "%s: %s is %q", fileName, keyType, kind)
	}
	return c, nil
}

// Save replaces the table's properties. The caller holds the table's lock.
func (c *Config) Save(ctx context.Context, store storage.Store) error {
	return store.Put(ctx, fileName, c.encode())
}

// SaveNew writes the properties of a new table, or fails with fs.ErrExist.
func (c *Config) SaveNew(ctx context.Context, store storage.Store) error {
	return store.PutIfAbsent(ctx, fileName, c.encode())
}

func (c *Config) encode() []byte {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(c.props)) {
		text = append(appendEscaped(text, key, true), '=')
		text = append(appendEscaped(text, c.props[key], false), '\n')
	}
	return text
}

// appendEscaped spells text as Java's Properties does. The properties library's
// writer turns characters beyond U+FFFF into question marks.
func appendEscaped(dst []byte, text string, isKey bool) []byte {
	for i, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit < ' ' || unit > '~':
			dst = fmt.Appendf(dst, `\u%04X`, unit)
		case strings.ContainsRune(`\:=#!`, rune(unit)), unit == ' ' && (isKey || i == 0):
			dst = append(dst, '\\', byte(unit))
		default:
			dst = append(dst, byte(unit))
		}
	}
	return dst
}

func (c *Config) checksum() string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(c.props[keyDatabase]+"."+c.Name()))), 10)
}
