package demo

import (
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// retriesPerSecond is far above the limit of the plan "starter", and within that of "business".
const retriesPerSecond = 7.5

// simulatedKey is a key and the clients that share its rate limits.
type simulatedKey struct {
	subject catalog.Subject
	clients []simulatedClient
}

type simulatedClient struct {
	*client
	since    time.Time
	endpoint string
	cost     int64
	// rules has the indexes of the plan's rules that limit this client's requests per key and minute.
	rules []int
}

func simulatedKeys(c *catalog.Catalog, now time.Time) map[string]*simulatedKey {
	keys := map[string]*simulatedKey{}
	for i := range clients {
		secret := clients[i].secret()
		if keys[secret] == nil {
			subject, hasKey := c.ByKey(secret, now)
			if !hasKey {
				subject, _ = c.Anonymous()
			}
			keys[secret] = &simulatedKey{subject: subject}
		}
		key := keys[secret]
		key.add(&clients[i], c.Endpoint(key.subject, clients[i].route), now)
	}
	return keys
}

// add adds a client to the key. It assumes that an endpoint is named after the pattern in the plan that matches its
// route.
func (k *simulatedKey) add(c *client, endpoint string, now time.Time) {
	plan, added := k.subject.Plan(), simulatedClient{client: c, endpoint: endpoint, cost: 1}
	if c.isNew {
		added.since = k.subject.Periods(now).Month.Start
	}
	for _, cost := range plan.Costs {
		if cost.Route == endpoint {
			added.cost = cost.Cost
		}
	}
	for i, rule := range plan.Rules {
		if rule.Window == "1m" && rule.Per == limiter.PerKey && (rule.Routes == nil || slices.Contains(rule.Routes, endpoint)) {
			added.rules = append(added.rules, i)
		}
	}
	k.clients = append(k.clients, added)
}

// outcomes counts what happened to a client's requests.
type outcomes struct {
	allowed int64
	// exceeded counts, for each of the plan's rules, the requests over its limit. Those over a shadow rule also count
	// as allowed.
	exceeded []int64
}

// usageIn simulates a step minute by minute, and returns a row for each client and outcome.
func (k *simulatedKey) usageIn(step, spike model.Period) (rows []usage.Decision) {
	rules := k.subject.Plan().Rules
	counted, used := make([]outcomes, len(k.clients)), make([]int64, len(rules))
	for i := range counted {
		counted[i].exceeded = make([]int64, len(rules))
	}
	for minute := step.Start; minute.Before(step.End); minute = minute.Add(time.Minute) {
		clear(used)
		for i := range k.clients {
			c := &k.clients[i]
			counted[i].add(c.sentIn(minute, spike), c.rules, rules, used)
		}
	}
	for i := range k.clients {
		rows = append(rows, k.rowsOf(&k.clients[i], counted[i], step.Start)...)
	}
	return rows
}

func (c *simulatedClient) sentIn(minute time.Time, spike model.Period) int64 {
	switch {
	case minute.Before(c.since):
		return 0
	case c.hasRetryLoop && spike.Contains(minute):
		return vary(retriesPerSecond * 60)
	default:
		return vary(c.rateAt(minute) * 60)
	}
}

// add decides a minute's requests by the rules at the given indexes, and charges the allowed ones to used.
func (o *outcomes) add(requests int64, indexes []int, rules []model.Rule, used []int64) {
	for _, i := range indexes {
		excess := max(requests-max(rules[i].Limit-used[i], 0), 0)
		o.exceeded[i] += excess
		if !rules[i].InShadow() {
			requests -= excess
		}
	}
	for _, i := range indexes {
		used[i] += requests
	}
	o.allowed += requests
}

func (k *simulatedKey) rowsOf(c *simulatedClient, counted outcomes, at time.Time) (rows []usage.Decision) {
	for i, requests := range counted.exceeded {
		if requests == 0 {
			continue
		}
		row, rule := k.newRow(c, requests, at), &k.subject.Plan().Rules[i]
		if rule.InShadow() {
			row.WouldRefuse = 1 << i
			counted.allowed -= requests
		} else {
			row.RefusedBy, row.Cost = rule.Name, c.cost // A refusal's cost is only shown in its sample.
			row.Refusal = model.RefusalSample{Route: c.route, RetryAfter: 3 * time.Second, Limit: rule.Limit, Capacity: rule.Limit, Needed: 1}
		}
		rows = append(rows, row)
	}
	if counted.allowed > 0 {
		rows = append(rows, k.newRow(c, counted.allowed, at))
	}
	return rows
}

func (k *simulatedKey) newRow(c *simulatedClient, requests int64, at time.Time) usage.Decision {
	plan := k.subject.Plan()
	row := usage.Decision{
		Scope: k.subject.Scope(), Caller: c.callers.pick(), At: at, Periods: k.subject.Periods(at), Plan: plan.Name,
		Version: k.subject.PlanVersion(), Endpoint: c.endpoint, Requests: requests, Cost: requests * c.cost,
	}
	if c.prompt != nil {
		row.Labels, row.Units = c.prompt.labels(), c.prompt.unitsOf(requests, plan)
		maps.Copy(row.Labels, k.subject.Key().Labels)
	}
	if plan.Prepaid { // The meter never saw this usage, so the bill takes what was drawn from history.
		row.Metered = []limiter.MeterAmount{{Counts: limiter.UnitSpend}}
	}
	return row
}
