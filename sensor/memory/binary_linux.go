package memory

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// releaseBinary unmaps the program's own read-only pages. Every library's
// initialiser has touched some, and the kernel has mapped their neighbours too.
// Those that are used again come back from the page cache.
func releaseBinary() {
	self, err := os.Executable()
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		var access string
		if n, _ := fmt.Sscanf(line, "%x-%x %s", &from, &to, &access); n == 3 && err == nil && !strings.Contains(access, "w") && strings.HasSuffix(line, " "+self+"\n") {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, to-from, syscall.MADV_DONTNEED) // it is only advice
		}
	}
}
