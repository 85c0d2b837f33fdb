package release_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// Each plan's checks take another way through the gateway. The rules fail closed, so a degraded check
// gets a 503. The plan "capped" has one account, which uses up its quota at the start.
const (
	cappedQuota = 10
	loadPlans   = `
plans:
  - {name: proxied, rules: [{name: monthly, limit: 1000000000, window: month, on_failure: closed}]}
  - {name: reserving, rules: [{name: monthly, limit: 1000000000, window: month, on_failure: closed}]}
  - {name: capped, rules: [{name: monthly, limit: %d, window: month, on_failure: closed}]}
`
	cappedAccount = "capped-0"
	// maxChecks is how many checks of one kind may be unanswered.
	maxChecks = 200
)

// workload sends requests through a gateway at a steady rate, and records the answers. It never retries.
type workload struct {
	gateway  *gateway
	accounts int // on each plan other than capped
	client   *http.Client
	stopping <-chan struct{}
	senders  sync.WaitGroup
	// stop returns once every request has been answered.
	stop func()

	mu       sync.Mutex
	totals   map[string]harness.Totals // by account
	answered int
	failures []error
	slowest  slowest
}

// slowest holds the longest times that a check and a write of the admin API took.
type slowest struct{ check, write time.Duration }

func secretOf(account string) string { return "the-secret-of-" + account }

// newWorkload creates the load's plans and accounts.
func newWorkload(tb testing.TB, g *gateway, accounts int, instances []*harness.Instance) *workload {
	tb.Helper()
	config := fmt.Appendf(nil, loadPlans+"accounts:\n", cappedQuota)
	for plan, count := range map[string]int{"proxied": accounts, "reserving": accounts, "capped": 1} {
		for n := range count {
			name := fmt.Sprint(plan, "-", n)
			config = fmt.Appendf(config, "  - {name: %s, plan: %s, %s, keys: [{name: main, secret: %s}]}\n", name, plan, calendar, secretOf(name))
		}
	}
	instances[0].Apply(tb, string(config))
	for _, instance := range instances {
		instance.AwaitKey(tb, secretOf(cappedAccount))
	}
	l := &workload{
		gateway: g, accounts: accounts, totals: map[string]harness.Totals{},
		// On a reused connection, the client would retry a failed GET by itself.
		client: &http.Client{Timeout: harness.HangTimeout, Transport: &http.Transport{DisableKeepAlives: true}},
	}
	stopping := make(chan struct{})
	l.stopping = stopping
	l.stop = sync.OnceFunc(func() {
		close(stopping)
		l.senders.Wait()
	})
	tb.Cleanup(l.stop)
	return l
}

// startGatewayChecks sends requests to the service behind the gateway, and a tenth as many for the capped account.
func (l *workload) startGatewayChecks(perSecond int) {
	l.repeat(perSecond, maxChecks, func(n int) error { return l.callService(fmt.Sprint("proxied-", n%l.accounts)) })
	l.repeat(perSecond/10, maxChecks, func(int) error { return l.callService(cappedAccount) })
}

// startPosts makes and settles reservations, and writes to the admin API up to five times a second.
func (l *workload) startPosts(perSecond int) {
	l.repeat(perSecond, maxChecks, func(n int) error { return l.reserveAndSettle(fmt.Sprint("reserving-", n%l.accounts)) })
	l.repeat(5, 1, l.write)
}

// repeat calls send at a steady rate. It waits for earlier calls only while maxUnanswered are in progress.
func (l *workload) repeat(perSecond, maxUnanswered int, send func(n int) error) {
	unanswered := make(chan struct{}, maxUnanswered)
	l.senders.Go(func() {
		ticker := time.NewTicker(time.Second / time.Duration(perSecond))
		defer ticker.Stop()
		for n := 0; ; n++ {
			select {
			case <-l.stopping:
				return
			case <-ticker.C:
			}
			unanswered <- struct{}{}
			l.senders.Go(func() {
				err := send(n)
				<-unanswered
				l.mu.Lock()
				defer l.mu.Unlock()
				l.answered++
				if err != nil {
					l.failures = append(l.failures, err)
				}
			})
		}
	})
}

func (l *workload) callService(account string) error {
	status, body, err := l.send(&l.slowest.check, http.MethodGet, l.gateway.apiURL+"/links/1", secretOf(account), "")
	switch {
	case err != nil:
		return err
	case status == http.StatusOK && string(body) == account:
		l.count(account, harness.Totals{Allowed: 1, Cost: 1})
	case status == http.StatusTooManyRequests && account == cappedAccount:
		l.count(account, harness.Totals{Refused: 1})
	default:
		return fmt.Errorf("a request of %s got %d: %s", account, status, body)
	}
	return nil
}

// reserveAndSettle makes two calls, which the gateway may give to different instances.
func (l *workload) reserveAndSettle(account string) error {
	const estimate, cost = 5, 3
	reserved, err := l.postCheck("/check", fmt.Sprintf(`{"account": %q, "cost": %d, "reserve": true}`, account, estimate))
	if err != nil {
		return err
	}
	if _, err := l.postCheck("/check/settle", fmt.Sprintf(`{"reservation": %q, "cost": %d}`, reserved.Reservation, cost)); err != nil {
		return err
	}
	l.count(account, harness.Totals{Allowed: 1, Cost: cost})
	return nil
}

func (l *workload) postCheck(path, request string) (answer harness.CheckResponse, _ error) {
	status, body, err := l.send(&l.slowest.check, http.MethodPost, l.gateway.quotalineURL+path, harness.AdminToken, request)
	if err != nil {
		return answer, err
	}
	if status != http.StatusOK || json.Unmarshal(body, &answer) != nil || answer.Degraded || answer.Replayed {
		return answer, fmt.Errorf("POST %s got %d: %s", path, status, body)
	}
	return answer, nil
}

func (l *workload) write(n int) error {
	url := fmt.Sprint(l.gateway.quotalineURL, "/api/v1/accounts/proxied-", n%l.accounts)
	status, body, err := l.send(&l.slowest.write, http.MethodPatch, url, harness.AdminToken, fmt.Sprintf(`{"display_name": "Write %d"}`, n))
	if err == nil && status != http.StatusOK {
		return fmt.Errorf("a write got %d: %s", status, body)
	}
	return err
}

// send makes a request, and raises longest to the time that the request took.
func (l *workload) send(longest *time.Duration, method, url, token, body string) (status int, _ []byte, _ error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body)) //nolint:noctx // A cancelled check may or may not have been counted.
	if err != nil {
		return 0, nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	start := time.Now()
	response, err := l.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	l.mu.Lock()
	defer l.mu.Unlock()
	*longest = max(*longest, time.Since(start))
	return response.StatusCode, text, err
}

func (l *workload) count(account string, more harness.Totals) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.totals[account] = sum(l.totals[account], more)
}

// awaitAnswers waits for further answers, and fails the test if any so far was wrong.
func (l *workload) awaitAnswers(tb testing.TB, count int) {
	tb.Helper()
	answered := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.answered
	}
	goal := answered() + count
	harness.WaitUntil(tb, "further answers", func() bool { return answered() >= goal })
	l.requireNoFailure(tb)
}

func (l *workload) requireNoFailure(tb testing.TB) {
	tb.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.failures) > 0 {
		require.NoError(tb, l.failures[0], "the first of %d failures", len(l.failures))
	}
}

// takeSlowest returns the longest times since it was last called.
func (l *workload) takeSlowest() slowest {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.slowest
	l.slowest = slowest{}
	return taken
}
