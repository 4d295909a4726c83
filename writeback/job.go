package writeback

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"uuid"

	"hudifs/engine/spill"
	"hudifs/engine/storage"
)

// job describes a drop. Its note in the spool lets the next mount finish it
// after a crash.
type job struct {
	// ID is stored in the commit. A single file's job has that file's.
	ID    string
	Table string
	Name  string
	User  uint32
	Files []member
	// Folders is empty unless the drop is a folder, and then holds that too.
	Folders []member
	// Promised says that the writer was told nothing had gone wrong, so recovery
	// must apply the drop. Any other writer saw its close fail, and may have
	// dropped newer rows since.
	Promised bool
}

type member struct {
	ID, Name string
	Info     Info
}

// jobOf is called with the inbox's mutex held, as is folderJob.
func (i *Inbox) jobOf(d *draft) job {
	return job{ID: d.id, Table: i.path, Name: d.name, User: d.user, Files: []member{{d.id, d.name, d.info}}}
}

func (i *Inbox) folderJob(user uint32, name string, drafts []*draft) job {
	batch := job{ID: uuid.New().String(), Table: i.path, Name: name, User: user}
	for _, d := range drafts {
		batch.Files = append(batch.Files, member{d.id, d.name, d.info})
	}
	return batch
}

const noteSuffix = ".note"

func (s *Spool) notePath(id string) string { return s.dataPath(id) + noteSuffix }

// writeNote adds a line to a job's note. The last whole line counts, so a torn
// write leaves the one before.
func (s *Spool) writeNote(j job) error {
	line, err := json.Marshal(j)
	if err != nil {
		return err
	}
	note, err := os.OpenFile(s.notePath(j.ID), os.O_WRONLY|os.O_CREATE|os.O_APPEND, privateFile)
	if err != nil {
		return err
	}
	_, err = note.Write(append([]byte("\n"), line...))
	return errors.Join(err, note.Close())
}

func readNote(path string) (j job, found bool, err error) {
	text, err := os.ReadFile(path)
	for line := range bytes.Lines(text) {
		var next job
		if json.Unmarshal(line, &next) == nil {
			j, found = next, true
		}
	}
	return j, found, err
}

// makeDurable lets a spooled file and its note outlive a power cut.
func (s *Spool) makeDurable(id string) error {
	return storage.UnlessMissing(syncPaths(s.dataPath(id), s.notePath(id), s.folder.path))
}

// removeFiles removes the notes before the data, and a folder's note after
// those of its files, so that recovery never finds part of a job.
func (s *Spool) removeFiles(j job) {
	var paths []string
	for _, file := range j.Files {
		paths = append(paths, s.notePath(file.ID))
	}
	if len(j.Folders) > 0 {
		paths = append(paths, s.notePath(j.ID))
	}
	for _, file := range j.Files {
		paths = append(paths, s.dataPath(file.ID))
	}
	for _, path := range paths {
		warn("remove a spooled file", storage.UnlessMissing(os.Remove(path)))
	}
}

// holdLargeFiles spares removeFiles the wait for their space to be freed.
func (s *Spool) holdLargeFiles(j job) {
	for _, file := range j.Files {
		if s.describe(file).Size < largeDropBytes {
			continue
		}
		if held, err := os.Open(s.dataPath(file.ID)); err == nil {
			spill.CloseSoon(held)
		}
	}
}
