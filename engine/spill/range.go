package spill

import (
	"bytes"
	"math"
	"math/bits"
	"sort"

	"hudifs/engine/rows"
)

// Range is the sorted records whose keys are at least from and below to.
type Range struct {
	runs []*Queue
	// to is nil in the last range.
	from, to []byte
	// shared is the length of what all keys start with.
	shared int
}

// Each visits the records in order. A record is valid only during the call.
func (r Range) Each(visit func(Record) error) error {
	if len(r.runs) == 0 {
		return nil
	}
	t := tournament{shared: r.shared, cursors: make([]cursor, len(r.runs)), prefixes: make([]uint64, len(r.runs)), losers: make([]int32, len(r.runs))}
	for i, run := range r.runs {
		first := sort.Search(len(run.chunks), func(c int) bool { return bytes.Compare(run.chunks[c].firstKey, r.from) >= 0 })
		c := &t.cursors[i]
		*c = cursor{chunks: run.chunks[max(first-1, 0):], stride: strideFor(len(r.runs))}
		for started := false; !started || !c.done && bytes.Compare(c.record.Key, r.from) < 0; started = true {
			if err := t.advance(int32(i)); err != nil {
				return err
			}
		}
	}
	for winner := t.play(1); ; winner = t.replay(winner) {
		c := &t.cursors[winner]
		if c.done || r.to != nil && bytes.Compare(c.record.Key, r.to) >= 0 {
			return nil
		}
		if err := visit(c.record); err != nil {
			return err
		}
		if err := t.advance(winner); err != nil {
			return err
		}
	}
}

// tournament is a tree of losers, which needs half the comparisons of a heap. Node
// n has the children 2n and 2n+1, and the cursors are the leaves.
type tournament struct {
	shared   int
	cursors  []cursor
	prefixes []uint64
	losers   []int32
}

func (t *tournament) advance(i int32) error {
	c := &t.cursors[i]
	err := c.next()
	if t.prefixes[i] = math.MaxUint64; !c.done {
		t.prefixes[i] = rows.Prefix(c.record.Key[t.shared:])
	}
	return err
}

func (t *tournament) beats(a, b int32) bool {
	if t.prefixes[a] != t.prefixes[b] {
		return t.prefixes[a] < t.prefixes[b]
	}
	return t.beatsOnTie(&t.cursors[a], &t.cursors[b])
}

func (t *tournament) beatsOnTie(a, b *cursor) bool {
	return !a.done && (b.done || compare(a.record, b.record) < 0)
}

func (t *tournament) play(node int) int32 {
	if node >= len(t.cursors) {
		return int32(node - len(t.cursors))
	}
	winner, loser := t.play(2*node), t.play(2*node+1)
	if t.beats(loser, winner) {
		winner, loser = loser, winner
	}
	t.losers[node] = loser
	return winner
}

// replay swaps by arithmetic, since no branch on random keys can be predicted.
func (t *tournament) replay(winner int32) int32 {
	losers, prefixes := t.losers, t.prefixes
	for node := uint(int(winner)+len(t.cursors)) / 2; node > 0; node /= 2 {
		loser := losers[node]
		_, wins := bits.Sub64(prefixes[loser], prefixes[winner], 0)
		if prefixes[loser] == prefixes[winner] && t.beatsOnTie(&t.cursors[loser], &t.cursors[winner]) {
			wins = 1
		}
		swap := (loser ^ winner) & -int32(wins)
		winner, losers[node] = winner^swap, loser^swap
	}
	return winner
}
