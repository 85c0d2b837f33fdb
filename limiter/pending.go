package limiter

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

var errNotCharged = errors.New("the store's clock is behind the charge's period, or it cannot read the counter")

// PendingCharge is what one quota admitted while the store was down, in a form
// that can outlive the process.
type PendingCharge struct {
	// Account is the subject's, if it has one.
	Account string
	// Data is opaque, and later versions can read it. It holds the subject in the clear.
	Data []byte
}

// chargeData is a [PendingCharge]'s Data. It is stored, so its fields' names must not change.
type chargeData struct {
	ID     string `json:"id"`
	Record []byte `json:"record"`
	Key    string `json:"key,omitempty"`
	Rule   string `json:"rule"`
	Period Period `json:"period"`
	Per    Per    `json:"per"`
	Limit  int64  `json:"limit"`
	Shadow bool   `json:"shadow,omitempty"`
	Start  int64  `json:"start"`
	End    int64  `json:"end"`
	Amount int64  `json:"amount"`
}

// TakePending removes and returns what quotas have admitted and the store has not
// been told, unsettled reservations included. Call it after the last check, and
// keep the charges until [Limiter.ApplyPending] succeeds, in this process or another.
func (l *Limiter) TakePending() []PendingCharge {
	l.ledger.redeemUntil(math.MaxInt64)
	l.ledger.flushing.Lock() // a flush in progress may yet return some
	defer l.ledger.flushing.Unlock()
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()

	var charges []PendingCharge
	for record, owed := range l.ledger.debts {
		for _, e := range owed.entries {
			if e.isQuota() && e.Amount > 0 {
				charges = append(charges, newPendingCharge(record, &owed.subject, &e))
			}
		}
		owed.entries = slices.DeleteFunc(owed.entries, entry.isQuota)
		if len(owed.entries) == 0 {
			delete(l.ledger.debts, record)
		}
	}
	return charges
}

func newPendingCharge(record string, subject *Subject, e *entry) PendingCharge {
	data, _ := json.Marshal(chargeData{ // cannot fail for these types
		ID: rand.Text(), Record: []byte(record), Key: subject.Key,
		Rule: e.rule.Name, Period: e.rule.Period, Per: e.rule.Per, Limit: e.rule.Limit, Shadow: e.rule.Shadow,
		Start: e.Start, End: e.End, Amount: e.Amount,
	})
	return PendingCharge{Account: subject.Account, Data: data}
}

// ApplyPending adds charges to their quotas, even past the limit, and returns an
// error or nil for each. The store remembers a charge until its period ends, so any
// limiter may repeat it and it counts once. After that it succeeds and does nothing.
//
// With [WithCheckpoints], a charge fails while its quota awaits a restore, which
// would overwrite it.
func (l *Limiter) ApplyPending(ctx context.Context, charges []PendingCharge) []error {
	restored := func([]byte) bool { return true }
	if len(charges) > 0 && l.remote != nil && l.checkpoint != nil {
		restored = l.remote.Whole(ctx)
	}
	errs := make([]error, 0, len(charges))
	for chunk := range slices.Chunk(charges, backgroundOps) {
		errs = append(errs, l.applyPending(ctx, chunk, restored)...)
	}
	return errs
}

func (l *Limiter) applyPending(ctx context.Context, charges []PendingCharge, restored func(record []byte) bool) []error {
	var (
		errs = make([]error, len(charges))
		data = make([]chargeData, len(charges))
		ops  []*kernel.Op
		sent []int // for each op, its index in charges
	)
	for i, charge := range charges {
		switch {
		case !data[i].decode(charge.Data):
			errs[i] = fieldError("data", "is not from TakePending")
		case !restored(data[i].Record):
			errs[i] = errNotRestored
		default:
			ops, sent = append(ops, data[i].op()), append(sent, i)
		}
	}
	for n, err := range l.applyAll(ctx, ops) {
		i := sent[n]
		if err == nil {
			err = l.finishPending(charges[i].Account, &data[i], ops[n])
		}
		errs[i] = err
	}
	return errs
}

// finishPending acts on the store's answer. A repeat makes a checkpoint too, since
// the process that applied the charge may have died before it saved one.
func (l *Limiter) finishPending(account string, c *chargeData, op *kernel.Op) error {
	if op.Now >= c.End {
		return nil
	}
	if op.Verdict != kernel.Admitted && op.Verdict != kernel.Refused {
		return errNotCharged
	}
	state := op.States[0]
	if op.Verdict == kernel.Admitted {
		state = op.Counters[0].Charge(state)
	}
	if l.remote != nil {
		l.refusals.written(op)
	}
	l.reportQuota(&Subject{Account: account, Key: c.Key}, c.rule(), state, op.Now)
	return nil
}

// decode reports whether data is a valid charge.
func (c *chargeData) decode(data []byte) bool {
	return json.Unmarshal(data, c) == nil && c.ID != "" && slices.Index(c.Record, '}') > 0 &&
		c.Period != "" && c.Start < c.End && c.Amount > 0 && c.Amount <= kernel.MaxUsed
}

func (c *chargeData) rule() *Rule {
	return &Rule{Name: c.Rule, Limit: c.Limit, Period: c.Period, Algorithm: FixedWindow, Per: c.Per, Shadow: c.Shadow}
}

// op takes the amount from the quota, without its limit, together with the only
// unit of a marker that is named after the charge. The marker refuses a repeat.
func (c *chargeData) op() *kernel.Op {
	quota := counterOf(c.rule())
	quota.Start, quota.End = c.Start, c.End
	marker := quota
	quota.Capacity, quota.Amount = 2*kernel.MaxUsed, c.Amount
	marker.Record, marker.Capacity, marker.Amount = 1, 1, 1
	return &kernel.Op{
		Verb:     kernel.Take,
		Records:  [][]byte{c.Record, slices.Concat(c.Record, []byte("%pending:"+c.ID))},
		Counters: []kernel.Counter{quota, marker},
	}
}
