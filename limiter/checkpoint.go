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
	// Key is empty for a quota that is counted per account.
	Account, Key string
	// Rule, Period and Per identify the rule. Its name is compared without case.
	Rule   string
	Period Period
	Per    Per
	// IsMoney says that the rule counts the spend of a plan with prices, which is a part of its identity.
	IsMoney bool
	// By and Label are the name and value of the label that the counter is for, if any.
	By, Label string
	// End is when the period ends. A balance has no Period, and ends in the year 9999.
	End time.Time
}

// Checkpoint is a copy of a quota's counter, to keep outside the store.
//
// Charged and Refunded only grow, so among several copies the largest value of each is
// the most recent. The usage is their difference. Setting a counter refunds all of its
// usage, and then charges the new value.
type Checkpoint struct {
	Quota
	Charged, Refunded int64
	// At is the store's time of the copy. Limit and Shadow are the rule's at that time.
	Limit  int64
	Shadow bool
	At     time.Time
	// RunsOut says that a balance could not pay the same charge again. Save such a checkpoint soon.
	RunsOut bool
}

// WithCheckpoints calls keep whenever this limiter has read a balance or changed a quota,
// except a quota per user or address. It is called during a check, so it must be quick, and it must
// not call the limiter.
//
// With a redisstore, call [Limiter.Restore] from the store's Recover, at the start and
// then often. What quotas allowed during an outage is charged only after that restore.
func WithCheckpoints(keep func(Checkpoint)) Option {
	return func(l *Limiter) { l.onCheckpoint = keep }
}

// Restore raises each quota's totals to its checkpoint's. It changes nothing if it is
// repeated, if the store has lost nothing, or if the checkpoint's period has ended.
// It raises a balance too, but only [Limiter.SetBalances] brings back one that is lost.
// After an error from the store it continues with the rest, and returns the first error.
func (l *Limiter) Restore(ctx context.Context, checkpoints []Checkpoint) (err error) {
	for chunk := range slices.Chunk(checkpoints, kernel.MaxBackgroundOps) {
		ops := make([]*kernel.Op, len(chunk))
		for i := range chunk {
			if !chunk[i].isValid() {
				return fieldError("checkpoint", "needs an account or a key, a period, and totals of at least 0 with no more refunded than charged")
			}
			ops[i] = chunk[i].mergeOp()
		}
		err = cmp.Or(err, cmp.Or(l.applyAll(ctx, ops)...))
	}
	return err
}

func (q *Quota) isBalance() bool { return q.Rule == BalanceRule && q.Period == "" }

func (c *Checkpoint) isValid() bool {
	return (c.Account != "" || c.Key != "") && (c.Period != "" || c.isBalance()) && c.End.UnixMilli() > 0 && c.Refunded >= 0 && c.Charged >= c.Refunded
}

func (c *Checkpoint) mergeOp() *kernel.Op {
	if c.isBalance() {
		return (&Balance{Account: c.Account, Charged: c.Charged, Refunded: c.Refunded}).mergeOp()
	}
	subject := Subject{Account: c.Account, Key: c.Key}
	rule := compileRule(Rule{Name: c.Rule, Period: c.Period, Algorithm: FixedWindow, Per: c.Per, By: c.By, isMoney: c.IsMoney})
	counter := rule.counterFor(c.Label)
	counter.End = c.End.UnixMilli()
	return &kernel.Op{
		Verb:     kernel.Merge,
		Records:  [][]byte{appendLabelSuffix(subject.appendRecordName(nil, nil, subject.identity(c.Per)), c.By, c.Label)},
		Counters: []kernel.Counter{counter},
		Inputs:   []kernel.State{kernel.QuotaState(counter.End, min(c.Charged-c.Refunded, kernel.MaxUsed), c.Refunded)},
	}
}

// checkpointCounters makes a checkpoint of the shared operation's balance, and of each quota that it changed.
func (l *Limiter) checkpointCounters(r *Request, e *evaluation) {
	if l.onCheckpoint == nil {
		return
	}
	op := &e.shared
	for i, index := range op.ruleIndexes {
		rule, label, counter, state := &e.rules[index].Rule, e.rules[index].label, &op.Counters[i], op.States[i]
		switch {
		case counter.Kind == kernel.Balance && op.WasCharged():
			charged := counter.Charge(state)
			l.checkpointBalance(r.Account, charged, op.Now, !counter.Allows(charged, op.Now))
		case counter.Kind == kernel.Balance:
			l.checkpointBalance(r.Account, state, op.Now, op.Verb == kernel.Settle && !counter.Allows(state, op.Now))
		case !rule.isQuota():
		case op.WasCharged() && (!counter.Shadow || !op.UnchargedShadows().Has(i)):
			l.checkpointQuota(&r.Subject, rule, label, counter.Charge(state), op.Now)
		case op.Verb == kernel.Set:
			l.checkpointQuota(&r.Subject, rule, label, counter.Charge(counter.Clear(state)), op.Now)
		case op.Verb == kernel.Settle:
			l.checkpointQuota(&r.Subject, rule, label, state, op.Now)
		}
	}
}

func (l *Limiter) checkpointQuota(s *Subject, rule *Rule, label string, state kernel.State, now int64) {
	who := s.identity(rule.Per)
	perAccountOrKey := (rule.Per == PerAccount || rule.Per == PerKey) && (who == byAccount || who == byKey)
	if l.onCheckpoint == nil || state.Charged() == 0 || !perAccountOrKey {
		return
	}
	quota := Quota{Account: s.Account, Rule: rule.Name, Period: rule.Period, Per: rule.Per, IsMoney: rule.isMoney, End: time.UnixMilli(state.WindowEnd())}
	if who == byKey {
		quota.Key = s.Key
	}
	if label != "" {
		quota.By, quota.Label = rule.By, label
	}
	l.onCheckpoint(Checkpoint{
		Quota: quota, Charged: state.Charged(), Refunded: state.Refunded(), Limit: rule.LimitFor(label), Shadow: rule.Shadow, At: time.UnixMilli(now),
	})
}
