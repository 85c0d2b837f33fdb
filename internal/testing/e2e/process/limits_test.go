//go:build linux

package process_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestAStartOnAFullDiskReportsTheFreeSpace(t *testing.T) {
	t.Parallel()
	// The small disk is mounted in the command's own namespace, so it disappears when the command
	// ends.
	unshare := "unshare --mount"
	if os.Geteuid() != 0 {
		unshare = "unshare --mount --map-current-user --keep-caps"
	}
	for name, prepare := range map[string]string{
		"new data":     "mount -t tmpfs -o size=8m disk $DISK",
		"earlier data": "mount -t tmpfs -o size=200m disk $DISK; cp -a $DATA/. $DISK; fallocate -l $(df --output=avail -B1 $DISK | tail -1) $DISK/filler",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, disk := testenv.Folder(t), testenv.Folder(t)
			if strings.Contains(prepare, "$DATA") {
				require.NoError(t, harness.Serve("--data-dir", data).Start(t).Stop())
			}
			result := harness.Shell(fmt.Sprintf("%s sh -ec '%s; exec \"$BINARY\" serve --data-dir $DISK'", unshare, prepare)).
				Env("BINARY="+harness.Binary(), "DATA="+data, "DISK="+disk).Run(t)
			assert.Equal(t, 1, result.ExitCode)
			assert.Regexp(t, "the disk that holds "+disk+`\S* has only .*B of space left`, result.Stderr)
		})
	}
}

func TestBothPortsOutliveALackOfFileDescriptors(t *testing.T) {
	t.Parallel()
	const descriptors = 100
	stores := harness.NewStores(t)
	server := harness.Shell(fmt.Sprintf("ulimit -n %d; exec %q serve --check-listen 127.0.0.1:0 --shutdown-delay 0s", descriptors, harness.Binary())).
		Env("QUOTALINE_DATABASE_URL="+stores.DatabaseURL, "QUOTALINE_REDIS_URL="+stores.Redis.URL).Start(t)

	var conns []net.Conn
	for _, url := range []string{server.CheckURL, server.URL} {
		for range descriptors + 10 {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://"))
			require.NoError(t, err)
			conns = append(conns, conn)
		}
	}
	harness.WaitUntil(t, "the descriptors to run out", func() bool { return strings.Contains(server.Stderr(), "too many open files") })
	for _, conn := range conns {
		require.NoError(t, conn.Close())
	}

	for _, url := range []string{server.CheckURL, server.URL} {
		assert.Equal(t, "ok\n", harness.Shell("curl -sS "+url+"/healthz").Output(t))
	}
	require.NoError(t, server.Stop())
}
