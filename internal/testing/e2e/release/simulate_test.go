package release_test

import (
	"path/filepath"
	"testing"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestSimulateReportsAlike(t *testing.T) {
	const log = `time,customer,route,cost
01/02/2026 10:00:00,acme,POST /links,9000
01/02/2026 10:00:01,acme,POST /links,9000
01/02/2026 10:00:02,globex,GET /links,1
not a time,globex,GET /links,1
`
	forEachRelease(t, func(t *testing.T, r release) {
		simulate := harness.Quotaline("simulate", "--config", filepath.Join(r.source(t), "examples", "snip.yaml"), "--plan", "basic",
			"--subject", "customer", "--time-zone", "Europe/Berlin", "--date-order", "dmy", "--top", "5", "--json").Stdin(log)
		released, current := snapshot{}, snapshot{}
		released.addBody(t, "report", []byte(simulate.WithProgram(r.binary(t)).Output(t)))
		current.addBody(t, "report", []byte(simulate.Output(t)))
		assertCompatible(t, r, released.changesIn(current))
	})
}
