package check_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestBatchesLeaveNoLargeBuffersInThePool(t *testing.T) {
	q := apptest.Start(t, "plans: [{name: edge, anonymous: true, rules: [{name: hour, limit: 100000, window: 1h, per: ip, consistency: divided}]}]")
	batch := `{"checks": [` + strings.Repeat(`{"ip": "192.0.2.1"},`, wire.MaxBatchChecks-1) + `{"ip": "192.0.2.1"}]}`
	var answerSize int
	for range 10 {
		answerSize = len(q.Do("POST /check/batch", batch, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK).Body)
	}
	assert.Zero(t, check.DrainPool(2*wire.MaxBatchChecks, answerSize/2))
}
