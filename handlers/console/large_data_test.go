package console_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const planWithEverything = `
plans:
  - name: paid
    prepaid: true
    prices: [{each: $1}]
    rules:
      - {name: minute, limit: 1, window: 1m, per: key}
      - {name: monthly, limit: 1, window: month, per: key}
      - {name: models, limit: 100, window: month, by: model}`

// addCustomer adds an account that is low on credit, and a key of the account a0. Each has
// usage and a 429, with an endpoint, a label and an address of its own.
func addCustomer(q *apptest.Instance, n int) {
	account := fmt.Sprint("a", n)
	q.API("POST /accounts", `{"name": "`+account+`", "plan": "paid", "low_balance": "$200"}`).Expect(http.StatusCreated)
	q.API("POST /accounts/"+account+"/credits", `{"id": "first", "amount": "$100"}`).Expect(http.StatusCreated)
	for i, owner := range []string{account, "a0"} {
		secret := q.API("POST /accounts/"+owner+"/keys", fmt.Sprintf(`{"name": "k%d-%d"}`, n, i)).Secret()
		q.Passes(2, fmt.Sprintf(`{"key": %q, "route": "GET /%s", "labels": {"model": "m%d"}, "ip": "203.0.113.%[3]d"}`, secret, strings.Repeat("r", n+1), n))
	}
	storeUsage(q)
}

func TestNoPageTakesMoreQueriesForMoreRows(t *testing.T) {
	t.Parallel()
	var queries *atomic.Int64
	q := apptest.Start(t, planWithEverything, func(i *apptest.Instance) {
		i.Config.DatabaseURL, queries = testenv.CountQueries(t, i.Config.DatabaseURL)
	})
	const few, many = 10, 25 // Ten requests are the fewest from which a balance is forecast.
	for n := range few {
		addCustomer(q, n)
	}
	admin, customer := q.SignIn("admin"), q.Customer("a0")
	count := func(path string) int64 {
		visitor := admin
		if strings.HasPrefix(path, "/portal") {
			visitor = customer
		}
		before := queries.Load()
		visitor.Get(path).Expect(http.StatusOK)
		return queries.Load() - before
	}
	forFew := map[string]int64{}
	for _, path := range []string{
		"/console", "/console/accounts", "/console/keys", "/console/billing", "/console/plans", "/console/networks", "/console/events", "/console/audit",
		"/console/accounts/a0", "/console/accounts/a0/limits", "/console/accounts/a0/keys", "/console/accounts/a0/billing", "/console/accounts/a0/activity",
		"/portal", "/portal/usage", "/portal/keys", "/portal/plan", "/portal/billing",
	} {
		// Background jobs can only add to a count.
		forFew[path] = slices.Min([]int64{count(path), count(path), count(path)})
		require.Positive(t, forFew[path], path)
	}

	for n := few; n < many; n++ {
		addCustomer(q, n)
	}
	require.Equal(t, many, admin.Get("/console/accounts").Find("tbody tr").Length())
	for path, most := range forFew {
		apptest.Eventually(t, fmt.Sprintf("%s takes at most %d queries", path, most), func() bool { return count(path) <= most })
	}
}

func TestAPageDoesNotWaitForWhatIsSlowToRead(t *testing.T) {
	t.Parallel()
	patient := apptest.Start(t, planWithEverything)
	addCustomer(patient, 0)
	hurried := patient.Peer(func(i *apptest.Instance) { i.SlowQuery = time.Nanosecond })

	const pending = "appear here in a moment"
	viewer, admin := hurried.SignIn("viewer"), patient.SignIn("admin")
	for _, each := range []struct {
		visitor, reference *apptest.Visitor
		path, part         string
	}{
		{viewer, admin, "/console", "#rankings"},
		{viewer, admin, "/console/keys?sort=requests", "tbody"},
		{hurried.Customer("a0"), patient.Customer("a0"), "/portal", "#causes, #peaks"},
	} {
		page := each.visitor.Get(each.path).Expect(http.StatusOK)
		assert.Contains(t, page.Text(), pending, each.path)
		apptest.Eventually(t, each.path+" is complete", func() bool {
			page = each.visitor.Get(each.path)
			return !strings.Contains(page.Text(), pending)
		})
		want := textsOf(each.reference.Get(each.path).Find(each.part))
		require.NotEmpty(t, want, each.path)
		assert.Equal(t, want, textsOf(page.Find(each.part)), each.path)
	}
}
