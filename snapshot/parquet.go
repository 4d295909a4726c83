package snapshot

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"hudifs/cache"
	"hudifs/engine/basefile"
	"hudifs/engine/merge"
	"hudifs/engine/parallel"
	"hudifs/snapshot/blocks"
)

// parquet has a piece for each part, and then a footer that describes them all. A
// part that no log touches is the base file's own pages. Any other is encoded as a
// small Parquet file, whose own header and footer readers never look at.
func (r rendering) parquet(columns *arrow.Schema) []blocks.Section {
	sections := []blocks.Section{blocks.Bytes(r.key.With("header"), []byte(basefile.Magic))}
	pages := make([]*parquetPages, len(r.sources))
	for i, source := range r.sources {
		p := &parquetPages{cache: r.cache, key: r.key.With(source.id), source: source, columns: columns}
		p.excerpts = blocks.Once(p.findExcerpts)
		pages[i], sections = p, append(sections, blocks.Section{Key: p.key, Sizes: p.sizes, Render: p.render, Copy: p.copy})
	}
	footerKey := r.fileKey.With("footer")
	return append(sections, blocks.Fixed(footerKey, func(ctx context.Context) ([]byte, error) {
		return r.cache.Load(ctx, footerKey, cache.Memory, func() ([]byte, error) {
			body := blocks.Open(r.cache, sections, r.view.state.Table.Readers())
			defer body.Close()
			extents, err := body.Extents(ctx)
			if err != nil {
				return nil, err
			}
			return r.parquetFooter(ctx, columns, pages, extents[1:])
		})
	}))
}

func (r rendering) parquetFooter(ctx context.Context, columns *arrow.Schema, pages []*parquetPages, extents [][]blocks.Extent) ([]byte, error) {
	layouts := make([][]basefile.Layout, len(pages))
	err := parallel.Each(ctx, len(pages), r.view.state.Table.Readers(), func(ctx context.Context, i int) (err error) {
		layouts[i] = make([]basefile.Layout, len(extents[i]))
		for part := 0; part < len(layouts[i]) && err == nil; part++ {
			layouts[i][part], err = pages[i].layout(ctx, part)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	splice, err := basefile.NewSplice(columns)
	if err != nil {
		return nil, err
	}
	for i := range layouts {
		for part, layout := range layouts[i] {
			splice.Add(layout, extents[i][part].Start)
		}
	}
	return splice.Footer()
}

// parquetPages is one source's share of a Parquet file.
type parquetPages struct {
	cache   *cache.Cache
	key     cache.Key
	source  source
	columns *arrow.Schema
	// excerpts has an entry for each part, which is nil if the part must be encoded.
	excerpts func(context.Context) ([]*basefile.Excerpt, error)
}

func (p *parquetPages) findExcerpts(ctx context.Context) (excerpts []*basefile.Excerpt, err error) {
	err = p.source.read(ctx, func(reader rowReader) error {
		excerpts = make([]*basefile.Excerpt, reader.Parts())
		merged, isMerged := reader.(*merge.Reader)
		if !isMerged || merged.Base() == nil {
			return nil
		}
		for part, excerpt := range merged.Base().Excerpts(p.columns) {
			edits, err := merged.Edits(ctx, part, arrow.NewSchema(nil, nil))
			if err != nil {
				return err
			}
			if len(edits.Removed) == 0 && edits.Added == nil {
				excerpts[part] = &excerpt
			}
		}
		return nil
	})
	return excerpts, err
}

func (p *parquetPages) sizes(ctx context.Context) ([]int64, error) {
	excerpts, err := p.excerpts(ctx)
	sizes := unknownSizes(len(excerpts))
	for part, excerpt := range excerpts {
		if excerpt != nil {
			sizes[part] = excerpt.Size()
		}
	}
	return sizes, err
}

func (p *parquetPages) copy(ctx context.Context, part int, into []byte, offset int64) error {
	excerpts, err := p.excerpts(ctx)
	if err != nil {
		return err
	}
	return excerpts[part].Copy(into, offset)
}

func (p *parquetPages) layoutKey(part int) cache.Key { return p.key.Nth(int64(part)).With("layout") }

func (p *parquetPages) render(ctx context.Context, part int, w io.Writer) error {
	layout, err := p.encode(ctx, part, w)
	if err == nil {
		p.cache.Put(p.layoutKey(part), cache.Disk, layout)
	}
	return err
}

func (p *parquetPages) encode(ctx context.Context, part int, w io.Writer) (layout []byte, _ error) {
	writer, err := basefile.NewWriter(w, p.columns, basefile.Options{})
	if err != nil {
		return nil, err
	}
	if err := p.source.read(ctx, func(reader rowReader) error { return reader.Scan(ctx, part, p.columns, writer.Write) }); err != nil {
		return nil, err
	}
	if _, err := writer.Close(nil); err != nil {
		return nil, err
	}
	return writer.Layout()
}

func (p *parquetPages) layout(ctx context.Context, part int) (basefile.Layout, error) {
	excerpts, err := p.excerpts(ctx)
	if err != nil {
		return basefile.Layout{}, err
	}
	if excerpts[part] != nil {
		return excerpts[part].Layout(), nil
	}
	stored, err := p.cache.Load(ctx, p.layoutKey(part), cache.Disk, func() ([]byte, error) { return p.encode(ctx, part, io.Discard) })
	if err != nil {
		return basefile.Layout{}, err
	}
	return basefile.ParseLayout(stored)
}
