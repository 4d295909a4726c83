package writeback

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hudifs/engine/write"
)

func moveFiles(from, to string) error {
	files, err := os.ReadDir(from)
	for _, file := range files {
		err = errors.Join(err, os.Rename(filepath.Join(from, file.Name()), filepath.Join(to, file.Name())))
	}
	return err
}

// recoverDrops queues every job that crashed mounts left in the spool. Readers
// and new drops wait behind them.
func (s *Spool) recoverDrops() error {
	files, err := os.ReadDir(s.folder.path)
	if err != nil {
		return err
	}
	var jobs []job
	noted := map[string]time.Time{}
	// owner maps each spooled file to its job. A folder's job outranks the note
	// that each of its files began with.
	owner := map[string]string{}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), noteSuffix) {
			continue
		}
		j, found, err := readNote(s.dataPath(file.Name()))
		info, statErr := file.Info()
		if err := errors.Join(err, statErr); err != nil {
			return err
		}
		if !found {
			continue
		}
		jobs, noted[j.ID] = append(jobs, j), info.ModTime()
		for _, member := range append(j.Files, member{ID: j.ID}) {
			if len(j.Folders) > 0 || owner[member.ID] == "" {
				owner[member.ID] = j.ID
			}
		}
	}
	for _, file := range files {
		if owner[strings.TrimSuffix(file.Name(), noteSuffix)] == "" {
			warn("remove a spooled file", os.RemoveAll(s.dataPath(file.Name())))
		}
	}
	slices.SortFunc(jobs, func(x, y job) int { return noted[x.ID].Compare(noted[y.ID]) })
	for _, j := range jobs {
		if owner[j.ID] == j.ID {
			inbox := s.Inbox(j.Table)
			inbox.queue.add(false, func() error { return inbox.resume(j) })
		}
	}
	return nil
}

func (i *Inbox) resume(j job) error {
	result, landed, err := write.FindDrop(context.Background(), i.Table, j.ID)
	switch {
	case err != nil:
		return i.run(j, errors.Join(errStopped, err), nil)
	case landed:
		return i.finish(j, result, nil, time.Now())
	case j.Promised:
		return i.run(j, nil, nil)
	}
	return i.run(j, errStopped, nil)
}
