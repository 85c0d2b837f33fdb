package harness

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// WithMemoryLimit makes the command run [PlainBinary], with allocations failing beyond the given
// size. It limits the data segment, because an idle Go server reserves 1.9 GB of address space.
func (c Command) WithMemoryLimit(tb testing.TB, bytes int) Command {
	tb.Helper()
	script := fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, bytes>>10)
	c.program = "/bin/sh"
	c.args = append([]string{"-c", script, PlainBinary(tb)}, c.args...)
	return c
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// PeakMemory returns the server's peak resident memory in bytes. It needs Linux.
func (i *Instance) PeakMemory(tb testing.TB) int {
	tb.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", i.PID()))
	require.NoError(tb, err)
	match := highWaterMark.FindSubmatch(status)
	require.NotNil(tb, match, "the server has ended")
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return kibibytes << 10
}
