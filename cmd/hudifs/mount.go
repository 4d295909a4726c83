package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/adrg/xdg"
	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"hudifs/cache"
	"hudifs/engine/storage/lakeurl"
	"hudifs/fusefs"
	"hudifs/snapshot"
)

type mountOptions struct {
	background, readOnly, allowOther, jsonLog bool
	format, metricsAddress                    string
	refresh                                   time.Duration
	cacheSize, diskCacheSize                  byteSize
	cacheDir, stateDir                        folder
}

func newMountCommand() *cobra.Command {
	options := mountOptions{format: "csv", cacheSize: defaultCacheSize, diskCacheSize: 4 << 30}
	command := &cobra.Command{
		Use:   "mount LAKE MNT",
		Short: "Show a lake's tables as directories",
		Long: `Mount a table, a folder of tables, or folders of such folders at MNT, which is
created if missing. SIGTERM or Ctrl-C finishes the commits in progress and
unmounts. After a crash, mounting again clears the dead mount and recovers.

The log goes to standard error, or with --background to mount.log in the state folder.`,
		Example: `  hudifs mount lake mnt --background
  hudifs mount s3://bucket/lake mnt --read-only --format parquet
  mount -t fuse.hudifs /srv/lake /mnt/lake -o allow_other,cache_size=4GiB`,
		Args: namedArgs,
		RunE: options.run,
	}
	flags := command.Flags()
	flags.BoolVar(&options.background, "background", false, "return once the mount is ready, and leave it running")
	addChoiceFlag(command, &options.format, "format", "the data file that listings show", "csv", "tsv", "jsonl", "parquet")
	flags.BoolVar(&options.readOnly, "read-only", false, "take no drops and never write to the lake")
	flags.BoolVar(&options.allowOther, "allow-other", false, "let other users in, with the rights they have in the lake")
	flags.DurationVar(&options.refresh, "refresh", time.Second, "how soon other writers' commits appear, on S3 and HDFS")
	flags.Var(&options.cacheSize, "cache-size", "memory for rendered rows")
	flags.Var(&options.diskCacheSize, "disk-cache-size", "the most that the cache folder holds")
	addFolderFlag(command, &options.cacheDir, "cache-dir", "folder for the disk cache, which is safe to delete", "XDG_CACHE_HOME", xdg.CacheHome)
	addStateFlag(command, &options.stateDir)
	flags.StringVar(&options.metricsAddress, "metrics", "", "serve Prometheus metrics at this `address`, such as 127.0.0.1:9464")
	flags.BoolVar(&options.jsonLog, jsonFlag, false, "log as JSON lines")
	return command
}

func (o *mountOptions) run(command *cobra.Command, args []string) error {
	if o.refresh < 0 {
		return usagef("--refresh cannot be negative")
	}
	if o.background {
		return startInBackground(command, args, o.stateDir)
	}
	err := o.serve(command.Context(), args[0], args[1])
	if err != nil {
		notify(statusPrefix + err.Error())
	}
	return err
}

// serve runs the mount until it is unmounted or ctx ends.
func (o *mountOptions) serve(ctx context.Context, lake, mountPoint string) error {
	mountPoint, err := filepath.Abs(mountPoint)
	if err != nil {
		return err
	}
	// Under `hudifs mount 2>&1 | tee log`, Ctrl-C ends the log's reader first.
	signal.Ignore(syscall.SIGPIPE)
	slog.SetDefault(o.logger().With("mount", mountPoint))
	limitMemory(int64(o.cacheSize))
	preferHugePages()
	options := fusefs.Options{
		MountPoint: mountPoint, ReadOnly: o.readOnly, AllowOther: o.allowOther, Refresh: o.refresh, StateDir: string(o.stateDir),
	}
	if options.Format, err = snapshot.ParseFormat(o.format); err != nil {
		return err
	}
	if o.metricsAddress != "" {
		if options.Metrics, err = serveMetrics(o.metricsAddress); err != nil {
			return err
		}
	}
	// Commits must outlive the signal that ends ctx.
	lasting := context.WithoutCancel(ctx)
	// Remote files and views each keep a subfolder of their own.
	half := int64(o.diskCacheSize) / 2
	options.Lake, err = openStore(lasting, lake, lakeurl.Options{CacheDir: string(o.cacheDir), CacheBytes: half})
	if err != nil {
		return err
	}
	options.Cache, err = cache.New(cache.Options{MemoryBytes: int64(o.cacheSize), Dir: string(o.cacheDir), DiskBytes: half})
	if err != nil {
		return err
	}
	// The cache is never closed: programs may still be reading when the process ends.
	server, err := fusefs.Mount(lasting, options)
	if err != nil {
		return err
	}
	slog.Info("mounted", "lake", options.Lake.URL())
	notify(daemon.SdNotifyReady)

	running, unmounted := context.WithCancel(ctx)
	go func() {
		server.Wait()
		unmounted()
	}()
	<-running.Done()
	notify(daemon.SdNotifyStopping)
	defer slog.Info("unmounted")
	return server.Shutdown(lasting)
}

func (o *mountOptions) logger() *slog.Logger {
	if o.jsonLog {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}
