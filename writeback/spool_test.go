package writeback

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hudifs/engine/config"
	"hudifs/engine/storage/local"
	"hudifs/engine/table"
	"hudifs/engine/write"
	"hudifs/writeback/intake"
)

const someone = 1000

func newOptions(t *testing.T, settings map[string]string) Options {
	options := Options{Lake: local.New(t.TempDir()), StateDir: t.TempDir(), Observe: func(Receipt, time.Duration) {}}
	properties, err := config.New(config.Spec{Name: "t", Key: []string{"id"}, Set: settings})
	require.NoError(t, err)
	_, err = table.Create(t.Context(), options.Lake.Sub("sales/t"), properties)
	require.NoError(t, err)
	return options
}

func openInbox(t *testing.T, options Options) *Inbox {
	spool, err := OpenSpool(options)
	require.NoError(t, err)
	t.Cleanup(spool.Close)
	return spool.Inbox("sales/t")
}

func writeFile(t *testing.T, i *Inbox, name, content string) *Writer {
	handle, err := i.Area(someone, name).Open(t.Context(), name, os.O_WRONLY|os.O_CREATE, Info{})
	require.NoError(t, err)
	_, err = handle.WriteAt([]byte(content), 0)
	require.NoError(t, err)
	return handle.(*Writer)
}

func receiptOf(t *testing.T, i *Inbox, name string) (receipt Receipt) {
	text, err := os.ReadFile(i.outcomes(someone).receiptPath(name))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &receipt))
	return receipt
}

func countWrites(t *testing.T, i *Inbox) int {
	state, err := i.Table.Load(t.Context())
	require.NoError(t, err)
	writes, err := state.Writes(t.Context())
	require.NoError(t, err)
	return len(writes)
}

func TestUntoldCloseCommitsAtRelease(t *testing.T) {
	i := openInbox(t, newOptions(t, nil))
	w := writeFile(t, i, "ingest/a.csv", "id\n1\n")
	require.NoError(t, w.Flush(MaybeLast, false))
	_, err := w.WriteAt([]byte("2\n"), 5)
	require.NoError(t, err)
	require.NoError(t, w.Flush(MaybeLast, false))
	require.Zero(t, countWrites(t, i))
	require.NoError(t, w.Close())
	i.Settle()
	require.EqualValues(t, 2, receiptOf(t, i, "ingest/a.csv").Rows)
}

func TestRecovery(t *testing.T) {
	for name, test := range map[string]struct {
		promised, landed bool
		status           Status
		writes           int
	}{
		"unacknowledged":      {status: Rejected},
		"landed":              {landed: true, status: Committed, writes: 1},
		"promised":            {promised: true, status: Committed, writes: 1},
		"promised and landed": {promised: true, landed: true, status: Committed, writes: 1},
	} {
		t.Run(name, func(t *testing.T) {
			options := newOptions(t, nil)
			crashed := openInbox(t, options)
			w := writeFile(t, crashed, "ingest/a.csv", "id\n1\n")
			j := crashed.jobOf(w.draft)
			j.Promised = test.promised
			require.NoError(t, crashed.spool.writeNote(j))
			if test.landed {
				drop := Drop{Mode: write.Upsert, StateDir: options.StateDir, Files: []intake.File{{Name: "a.csv", Path: w.draft.data}}}
				_, err := apply(t.Context(), crashed.Table, drop, j.ID, nil)
				require.NoError(t, err)
			}
			openInbox(t, options).Settle()
			require.FileExists(t, w.draft.data, "a live mount's spool is left alone")

			clear(crashed.drafts)
			require.NoError(t, crashed.spool.folder.lock.Close())
			i := openInbox(t, options)
			i.Settle()
			require.Equal(t, test.status, receiptOf(t, i, "ingest/a.csv").Status)
			require.Equal(t, test.writes, countWrites(t, i))
			left, err := os.ReadDir(i.spool.folder.path)
			require.NoError(t, err)
			require.Empty(t, left)
		})
	}
}

func TestAbandonedTemporaryFilesExpire(t *testing.T) {
	i := openInbox(t, newOptions(t, nil))
	area := i.Area(someone, "ingest")
	for _, folder := range []string{"ingest/old.tmp", "ingest/busy.tmp"} {
		require.NoError(t, area.Mkdir(t.Context(), folder, Info{}))
	}
	for _, name := range []string{"ingest/a.part", "ingest/old.tmp/a.csv", "ingest/busy.tmp/done.csv"} {
		require.NoError(t, writeFile(t, i, name, "id\n1\n").Close())
	}
	writeFile(t, i, "ingest/busy.tmp/open.csv", "id\n")
	listAfter := func(idle time.Duration) []Entry {
		i.expire(time.Now().Add(idle))
		i.spool.Drain()
		entries, err := area.List(t.Context(), "ingest")
		require.NoError(t, err)
		return entries
	}
	require.Len(t, listAfter(temporaryLifetime-time.Hour), 3)
	require.Equal(t, []Entry{{"busy.tmp", true}}, listAfter(temporaryLifetime+time.Hour))
	require.Contains(t, receiptOf(t, i, "ingest/a.part").Errors[0].Message, "deleted")
	left, err := os.ReadDir(i.spool.folder.path)
	require.NoError(t, err)
	require.Len(t, left, 4, "the data and note of the busy folder's two files")
}

func TestSweepCompactsATableThatNobodyTouches(t *testing.T) {
	options := newOptions(t, map[string]string{config.CompactionLogs: "2"})
	outside := table.Open(options.Lake.Sub("sales/t"))
	source := t.TempDir() + "/a.csv"
	require.NoError(t, os.WriteFile(source, []byte("id,v\n1,a\n"), 0o600))
	for range 6 {
		_, err := Apply(t.Context(), outside, Drop{Mode: write.Upsert, StateDir: options.StateDir, Files: []intake.File{{Name: "a.csv", Path: source}}})
		require.NoError(t, err)
	}
	spool, err := OpenSpool(options)
	require.NoError(t, err)
	defer spool.Close()
	spool.sweep(t.Context(), "")
	state, err := outside.Load(t.Context())
	require.NoError(t, err)
	require.Len(t, state.Timeline.Commits(), 7, "six writes and a compaction")
}

func FuzzNote(f *testing.F) {
	f.Add([]byte(`{"ID":"torn","Files":[{"ID`))
	f.Fuzz(func(t *testing.T, earlier []byte) {
		s := &Spool{folder: &claimedFolder{path: t.TempDir()}}
		require.NoError(t, os.WriteFile(s.notePath("a"), earlier, 0o600))
		want := job{ID: "a", Name: "ingest/a.csv", Promised: true}
		require.NoError(t, s.writeNote(want))
		got, found, err := readNote(s.notePath("a"))
		require.NoError(t, err)
		require.True(t, found)
		require.Equal(t, want, got)
	})
}

func TestPartialCopyInAFolderFailsItsRename(t *testing.T) {
	i := openInbox(t, newOptions(t, nil))
	area := i.Area(someone, "ingest")
	// copyIn does what rsync -P does, which gives a partial file the time 0.
	copyIn := func(modified time.Time) {
		const temporary = "ingest/day.tmp/.a.csv.Xy12Zq"
		require.NoError(t, writeFile(t, i, temporary, "id\n1\n").Close())
		require.NoError(t, area.Change(t.Context(), temporary, Change{ModTime: &modified}))
		require.NoError(t, i.Rename(t.Context(), someone, temporary, "ingest/day.tmp/a.csv"))
	}
	require.NoError(t, area.Mkdir(t.Context(), "ingest/day.tmp", Info{}))
	copyIn(time.Unix(0, 0))
	require.ErrorContains(t, i.Rename(t.Context(), someone, "ingest/day.tmp", "ingest/day"), "day/a.csv: rsync was interrupted")
	require.Zero(t, countWrites(t, i))

	require.NoError(t, area.Mkdir(t.Context(), "ingest/day.tmp", Info{}))
	copyIn(time.Unix(0, 0))
	copyIn(time.Now())
	require.NoError(t, i.Rename(t.Context(), someone, "ingest/day.tmp", "ingest/day"))
	require.Equal(t, 1, countWrites(t, i))
}
