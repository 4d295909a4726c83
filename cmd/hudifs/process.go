package main

import (
	"errors"
	"os"
	"runtime/debug"
	"runtime/pprof"
)

const (
	defaultCacheSize = 1 << 30
	// heapAllowance is what Go may hold beyond the cache. The rest of the
	// promised 1 GiB is for the program's code and the collector's overshoot.
	heapAllowance = 800 << 20
)

// ballast is never touched, and so takes no memory. It keeps the collector from running
// every few megabytes while the heap is small, which was a third of a first look-up.
var ballast []byte

// limitMemory makes the collector work harder as the process nears its bound,
// unless the user has set a bound of their own.
func limitMemory(cacheSize int64) {
	if ballast == nil {
		ballast = make([]byte, 16<<20)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(cacheSize + heapAllowance)
	}
}

// profiled runs work, under the CPU profiler if HUDIFS_CPUPROFILE names a file.
func profiled(work func() error) error {
	name := os.Getenv("HUDIFS_CPUPROFILE")
	if name == "" {
		return work()
	}
	file, err := os.Create(name)
	if err != nil {
		return usagef("HUDIFS_CPUPROFILE: %w", err)
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
