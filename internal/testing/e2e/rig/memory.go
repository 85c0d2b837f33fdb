package rig

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Capped makes a command of the binary fail any allocation past so many bytes. It limits
// the data segment and not the address space, of which an idle Go server reserves 1.9 GB.
func (c Command) Capped(tb testing.TB, bytes int) Command {
	tb.Helper()
	script := fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, bytes>>10)
	c.program, c.args = "/bin/sh", append([]string{"-c", script, PlainBinary(tb)}, c.args...)
	return c
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// PeakMemory returns the most bytes that the server has had resident. It needs Linux.
func (i *Instance) PeakMemory(tb testing.TB) int {
	tb.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", i.ID()))
	require.NoError(tb, err)
	match := highWaterMark.FindSubmatch(status)
	require.NotNil(tb, match, "the server has ended")
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return kibibytes << 10
}
