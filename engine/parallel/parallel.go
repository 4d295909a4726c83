// Package parallel spreads work over goroutines. A panic in one of them becomes
// an error, because it would otherwise take down every table of a mount.
package parallel

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Requests is the number of workers for jobs that mostly wait on storage.
const Requests = 32

// Cores is the number of workers for jobs that compute.
func Cores() int { return max(runtime.GOMAXPROCS(0)-int(spare.Load()), 1) }

var spare atomic.Int32

// AddSpareThreads lets Go run a few more goroutines at once than Cores. One that returns
// from a system call then need not wait for a worker to yield, while a core that another
// has left for the kernel stays idle.
func AddSpareThreads() {
	const threads = 2
	runtime.GOMAXPROCS(Cores() + threads)
	spare.Store(threads)
}

// Each calls do for 0 to n-1, in that order, on at most workers goroutines. It
// stops at the first error.
func Each(ctx context.Context, n, workers int, do func(ctx context.Context, i int) error) error {
	if n == 1 {
		return Guard(func() error { return do(ctx, 0) })
	}
	var group *errgroup.Group
	if workers > 1 {
		group, ctx = errgroup.WithContext(ctx)
	}
	var next atomic.Int64
	work := func() error {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := do(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	if group == nil {
		return Guard(work)
	}
	for range min(n, workers) {
		group.Go(func() error { return Guard(work) })
	}
	return group.Wait()
}

// Guard runs do and reports a panic in it as an error.
func Guard(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("internal error", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return do()
}

// All runs jobs at once, and stops at the first error.
func All(ctx context.Context, jobs ...func(context.Context) error) error {
	return Each(ctx, len(jobs), len(jobs), func(ctx context.Context, i int) error { return jobs[i](ctx) })
}
