package bench

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// cpuTimes divides the machine's CPU time, in seconds. They are all 0 on systems other than Linux.
type cpuTimes struct {
	server, load, idle float64
	// stolen is time in which a core had work, but the hypervisor ran another virtual machine.
	stolen float64
	total  float64
}

func (s *server) readCPU(b *testing.B) cpuTimes {
	b.Helper()
	if runtime.GOOS != "linux" {
		return cpuTimes{}
	}
	fs, err := procfs.NewDefaultFS()
	require.NoError(b, err)
	stat, err := fs.Stat()
	require.NoError(b, err)
	all := stat.CPUTotal
	return cpuTimes{
		server: processCPU(b, s.cmd.Process.Pid), load: processCPU(b, os.Getpid()), idle: all.Idle + all.Iowait, stolen: all.Steal,
		total: all.User + all.Nice + all.System + all.IRQ + all.SoftIRQ + all.Idle + all.Iowait + all.Steal,
	}
}

func processCPU(b *testing.B, pid int) float64 {
	b.Helper()
	process, err := procfs.NewProc(pid)
	require.NoError(b, err)
	stat, err := process.Stat()
	require.NoError(b, err)
	return stat.CPUTime()
}

func (c cpuTimes) since(earlier cpuTimes) cpuTimes {
	return cpuTimes{c.server - earlier.server, c.load - earlier.load, c.idle - earlier.idle, c.stolen - earlier.stolen, c.total - earlier.total}
}

// printCPUShares prints who had the machine during the trials. The rest is mostly Postgres.
func printCPUShares(name string, ts trials) {
	percent := func(seconds func(trial) float64) float64 {
		return ts.median(func(t trial) float64 { return 100 * seconds(t) / t.cpu.total })
	}
	fmt.Printf("    %% of the machine, for %s: server %.0f, Redis %.0f, load %.0f, idle %.0f, stolen %.0f, the rest %.0f\n", name,
		percent(func(t trial) float64 { return t.cpu.server }),
		percent(func(t trial) float64 { return t.redis.seconds }),
		percent(func(t trial) float64 { return t.cpu.load }),
		percent(func(t trial) float64 { return t.cpu.idle }),
		percent(func(t trial) float64 { return t.cpu.stolen }),
		percent(func(t trial) float64 {
			return t.cpu.total - t.cpu.server - t.redis.seconds - t.cpu.load - t.cpu.idle - t.cpu.stolen
		}))
}
