package diskcache

import "fmt"

const (
	// BlockSize is the size of each block of a long value but the last.
	BlockSize = 256 << 10
	// Neighbouring blocks share a file, since making one costs as much as writing a block to it.
	blocksPerFile = 32
)

func fileOf(key string, number int64) string { return fmt.Sprint(key, " ", number/blocksPerFile) }

// PutBlocks stores consecutive blocks of a long value that never changes.
func (f *Folder) PutBlocks(key string, first int64, blocks [][]byte) {
	most := max((f.limit/slack-diskBlock)/BlockSize, 1)
	for len(blocks) > 0 {
		slot := first % blocksPerFile
		count := min(int64(len(blocks)), blocksPerFile-slot, most)
		f.store(fileOf(key, first), 0, slot, blocks[:count])
		first, blocks = first+count, blocks[count:]
	}
}

// FillBlock reads a block of known size. After a miss, block has any content.
func (f *Folder) FillBlock(key string, number int64, block []byte) bool {
	return f.read(fileOf(key, number), number%blocksPerFile, block)
}
