package grid

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestColumnsNeverShareCells(t *testing.T) {
	var g Grid
	g.Reset([]string{"a", "b", "c", "d", "e", "f", "g", "h"})
	g.Reserve(10)
	g.EndRows()
	g.Reset([]string{"a", "b"})
	g.Reserve(100)
	g.EndRows()
	g.AddColumn("folder")
	for _, rows := range []int{40, 1000} {
		for i := range g.Columns {
			for len(g.Columns[i].Cells) < rows {
				g.Columns[i].Cells = append(g.Columns[i].Cells, Cell{Start: uint32(i)})
			}
		}
		for i, column := range g.Columns {
			for _, cell := range column.Cells {
				require.EqualValues(t, i, cell.Start)
			}
		}
	}
}
