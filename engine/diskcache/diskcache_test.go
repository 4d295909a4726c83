package diskcache

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTrimmingSparesFilesThatAreNotTheCaches(t *testing.T) {
	const entries = 16
	dir := t.TempDir()
	own := filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(own, []byte("mine"), 0o600))
	folder, err := Open(dir, entries*diskBlock)
	require.NoError(t, err)
	for i := range 4 * entries {
		folder.Put(fmt.Sprint(i), []byte("value"))
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.LessOrEqual(t, len(left), entries+1)
	require.FileExists(t, own)
}

func TestBlocksComeBackOnlyInTheirOwnPlace(t *testing.T) {
	const blocks = 3 * blocksPerFile
	random := rand.New(rand.NewPCG(1, 2))
	content := func(number int64) []byte { return bytes.Repeat([]byte{byte(number)}, BlockSize) }
	folder, err := Open(t.TempDir(), 1<<30)
	require.NoError(t, err)
	stored := map[int64]bool{}
	for range 6 {
		first, run := random.Int64N(blocks), [][]byte{}
		for number := first; number < min(first+12, blocks); number++ {
			run, stored[number] = append(run, content(number)), true
		}
		folder.PutBlocks("value", first, run)
	}
	block := make([]byte, BlockSize)
	for number := range int64(blocks) {
		require.False(t, folder.FillBlock("another", number, block))
		require.Equal(t, stored[number], folder.FillBlock("value", number, block), number)
		require.True(t, !stored[number] || bytes.Equal(content(number), block), number)
	}
}

func TestHolesDoNotCountAgainstTheLimit(t *testing.T) {
	folder, err := Open(t.TempDir(), 32*BlockSize)
	require.NoError(t, err)
	block := make([]byte, BlockSize)
	const values, last = 16, blocksPerFile - 1
	for i := range values {
		folder.PutBlocks(fmt.Sprint(i), last, [][]byte{block})
	}
	for i := range values {
		require.True(t, folder.FillBlock(fmt.Sprint(i), last, block), i)
	}
}

func TestAnEmptyValueIsStored(t *testing.T) {
	folder, err := Open(t.TempDir(), 1<<20)
	require.NoError(t, err)
	folder.Put("key", []byte("longer"))
	folder.Put("key", nil)
	value, found := folder.Get("key")
	require.True(t, found)
	require.Empty(t, value)
}
