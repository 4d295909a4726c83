package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"hudifs/cache"
	"hudifs/engine/schema"
	"hudifs/engine/table"
	"hudifs/engine/timeline"
	"hudifs/snapshot/blocks"
)

const schemaFile = "schema.json"

// Dir is a view's folder, or one of the partition folders in it.
type Dir struct {
	history *History
	view    *view
	// path is "" for the view's own folder.
	path string
}

// ModTime returns when the view's write completed.
func (d *Dir) ModTime() time.Time { return d.view.timeOf(d.view.completed) }

func (v *view) timeOf(t timeline.Time) time.Time {
	if t == "" {
		return time.Unix(0, 0)
	}
	return t.In(v.state.Config.Location())
}

// List returns the folders beneath, and in a leaf the file of its rows. So a walk
// of the view meets each row once.
func (d *Dir) List(context.Context) ([]Entry, error) {
	isLeaf := len(d.view.state.Config.PartitionFields()) == 0 && d.path == ""
	var names []string
	for _, partition := range beneath(d.view.partitions(), d.path) {
		if partition == d.path {
			isLeaf = true
		} else {
			name, _, _ := strings.Cut(strings.TrimPrefix(partition[len(d.path):], "/"), "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	var entries []Entry
	for _, name := range slices.Compact(names) {
		entries = append(entries, Entry{name, KindDir})
	}
	if file := d.history.listed.fileName(); isLeaf && !slices.Contains(names, file) {
		entries = append(entries, Entry{file, KindFile})
	}
	return entries, nil
}

// Lookup returns the folder or the file of a name, listed or not.
func (d *Dir) Lookup(ctx context.Context, name string) (*Dir, *File, error) {
	dir, err := d.folder(name)
	if err == nil {
		return dir, nil, nil
	}
	if format, isData := formatOfFile(name); isData {
		file, err := d.file(ctx, format)
		return nil, file, err
	}
	if name == schemaFile && d.path == "" {
		return nil, d.schemaFile(), nil
	}
	return nil, nil, err
}

func (d *Dir) folder(name string) (*Dir, error) {
	inner := &Dir{history: d.history, view: d.view, path: path.Join(d.path, name)}
	switch partitions := d.view.partitions(); {
	case len(beneath(partitions, inner.path)) > 0:
		return inner, nil
	case len(partitions) > 0 && partitions[0] != "":
		return nil, notFound("this view has no partition %s; its first is %s", inner.path, partitions[0])
	}
	return nil, notFound("this view has no partition %s", inner.path)
}

func (d *Dir) file(ctx context.Context, format Format) (*File, error) {
	var heldAs string
	if format.encoding() == Parquet {
		heldAs = path.Join(d.view.name.String(), d.path, format.fileName())
		if file := d.history.heldFile(heldAs); file != nil {
			return file, nil
		}
	}
	sources, changed, err := d.view.sources(ctx, d.path)
	if err != nil {
		return nil, err
	}
	r := rendering{cache: d.history.cache, view: d.view, format: format, sources: sources}
	r.key = d.view.key().With(string(format))
	words := make([]string, len(sources))
	for i, source := range sources {
		words[i] = source.id
	}
	r.fileKey = r.key.With("file").With(words...)
	return &File{
		history: d.history, view: d.view, key: r.fileKey, changed: changed, sections: r.sections, heldAs: heldAs,
		findIn: func(ctx context.Context, state *table.State) (*File, error) {
			return d.history.findFile(ctx, state, d.view.name.String(), d.path, format)
		},
	}, nil
}

func (d *Dir) schemaFile() *File {
	text := schemaText(d.view.schema)
	key := cache.Key{}.With(d.view.state.Table.Store().URL(), string(text))
	return &File{history: d.history, view: d.view, key: key, changed: d.view.completed, sections: func() []blocks.Section {
		return []blocks.Section{blocks.Bytes(key, text)}
	}}
}

func schemaText(s *schema.Schema) []byte {
	if s == nil {
		return []byte("null\n")
	}
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(s.JSON()+"\n"), "", "  ") // A schema prints valid JSON.
	return text.Bytes()
}
