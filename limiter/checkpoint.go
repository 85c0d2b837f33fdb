package limiter

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Quota names the counter of an account's or a key's quota in one period.
type Quota struct {
	// Key is empty for what is counted under the account.
	Account, Key string
	// Rule, Period and Per are the rule's; its name is compared without case.
	Rule   string
	Period Period
	Per    Per
	// End is when the period ends.
	End time.Time
}

// Checkpoint is a copy of a quota's counter, to keep outside the store.
//
// Charged and Refunded only grow, so of several copies the largest of each is the
// latest. What is used is their difference. Setting a counter refunds all of it
// and charges anew.
type Checkpoint struct {
	Quota
	Charged, Refunded int64
	// Limit and Shadow are the rule's, and At the store's time, when the copy was made.
	Limit  int64
	Shadow bool
	At     time.Time
}

// WithCheckpoints calls keep whenever this limiter has changed a quota, except
// one per user or address. It is called on the path of a check, so it must be
// quick, and it must not call the limiter.
//
// Over a redisstore, call [Limiter.Restore] from the store's Recover, at the start
// and then often. What quotas admitted in an outage is charged only after that.
func WithCheckpoints(keep func(Checkpoint)) Option {
	return func(l *Limiter) { l.checkpoint = keep }
}

// Restore raises each quota's totals to its checkpoint's. Doing so twice, or to a
// store that has lost nothing, changes nothing; nor does a period that has ended.
// It tries them all, and returns the first error.
func (l *Limiter) Restore(ctx context.Context, checkpoints []Checkpoint) (err error) {
	for chunk := range slices.Chunk(checkpoints, backgroundOps) {
		ops := make([]*kernel.Op, len(chunk))
		for i := range chunk {
			if ops[i] = chunk[i].merge(); ops[i] == nil {
				return fieldError("checkpoint", "needs an account or a key, a period, and totals of at least 0 with no more refunded than charged")
			}
		}
		err = cmp.Or(err, cmp.Or(l.applyAll(ctx, ops)...))
		for i := 0; i < len(ops) && l.remote != nil; i++ {
			l.refusals.written(ops[i])
		}
	}
	return err
}

// merge returns nil for a checkpoint that no limiter made.
func (c *Checkpoint) merge() *kernel.Op {
	subject, used := Subject{Account: c.Account, Key: c.Key}, c.Charged-c.Refunded
	if subject == (Subject{}) || c.Period == "" || c.End.UnixMilli() <= 0 || c.Refunded < 0 || used < 0 {
		return nil
	}
	counter := counterOf(&Rule{Name: c.Rule, Period: c.Period, Algorithm: FixedWindow, Per: c.Per})
	counter.End = c.End.UnixMilli()
	return &kernel.Op{
		Verb:     kernel.Merge,
		Records:  [][]byte{subject.appendRecordName(nil, nil, subject.identity(c.Per))},
		Counters: []kernel.Counter{counter},
		Given:    []kernel.State{{Stamp: counter.End, Used: min(used, kernel.MaxUsed), Extra: c.Refunded}},
	}
}

// reportQuotas makes checkpoints of the quotas that the shared part has changed.
func (l *Limiter) reportQuotas(r *Request, d *Decision) {
	p := &d.shared
	if l.checkpoint == nil {
		return
	}
	for i, index := range p.rules {
		rule, counter, state := &d.matches[index].Rule, &p.Counters[i], p.States[i]
		switch {
		case rule.Period == "":
		case p.charged() && (!counter.Shadow || !p.UnchargedShadows().Has(i)):
			l.reportQuota(&r.Subject, rule, counter.Charge(state), p.Now)
		case p.Verb == kernel.Set:
			l.reportQuota(&r.Subject, rule, counter.Charge(counter.Clear(state)), p.Now)
		case p.Verb == kernel.Settle:
			l.reportQuota(&r.Subject, rule, state, p.Now)
		}
	}
}

func (l *Limiter) reportQuota(s *Subject, rule *Rule, state kernel.State, now int64) {
	who := s.identity(rule.Per)
	if l.checkpoint == nil || state.Used+state.Extra == 0 || rule.Per == PerUser || rule.Per == PerIP || who > byAccount {
		return
	}
	quota := Quota{Account: s.Account, Rule: rule.Name, Period: rule.Period, Per: rule.Per, End: time.UnixMilli(state.Stamp)}
	if who == byKey {
		quota.Key = s.Key
	}
	l.checkpoint(Checkpoint{Quota: quota, Charged: state.Used + state.Extra, Refunded: state.Extra, Limit: rule.Limit, Shadow: rule.Shadow, At: time.UnixMilli(now)})
}
