package bench

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// server is a process that answers checks.
type server struct {
	*launch.Process
	cmd *exec.Cmd
	// address receives the checks. It equals mainAddress unless there is a check port.
	address, mainAddress string
	// startupTime is how long the process took to start listening.
	startupTime time.Duration
	redis       []*testenv.Node
}

func start(b *testing.B, program string, args ...string) *server {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), launch.HangTimeout)
	defer cancel()
	began := time.Now()
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Env = launch.Environ()
	process, err := launch.Start(cmd)
	require.NoError(b, err)
	b.Cleanup(func() {
		process.Kill()
		if b.Failed() {
			b.Log(process.Stderr())
		}
	})
	url, err := process.Await(ctx, launch.Listening)
	require.NoError(b, err)
	s := &server{Process: process, cmd: cmd, mainAddress: strings.TrimPrefix(url, "http://"), startupTime: time.Since(began)}
	if match := launch.CheckPort.FindStringSubmatch(process.Stdout()); match != nil {
		url = match[1]
	}
	s.address = strings.TrimPrefix(url, "http://")
	return s
}

func startGin(b *testing.B) *server {
	b.Helper()
	return start(b, os.Args[0], "-baseline", bareGin)
}

// startGinWithRedis starts a baseline that calls Redis.
func startGinWithRedis(b *testing.B, baseline string) *server {
	b.Helper()
	redis := testenv.StartNode(b, nil)
	s := start(b, os.Args[0], "-baseline", baseline, "-redis", redis.Address)
	s.redis = []*testenv.Node{redis}
	return s
}

func (s *server) run(b *testing.B, w workload) trial {
	b.Helper()
	before, cpuBefore := s.redisWork(b), s.readCPU(b)
	address := s.address
	if w.onMainPort {
		address = s.mainAddress
	}
	t := w.generate(b, address)
	t.cpu = s.readCPU(b).since(cpuBefore)
	after := s.redisWork(b)
	t.redis = redisWork{seconds: after.seconds - before.seconds, calls: after.calls - before.calls}
	return t
}

// redisWork is the CPU time and the number of script calls that Redis has used.
type redisWork struct {
	seconds, calls float64
}

func (s *server) redisWork(b *testing.B) redisWork {
	b.Helper()
	return redisWork{
		seconds: s.redisInfo(b, "CPU", "used_cpu_sys") + s.redisInfo(b, "CPU", "used_cpu_user"),
		calls:   s.redisInfo(b, "Commandstats", "cmdstat_evalsha"),
	}
}

// redisInfo sums the first number of a field of INFO, where the field is present.
func (s *server) redisInfo(b *testing.B, section, field string) (sum float64) {
	b.Helper()
	for _, node := range s.redis {
		info := node.Client.InfoMap(b.Context(), section)
		require.NoError(b, info.Err())
		if text, _, _ := strings.Cut(strings.TrimPrefix(info.Item(section, field), "calls="), ","); text != "" {
			number, err := strconv.ParseFloat(text, 64)
			require.NoError(b, err)
			sum += number
		}
	}
	return sum
}
