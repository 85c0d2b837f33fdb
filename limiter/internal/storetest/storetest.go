// Package storetest holds the contract tests that every store must pass.
package storetest

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// Run tests the stores that open returns. They may share one server, because
// every test uses its own subjects.
func Run(t *testing.T, open func(*testing.T) limiter.Store) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, limiter.Store){
		"a refusal charges no rule":                 refusalChargesNoRule,
		"concurrent checks allow exactly the limit": concurrentChecksAllowExactlyTheLimit,
		"remaining counts down to zero":             remainingCountsDown,
		"a cost above the limit charges nothing":    oversizedCostChargesNothing,
		"a limit of zero blocks":                    zeroLimitBlocks,
		"a unit of 0 is refused when used up":       zeroAmountIsRefusedOnlyWhenUsedUp,
		"a free route passes a used-up rule":        freeRoutePassesAUsedUpRule,
		"a peek charges nothing":                    peekChargesNothing,
		"buckets refill on the exact interval":      bucketsRefillExactly,
		"the largest limit reads back":              largestLimitReadsBack,
		"a leaky bucket delays, then refuses":       leakyBucketDelays,
		"a steady client gets its full limit":       steadyClientGetsItsLimit,
		"a full log drains entry by entry":          fullLogDrains,
		"the binding rule":                          bindingRule,
		"the clock steps back":                      clockStepsBack,
		"a month rolls over":                        monthRollsOver,
		"a daylight saving day resets once":         daylightSavingDayResetsOnce,
		"a new calendar waits for the period":       newCalendarWaitsForThePeriod,
		"an unspent quota takes a new calendar":     unspentQuotaTakesANewCalendar,
		"a refusal ends with a temporary limit":     refusalEndsWithATemporaryLimit,
		"a scheduled change includes usage":         retryAfterAChangeIncludesUsage,
		"scheduled changes satisfy every rule":      retryAfterAChangeSatisfiesEveryRule,
		"a changed limit keeps the spending":        changedLimitKeepsSpending,
		"a new plan keeps the spending":             newPlanKeepsSpending,
		"a counter can be set":                      counterCanBeSet,
		"Per selects the counter":                   perSelectsTheCounter,
		"addresses are normalised":                  addressesAreNormalised,
		"record names cannot collide":               recordNamesCannotCollide,
		"slots are capped and freed":                slotsAreCappedAndFreed,
		"slots are taken with the other rules":      slotsAreTakenWithTheOtherRules,
		"an extended slot outlives its TTL":         extendedSlotOutlivesItsTTL,
		"slots can be skipped or cleared":           slotsCanBeSkippedOrCleared,
		"settling acts once":                        settlingActsOnce,
		"an excess is charged past the limit":       excessIsChargedPastTheLimit,
		"a refund stays in its window":              refundStaysInItsWindow,
		"a refund stops at zero":                    refundStopsAtZero,
		"settling ends an hour after expiry":        settlingEndsAnHourAfterExpiry,
		"settling follows a changed plan":           settlingFollowsAChangedPlan,
		"a repeat is charged once":                  repeatIsChargedOnce,
		"a repeat must be the same check":           repeatMustBeTheSameCheck,
		"a shadow counts as if enforced":            shadowCountsAsIfEnforced,
		"independent shadows count separately":      independentShadowsCountSeparately,
		"an independent shadow reserves":            independentShadowSettlesWhatItCharged,
		"a shadow ignores what others refuse":       shadowIgnoresWhatOthersRefuse,
		"a shadow settles only what it charged":     shadowSettlesOnlyWhatItCharged,
		"quotas are restored from checkpoints":      quotasAreRestoredFromCheckpoints,
		"checkpoints keep resets and refunds":       checkpointsKeepResetsAndRefunds,
		"a checkpoint keeps the running period":     checkpointKeepsTheRunningPeriod,
		"checkpoints follow a new calendar":         checkpointsFollowANewCalendar,
		"a meter totals what is allowed":            meterTotalsWhatIsAllowed,
		"a meter takes a late refund":               meterTakesALateRefundInItsPeriod,
		"a final meter takes no refund":             meterTakesARefundNowIfItsPeriodIsFinal,
		"a meter follows a set counter":             settingACounterMovesOnlyItsQuotasTotal,
		"a meter adds a check without rules later":  meterAddsACheckThatNeedsNoStoreLater,
		"a meter outgrows a counter":                meterOutgrowsACounter,
		"a meter drops old periods":                 meterDropsOldPeriods,
		"When selects by labels":                    whenSelectsByLabels,
		"By counts each value apart":                byCountsEachValueApart,
		"By caps slots for each value":              byCapsSlotsForEachValue,
		"a value is settled and set by itself":      valueIsSettledAndSetByItself,
		"a value's quota is restored":               valuesQuotaIsRestored,
		"a value has its own limit changes":         valueHasItsOwnLimitChanges,
		"a price is rounded up once":                priceIsRoundedUpOnce,
		"a path gets its highest price":             pathGetsItsHighestPrice,
		"money has counters of its own":             moneyHasCountersOfItsOwn,
		"money is metered without rules":            moneyIsMeteredWithoutRules,
		"a settlement keeps its price":              settlementKeepsItsPrice,
		"a balance allows exactly what it holds":    balanceAllowsExactlyWhatItHolds,
		"a balance is drawn with the rules":         balanceIsDrawnWithTheRules,
		"only a settlement overdraws a balance":     onlyASettlementOverdrawsABalance,
		"a balance takes the latest credits":        balanceTakesTheLatestCredits,
		"a lost balance allows nothing":             lostBalanceAllowsNothing,
		"a balance is read with its meter":          balanceIsReadWithItsMeter,
		"a balance never saturates":                 balanceNeverSaturates,
		"agrees with a naive model":                 agreesWithModel,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// burstAlgorithms lists the algorithms that allow a full limit at one instant.
var burstAlgorithms = []limiter.Algorithm{limiter.FixedWindow, limiter.SlidingWindow, limiter.SlidingLog, limiter.TokenBucket}

// rateAlgorithms lists every algorithm except Concurrency.
var rateAlgorithms = append([]limiter.Algorithm{limiter.LeakyBucket}, burstAlgorithms...)

// freeRoute costs 0 in every plan of these tests.
const freeRoute = "GET /health"

// fixture is one subject on one plan, under a clock that starts on a whole hour.
type fixture struct {
	t       *testing.T
	clock   *testenv.Clock
	limiter *limiter.Limiter
	request limiter.Request
}

func newFixture(t *testing.T, store limiter.Store, rules ...limiter.Rule) *fixture {
	t.Helper()
	s := &fixture{t: t, clock: testenv.NewClock("2027-01-01T12:00:00Z")}
	s.limiter = limiter.New(store, limiter.WithClock(s.clock.Now))
	s.request.Subject = limiter.Subject{Account: rand.Text(), Key: "key"}
	s.usePlan(rules...)
	return s
}

// forEachAlgorithm runs a test on a rule under each of the algorithms.
func forEachAlgorithm(t *testing.T, algorithms []limiter.Algorithm, rule limiter.Rule, test func(*testing.T, limiter.Rule)) {
	t.Helper()
	for _, algorithm := range algorithms {
		rule.Algorithm = algorithm
		t.Run(string(algorithm), func(t *testing.T) { test(t, rule) })
	}
}

// usePlan moves the subject to a new plan.
func (s *fixture) usePlan(rules ...limiter.Rule) {
	s.t.Helper()
	plan, err := limiter.NewPlan(rand.Text(), rules, limiter.Cost{Route: freeRoute})
	require.NoError(s.t, err)
	s.request.Plan = plan
}

func (s *fixture) check() *limiter.Decision {
	s.t.Helper()
	return s.spend(1)
}

func (s *fixture) spend(cost int64) *limiter.Decision {
	s.t.Helper()
	request := s.request
	request.Cost = &cost
	return s.decide(request)
}

func (s *fixture) checkFreeRoute() *limiter.Decision {
	s.t.Helper()
	request := s.request
	request.Route = freeRoute
	return s.decide(request)
}

func (s *fixture) decide(request limiter.Request) *limiter.Decision {
	s.t.Helper()
	decision, err := s.limiter.Check(s.t.Context(), request)
	require.NoError(s.t, err)
	require.NoError(s.t, decision.Failure)
	return decision
}

// countAllowed makes that many checks, and returns how many are allowed.
func (s *fixture) countAllowed(checks int) (allowed int) {
	s.t.Helper()
	for range checks {
		if s.check().Allowed {
			allowed++
		}
	}
	return allowed
}

func (s *fixture) used() (used []int64) {
	s.t.Helper()
	standings, err := s.limiter.Standings(s.t.Context(), s.request)
	require.NoError(s.t, err)
	for _, standing := range standings {
		used = append(used, standing.Used)
	}
	return used
}

func rule(limit int64, window time.Duration) limiter.Rule {
	return limiter.Rule{Name: window.String(), Limit: limit, Window: window}
}

func slots(limit int64) limiter.Rule {
	return limiter.Rule{Name: "slots", Limit: limit, Algorithm: limiter.Concurrency}
}

func quota(limit int64, period limiter.Period) limiter.Rule {
	return limiter.Rule{Name: string(period), Limit: limit, Period: period}
}
