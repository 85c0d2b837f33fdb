package limiter

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/limiter/memstore"
)

// The places that copy some of a rule's fields by hand.
const (
	inCounterID     = "the counter's ID"
	inCounter       = "kernel.Counter"
	inPendingCharge = "a pending charge"
	inCheckpoint    = "Checkpoint"
	inLimitChange   = "LimitChange"
)

var ruleFields = map[string][]string{
	"Name":        {inCounterID, inPendingCharge, inCheckpoint},
	"Limit":       {inCounter, inPendingCharge, inCheckpoint, inLimitChange},
	"Window":      {inCounterID, inCounter}, // A quota has no Window.
	"Period":      {inCounterID, inPendingCharge, inCheckpoint},
	"Algorithm":   {inCounterID, inCounter}, // A quota is always a FixedWindow.
	"Burst":       {inCounter, inLimitChange},
	"MaxDelay":    {inCounter},
	"Per":         {inCounterID, inPendingCharge, inCheckpoint},
	"Routes":      {},                              // matchRules reads it.
	"When":        {},                              // matchRules reads it.
	"By":          {inPendingCharge, inCheckpoint}, // counterFor and addCounter read it.
	"Limits":      {},                              // LimitFor reads it.
	"Counts":      {},                              // matchRules and finalAmount read it.
	"OnFailure":   {},                              // decideWithoutStore reads it.
	"Consistency": {},                              // countsLocally reads it.
	"Shadow":      {inPendingCharge, inCheckpoint}, // addCounter reads it.
	"Independent": {inCounter},
}

const newRuleFieldSteps = `Rule.%s is new. Handle it in each place that applies, then list those places in ruleFields:
  - rule.go: give it a default in withDefaults (which must also clone a slice or map), and check it in validate.
  - evaluation.go, matchRules: if it decides which requests the rule covers. Compile it in plan.go.
  - plan.go, newCounter: if a store needs it, copy it to kernel.Counter, and mirror its arithmetic in redisstore/lua.
  - plan.go, newCounter: if changing it must start a new counter, add it to the ID's hash, but only when it is
    not zero. The IDs of existing rules must not change.
  - pending.go, toLocalQuota and fromLocalQuota; checkpoint.go, checkpointQuota and mergeOp: carry it if a quota can
    have it and it is part of the ID. Otherwise outage charges and restores go to another counter.
  - local.go, countsLocally; locate.go: if it changes where a counter is kept, or for how long.
  - limit_changes.go, LimitChange and addChange: if a scheduled change can set it.
  - internal/storetest: test its effect on both stores.`

func TestEveryRuleFieldIsHandled(t *testing.T) {
	t.Parallel()
	base := Rule{Name: "rule", Limit: 10, Window: time.Minute, Algorithm: TokenBucket, Per: PerKey}
	for field := range reflect.TypeFor[Rule]().Fields() {
		want, listed := ruleFields[field.Name]
		if !field.IsExported() || !assert.Truef(t, listed, newRuleFieldSteps, field.Name) {
			continue
		}
		changed := base
		value := reflect.ValueOf(&changed).Elem().FieldByName(field.Name)
		changeValue(t, value)

		before, after := newCounter(&base), newCounter(&changed)
		idChanged := before.ID != after.ID
		after.ID = before.ID
		pending := reflect.ValueOf(*fromLocalQuota(toLocalQuota(&Subject{}, &changed, ""))).FieldByName(field.Name)
		var got []string
		for place, isUsed := range map[string]bool{
			inCounterID:     idChanged,
			inCounter:       before != after,
			inPendingCharge: reflect.DeepEqual(pending.Interface(), value.Interface()),
			inCheckpoint:    field.Name == "Name" || hasField[Checkpoint](field.Name), // Name is called Rule there.
			inLimitChange:   hasField[LimitChange](field.Name),
		} {
			if isUsed {
				got = append(got, place)
			}
		}
		assert.ElementsMatch(t, want, got, "ruleFields (A) disagrees with the code (B) on where Rule.%s is used", field.Name)
	}
}

func hasField[T any](name string) bool {
	_, found := reflect.TypeFor[T]().FieldByName(name)
	return found
}

func changeValue(t *testing.T, value reflect.Value) {
	t.Helper()
	switch {
	case value.CanInt():
		value.SetInt(value.Int() + int64(time.Second))
	case value.Kind() == reflect.String:
		value.SetString(value.String() + "-changed")
	case value.Kind() == reflect.Bool:
		value.SetBool(!value.Bool())
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
	case value.Kind() == reflect.Map:
		value.Set(reflect.MakeMap(value.Type()))
	default:
		t.Fatalf("add a case for %s to changeValue", value.Type())
	}
}

const newRequestFieldSteps = `Request.%s is new. Decide what happens when a check repeats an idempotency key with another
value in it, and list that in this test. If it changes what is charged, add it to Request.fingerprint; if it changes
who is charged, add it to the record's name in addMetadata. Add it only when it is not zero, because existing
requests must keep their fingerprints and names.`

func TestEveryRequestFieldIsHandledByIdempotency(t *testing.T) {
	t.Parallel()
	const replayed, conflict, separate = "replayed", "a conflict", "a separate check"
	newPlan := func(name string) *Plan {
		plan, err := NewPlan(name, []Rule{{Name: "hour", Limit: 10, Window: time.Hour}})
		require.NoError(t, err)
		return plan
	}
	tests := map[string]struct {
		change func(*Request)
		want   string
	}{
		"Plan":            {func(r *Request) { r.Plan = newPlan("other") }, replayed},
		"Account":         {func(r *Request) { r.Account = "other" }, separate},
		"Key":             {func(r *Request) { r.Key = "other" }, separate},
		"User":            {func(r *Request) { r.User = "other" }, separate},
		"IP":              {func(r *Request) { r.IP = netip.MustParseAddr("192.0.2.1") }, separate},
		"Calendar":        {func(r *Request) { r.Calendar.Anchor = time.Now() }, replayed},
		"Route":           {func(r *Request) { r.Route = "GET /other" }, conflict},
		"Cost":            {func(r *Request) { r.Cost = new(int64(2)) }, conflict},
		"Units":           {func(r *Request) { r.Units = map[string]int64{"tokens": 1} }, conflict},
		"Labels":          {func(r *Request) { r.Labels = map[string]string{"model": "large"} }, conflict},
		"Peek":            {func(r *Request) { r.Peek = true }, separate},
		"Reserve":         {func(r *Request) { r.Reserve = true }, conflict},
		"TTL":             {func(r *Request) { r.TTL = time.Hour }, replayed},
		"SkipConcurrency": {func(r *Request) { r.SkipConcurrency = true }, replayed},
		"SkipPerIP":       {func(r *Request) { r.SkipPerIP = true }, replayed},
		"Meter":           {func(r *Request) { r.Meter = monthlyMeter{} }, replayed},
		"IdempotencyKey":  {func(r *Request) { r.IdempotencyKey = "other" }, separate},
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Request]()) {
		test, listed := tests[field.Name]
		if field.Anonymous || !assert.Truef(t, listed, newRequestFieldSteps, field.Name) {
			continue
		}
		l, request := New(memstore.New()), Request{Plan: newPlan("plan"), Subject: Subject{Account: "acme"}, IdempotencyKey: "first"}
		_, err := l.Check(t.Context(), request)
		require.NoError(t, err)

		test.change(&request)
		got := separate
		if decision, err := l.Check(t.Context(), request); err != nil {
			require.ErrorContains(t, err, "idempotency_key")
			got = conflict
		} else if decision.Replayed {
			got = replayed
		}
		assert.Equal(t, test.want, got, field.Name)
	}
}

type monthlyMeter struct{ Calendar }

func (m monthlyMeter) MeterPeriod(t time.Time) (start, end time.Time) { return m.Bounds(Month, t) }
