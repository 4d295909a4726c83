package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"hudifs/engine/parallel"
	"hudifs/engine/storage"
)

// The umask narrows these.
const (
	fileMode = 0o666
	dirMode  = 0o777
)

// writing is within, but makes the root if it is missing.
func (s store) writing(ctx context.Context, do func(root *os.Root) error, name string) error {
	entered := false
	err := s.within(ctx, func(root *os.Root) error {
		entered = true
		return do(root)
	}, name)
	if entered || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if s.sub == "" {
		err = makeBase(s.base)
	} else {
		err = store{base: s.base}.MakeDir(ctx, s.sub)
	}
	if err != nil {
		return err
	}
	return s.within(ctx, do, name)
}

// makeBase is os.MkdirAll made durable.
func makeBase(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist) {
		if err := makeBase(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	return syncAndClose(os.Open(parent))
}

// inFolder runs do, and again after making the folder of name if that was missing.
func inFolder(root *os.Root, name string, do func() error) (madeFolder bool, err error) {
	if err := do(); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := root.MkdirAll(path.Dir(name), dirMode); err != nil {
		return false, err
	}
	return true, do()
}

func create(root *os.Root, name string, flag int) (file *os.File, err error) {
	_, err = inFolder(root, name, func() error {
		file, err = root.OpenFile(name, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK|flag, fileMode)
		return err
	})
	return file, err
}

func (s store) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	var file *os.File
	err := s.writing(ctx, func(root *os.Root) (err error) {
		file, err = create(root, name, os.O_TRUNC)
		return err
	}, name)
	if err != nil {
		return nil, err
	}
	return &writer{file: file}, nil
}

func (s store) Put(ctx context.Context, name string, data []byte) error {
	return s.publish(ctx, name, data, func(root *os.Root, staged, name string) error {
		// Spark refuses a file whose checksums are those of its old content.
		if err := removeChecksums(root, name); err != nil {
			return err
		}
		return root.Rename(staged, name)
	})
}

func (s store) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	return s.publish(ctx, name, data, (*os.Root).Link)
}

// publish writes data under another name and has place give it the real one.
func (s store) publish(ctx context.Context, name string, data []byte, place func(root *os.Root, staged, name string) error) error {
	return s.writing(ctx, func(root *os.Root) error {
		staged := path.Join(storage.StagingDir(name, func() bool {
			_, err := root.Stat(storage.MetaDir)
			return err == nil
		}), storage.StagingPrefix+rand.Text())
		file, err := root.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
		madeStaging := errors.Is(err, fs.ErrNotExist)
		if madeStaging {
			file, err = create(root, staged, os.O_EXCL)
		}
		if err != nil {
			return err
		}
		defer root.Remove(staged) //nolint:errcheck // It is gone after a rename, and the cleaner removes a stray one.
		if len(data) > 0 {
			if _, err = file.Write(data); err == nil {
				err = file.Sync()
			}
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		madeFolder, err := inFolder(root, name, func() error { return place(root, staged, name) })
		if err != nil {
			return err
		}
		if madeFolder || madeStaging {
			return syncWithFolders(ctx, root, path.Dir(name))
		}
		return syncAndClose(root.Open(path.Dir(name)))
	}, name)
}

func (s store) MakeDir(ctx context.Context, dir string) error {
	return s.writing(ctx, func(root *os.Root) error {
		if err := root.MkdirAll(rootName(dir), dirMode); err != nil {
			return err
		}
		return syncWithFolders(ctx, root, path.Dir(dir))
	}, dir)
}

func (s store) Sync(ctx context.Context, names ...string) error {
	return unlessMissing(s.within(ctx, func(root *os.Root) error {
		return syncWithFolders(ctx, root, names...)
	}, names...))
}

// syncWithFolders syncs the names and every folder above them, any of which may
// be new. Run at once, the calls share the file system's journal commits.
func syncWithFolders(ctx context.Context, root *os.Root, names ...string) error {
	var all []string
	seen := map[string]bool{}
	for _, name := range names {
		for name = rootName(name); !seen[name]; name = path.Dir(name) {
			seen[name] = true
			all = append(all, name)
		}
	}
	return parallel.Each(ctx, len(all), parallel.Requests, func(_ context.Context, i int) error {
		return unlessMissing(syncAndClose(root.OpenFile(all[i], os.O_RDONLY|syscall.O_NONBLOCK, 0)))
	})
}

func syncAndClose(file *os.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (s store) Delete(ctx context.Context, names ...string) error {
	return unlessMissing(s.within(ctx, func(root *os.Root) error {
		for _, name := range names {
			if err := removeChecksums(root, name); err != nil {
				return err
			}
			if err := unlessMissing(root.Remove(name)); err != nil {
				return err
			}
		}
		return nil
	}, names...))
}

func removeChecksums(root *os.Root, name string) error {
	err := root.Remove(storage.ChecksumName(name))
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return nil
	}
	return unlessMissing(err)
}

func (s store) DeleteTree(ctx context.Context, dir string) error {
	return unlessMissing(s.within(ctx, func(root *os.Root) error {
		if dir == "" {
			return os.RemoveAll(s.URL())
		}
		return root.RemoveAll(dir)
	}, dir))
}
