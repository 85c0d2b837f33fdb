package check_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

// llmModels are the limits a minute, and the prices in cents for a million tokens, that llm.yaml is meant to give.
var llmModels = []struct {
	name                    string
	requests, input, output int64
	inputCents, outputCents int64
}{
	{"wren-1", 4000, 900_000, 200_000, 10, 40},
	{"wren-2", 4000, 800_000, 160_000, 25, 100},
	{"wren-code", 2000, 600_000, 120_000, 30, 120},
	{"wren-vision", 1000, 500_000, 100_000, 50, 150},
	{"heron-1", 1000, 400_000, 80_000, 200, 800},
	{"heron-2", 800, 300_000, 60_000, 300, 1500},
	{"heron-code", 500, 250_000, 50_000, 350, 1400},
	{"heron-vision", 300, 200_000, 40_000, 400, 1600},
	{"condor-1", 200, 90_000, 20_000, 1000, 4000},
	{"condor-2", 100, 80_000, 16_000, 1500, 6000},
	{"condor-code", 60, 60_000, 12_000, 1800, 7200},
	{"condor-vision", 30, 40_000, 8000, 2000, 8000},
	{"unlisted", 10, 20_000, 4000, 2500, 10_000},
}

// startLLM starts on llm.yaml, with a credit for its prepaid account.
func startLLM(t *testing.T, amount string) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, apptest.Example(t, "llm.yaml"))
	q.API("POST /accounts/example-studio/credits", fmt.Sprintf(`{"id": "first", "amount": %q}`, amount)).Expect(http.StatusCreated)
	return q
}

func completion(modelName string, input, output int64) string {
	return fmt.Sprintf(`{"key": "sample-example-studio-chat-key", "reserve": true, "labels": {"model": %q},
		"units": {"input_tokens": %d, "output_tokens": %d}}`, modelName, input, output)
}

// spending returns a check that brings its own price, and claims a project that its key's label overrides.
func spending(key, amount string) string {
	return fmt.Sprintf(`{"key": "sample-example-%s-key", "reserve": true, "labels": {"project": "chat"}, "units": {"spend": %q}}`, key, amount)
}

func refusalOf(q *apptest.Instance, body string) wire.Answer {
	return q.Check(body).Expect(http.StatusTooManyRequests).Answer()
}

func TestTheLLMPlanHasUnderFortyLines(t *testing.T) {
	t.Parallel()
	plan := regexp.MustCompile(`(?s)\n(  - name: pay-as-you-go\n.*?)\n+  - name: `).FindStringSubmatch(apptest.Example(t, "llm.yaml"))
	require.NotNil(t, plan)
	lines := strings.Split(plan[1], "\n")
	assert.Less(t, len(lines), 40)
	for _, line := range lines {
		assert.LessOrEqual(t, len(line), 100, line)
	}
}

func TestLLMGivesItsNumbers(t *testing.T) {
	q := startLLM(t, "$100")
	assert.NotContains(t, q.Apply(q.API("GET /config", "").Body).Body, "update", "an export applies back unchanged")
	var spent int64
	spendAll := func(body string, want int64) {
		answer := q.Check(body).Expect(http.StatusOK).Answer()
		post(q, "settle", reservationBody(answer.Reservation)).Expect(http.StatusOK)
		assert.Equal(t, want, *answer.Spend, body)
		spent += want
	}
	// The models use up their limits within the same minute, which shows that each counts apart.
	for _, m := range llmModels {
		spendAll(completion(m.name, m.input, 0), m.input*m.inputCents/100)
		assert.Equal(t, "input", refusalOf(q, completion(m.name, 1, 0)).Rule, m.name)
	}
	q.Clock.Advance(2 * time.Minute)
	for _, m := range llmModels {
		spendAll(completion(m.name, 0, m.output), m.output*m.outputCents/100)
		assert.Equal(t, "output", refusalOf(q, completion(m.name, 0, 1)).Rule, m.name)
	}
	q.Clock.Advance(2 * time.Minute)
	for _, m := range llmModels {
		q.API("PUT /accounts/example-studio/counters/requests", fmt.Sprintf(`{"label": %q, "used": %d}`, m.name, m.requests-2)).Expect(http.StatusOK)
		assert.Equal(t, 2, passesAndSettles(q, 3, completion(m.name, 0, 0)), m.name)
		refused := refusalOf(q, completion(m.name, 0, 0))
		assert.Equal(t, []string{"requests", m.name}, []string{refused.Rule, refused.Label})
	}
	assert.Equal(t, spent, apptest.Decode[model.Balance](q.API("GET /accounts/example-studio/balance", "")).Spent)

	q.Clock.Advance(2 * time.Minute)
	assert.Equal(t, 20, q.Passes(25, completion("wren-1", 0, 0)), "streams")
}

func TestLLMProjectsHaveTheirOwnBudgets(t *testing.T) {
	q := startLLM(t, "$5000")
	assert.Equal(t, 3, passesAndSettles(q, 3, spending("studio-notebook", "$10")))
	assert.Equal(t, 2, passesAndSettles(q, 3, spending("studio-evals", "$10")), "the project's keys share its $50")
	refused := refusalOf(q, spending("studio-notebook", "$10"))
	assert.Equal(t, []string{"projects", "research"}, []string{refused.Rule, refused.Label})
	assert.Equal(t, 2, passesAndSettles(q, 3, spending("studio-chat", "$1000")))
}

func TestAnLLMStreamHoldsItsEstimateUntilItIsSettled(t *testing.T) {
	q := startLLM(t, "$1")
	stream := completion("condor-1", 10_000, 10_000)
	first := q.Check(stream).Expect(http.StatusOK).Answer()
	assert.EqualValues(t, 500_000, *first.Spend)
	another := completion("condor-2", 10_000, 10_000)
	assert.Equal(t, wire.BalanceExhausted, refusalOf(q, another).Reason)

	settled := post(q, "settle", fmt.Sprintf(`{"reservation": %q, "units": {"output_tokens": 500}}`, first.Reservation))
	assert.EqualValues(t, 120_000, *settled.Expect(http.StatusOK).Answer().Spend)
	q.Check(another).Expect(http.StatusOK)
}

func TestLLMOverageAndTrial(t *testing.T) {
	q := startLLM(t, "$1")
	assert.Equal(t, 4, passesAndSettles(q, 5, spending("lab-backend", "$250")), "past the $200 included, up to $1,000")
	assert.Equal(t, 5, passesAndSettles(q, 6, spending("newcomer-first", "$1")))

	q.Clock.Set("2026-04-01T00:00:00Z")
	assert.Equal(t, wire.BalanceExhausted, refusalOf(q, spending("newcomer-first", "$1")).Reason, "the trial has ended")
	assert.NotContains(t, q.Apply(apptest.Example(t, "llm.yaml")).Body, "update", "applying the file again starts no second trial")
}
