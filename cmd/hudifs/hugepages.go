package main

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for huge pages where the heap is about to grow. Many kernels give
// them only on request, which Go never makes, and faults on small ones are a twentieth of a
// load. The request lasts after the memory has gone back to the allocator untouched.
var preferHugePages = sync.OnceFunc(func() {
	var machine unix.Sysinfo_t
	var space unix.Rlimit
	if unix.Sysinfo(&machine) != nil || unix.Getrlimit(unix.RLIMIT_AS, &space) != nil || space.Cur != unix.RLIM_INFINITY {
		return
	}
	advise(min(heapAllowance, machine.Totalram*uint64(machine.Unit)/8))
	debug.FreeOSMemory()
})

// briefCommand is how long a command runs before huge pages repay the milliseconds of asking.
const briefCommand = 100 * time.Millisecond

// advise goes in pieces, with the collector off. Go clears all of an allocation if any of
// it has been used before, which would make the whole size resident.
func advise(size uint64) {
	const pieceSize = 8 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	pieces := make([][]byte, size/pieceSize)
	for i := range pieces {
		pieces[i] = make([]byte, pieceSize)
		_ = unix.Madvise(pieces[i], unix.MADV_HUGEPAGE) // It is only a hint.
	}
	runtime.KeepAlive(pieces)
}
