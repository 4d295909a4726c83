package main

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for huge pages where the heap is about to grow. Many kernels give
// them only on request, which Go never makes, and faults on small ones are a twentieth of a
// load. The request lasts after the memory has gone back to the allocator untouched.
func preferHugePages() {
	var machine unix.Sysinfo_t
	if unix.Sysinfo(&machine) != nil {
		return
	}
	size := min(heapAllowance, uint64(machine.Totalram)*uint64(machine.Unit)/8)
	_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) // It is only a hint.
	debug.FreeOSMemory()
}
