package simulate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/cli/simulate"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

// noon is 10 March 2026, in Unix seconds.
const noon = 1773144000

func planOf(t require.TestingT, fields string) model.Plan {
	file, err := configfile.Parse([]byte("plans: [{name: basic, " + fields + "}]"))
	require.NoError(t, err)
	plan, err := simulate.FindPlan(&file.Config, "Basic")
	require.NoError(t, err)
	return plan
}

func run(t require.TestingT, plan model.Plan, log string, options accesslog.Options) *simulate.Report {
	report, err := simulate.Run(context.Background(), plan, []accesslog.Log{{Name: "log", Reader: strings.NewReader(log)}}, options)
	require.NoError(t, err)
	return report
}

// burst returns CSV rows for requests at one second after noon.
func burst(count, second int, cells string) string {
	return strings.Repeat(fmt.Sprintf("%d,%s\n", noon+second, cells), count)
}

func example(t *testing.T) *simulate.Report {
	t.Helper()
	plan := planOf(t, `costs: [{route: POST /links, cost: 5}], rules: [
		{name: links, limit: 3, window: 1m, algorithm: fixed_window, routes: [POST /links], counts: requests},
		{name: daily, limit: 20, window: day},
		{name: slots, limit: 1, algorithm: concurrency},
		{name: tokens, limit: 1, window: 1m, counts: tokens}]`)
	return run(t, plan, "time,subject,route,cost\n"+
		burst(5, 0, "acme,POST /links")+burst(2, 60, "acme,POST /links")+"soon,acme\n"+
		burst(1, 30, "\x1b[2Jglobex,GET /,7")+burst(1, 90, "initech,GET /"), accesslog.Options{})
}

func TestTheReportAsText(t *testing.T) {
	var text strings.Builder
	require.NoError(t, example(t).WriteText(&text, 2))
	assert.Equal(t, `Plan basic: 9 requests from 3 subjects, 2026-03-10 12:00:00 to 2026-03-10 12:01:30 UTC

Allowed            6   66.7%
Refused            3   33.3%
Subjects refused   1   33.3%
Lines skipped      1   10.0%

RULE    REFUSED   SUBJECTS   PEAK   ALLOWS
links   2         1 of 1     5      3 requests a minute per key on POST /links
daily   1         1 of 3     35     20 points a day per account

The smallest limit that leaves this share of a rule's subjects untouched:

RULE    NOW   99%   99.9%   ALL
links   3     5     5       5
daily   20    35    35      35

SUBJECT           REQUESTS   REFUSED   PEAK links   PEAK daily   REFUSED BY
acme              7          3         5            35           links 2; daily 1
"\x1b[2Jglobex"   1          0         0            7            -

And 1 more; --top N lists N subjects.
The rule "slots" is left out: it caps the requests in progress, which a replay does not follow.
The rule "tokens" is left out: it counts tokens, which a log does not have.
Skipped log, line 9: the time "soon" is not a valid time such as 2026-01-31T14:30:00Z, or a Unix time
`, text.String())
}

func TestTheReportAsJSON(t *testing.T) {
	for _, subjects := range []int{0, 1, 9} {
		var text strings.Builder
		require.NoError(t, example(t).WriteJSON(&text, subjects))
		var report struct {
			Requests, Allowed, Refused, Skipped int
			Subjects                            []json.RawMessage
		}
		require.NoError(t, json.Unmarshal([]byte(text.String()), &report))
		assert.Equal(t, []int{9, 6, 3, 1}, []int{report.Requests, report.Allowed, report.Refused, report.Skipped})
		require.Len(t, report.Subjects, min(subjects, 3))
		if subjects > 0 {
			assert.JSONEq(t, `{"subject": "acme", "requests": 7, "refused": 3, "rules": [
				{"name": "links", "refused": 2, "peak": 5, "needs": 5}, {"name": "daily", "refused": 1, "peak": 35, "needs": 35}]}`, string(report.Subjects[0]))
		}
	}
}

func TestLimitsThatLeaveMostSubjectsUntouched(t *testing.T) {
	var log strings.Builder
	log.WriteString("time,subject,cost\n")
	for n := 1; n <= 2500; n++ {
		log.WriteString(burst(1, n, fmt.Sprintf("user%d,%d", n, n)))
	}
	rule := run(t, planOf(t, "rules: [{name: minute, limit: 2475, window: 1m}]"), log.String(), accesslog.Options{}).Rules[0]
	assert.Equal(t, []simulate.Limit{2475, 2498, 2500}, []simulate.Limit{rule.LimitFor99, rule.LimitFor999, rule.LimitForAll})
	assert.EqualValues(t, 25, rule.SubjectsRefused)
}

func TestQuotasResetInTheGivenZone(t *testing.T) {
	plan := planOf(t, "rules: [{name: daily, limit: 1, window: day}]")
	const log = "time,subject\n2026-03-10T14:59:59Z,a\n2026-03-10T15:00:00Z,a\n"
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	require.NoError(t, err)
	assert.EqualValues(t, 1, run(t, plan, log, accesslog.Options{}).Refused)
	inTokyo := run(t, plan, log, accesslog.Options{Zone: tokyo})
	assert.Zero(t, inTokyo.Refused)
	assert.EqualValues(t, 1, inTokyo.Rules[0].Peak)
}

func TestARulePerAddressCountsAddressesWithinTheSubject(t *testing.T) {
	report := run(t, planOf(t, "rules: [{name: ip, limit: 2, window: 1h, per: ip}, {name: all, limit: 9, window: 1h}]"),
		"time,subject,ip\n"+burst(2, 0, "a,192.0.2.1")+burst(2, 0, "a,2001:db8::1")+burst(1, 0, "a,2001:db8::2"), accesslog.Options{})
	assert.Equal(t, []simulate.RuleStats{{Refused: 1, Peak: 3, MinLimit: 3}, {Peak: 5, MinLimit: 5}}, report.Subjects[0].Rules)
	assert.Empty(t, report.Notes)
}

func TestShadowAndLocalRulesReplayAsEnforcedAndExact(t *testing.T) {
	plan := planOf(t, "rules: [{name: minute, limit: 2, window: 1m}]")
	plan.Rules[0].Mode, plan.Rules[0].Consistency = "shadow", "divided"
	assert.EqualValues(t, 3, run(t, plan, "time,subject\n"+burst(5, 0, "a"), accesslog.Options{}).Refused)
}

func TestNotesOnWhatTheLogCannotShow(t *testing.T) {
	report := run(t, planOf(t, `rules: [
		{name: paced, limit: 10, window: 1s, algorithm: leaky_bucket},
		{name: second, limit: 10, window: 1s},
		{name: users, limit: 10, window: 1m, per: user},
		{name: addresses, limit: 10, window: 1m, per: ip},
		{name: search, limit: 1, window: 1m, routes: [/search]}]`), "time,subject\n"+burst(3, 1, "a"), accesslog.Options{})
	assert.EqualValues(t, 2, report.Delayed)
	assert.Equal(t, []string{
		`The rule "paced" may refuse less in production: the log's times are whole seconds, which bunches its requests.`,
		`The rule "users" counts per user, so each subject is treated as one user.`,
		`The rule "addresses" counts per address, so a subject without an address in the log is treated as one address.`,
		`The rule "search" matched the route of no request.`,
	}, report.Notes)
}

func TestAnInterruptEndsAReplayThatWaitsForInput(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := simulate.Run(ctx, planOf(t, "rules: []"), []accesslog.Log{{Reader: silent}}, accesslog.Options{})
	assert.ErrorIs(t, err, context.Canceled)
}
