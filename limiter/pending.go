package limiter

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/internal/local"
)

var errNotCharged = errors.New("the store's clock is behind the charge's period, or the store cannot read the counter")

// PendingCharge is what one quota allowed while the store was down, in a form
// that can outlive the process.
type PendingCharge struct {
	// Account is the subject's account, if it has one.
	Account string
	// Data is opaque, and later versions can read it. It holds the subject unencrypted.
	Data []byte
}

// chargeData is the JSON in [PendingCharge.Data]. Later versions read it, so the names
// in it, including those of [local.Quota], must not change.
type chargeData struct {
	ID     string `json:"id"`
	Record []byte `json:"record"`
	local.Quota
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
	Amount int64 `json:"amount"`
}

// TakePending removes and returns the quota charges that have not reached the store,
// including unsettled reservations. Call it after the last check, and keep the
// charges until [Limiter.ApplyPending] succeeds, in this process or another.
func (l *Limiter) TakePending() (charges []PendingCharge) {
	l.local.TakeQuotaCharges(func(record []byte, counter kernel.Counter, quota local.Quota) {
		// Marshalling these types cannot fail.
		data, _ := json.Marshal(chargeData{ID: rand.Text(), Record: record, Quota: quota, Start: counter.Start, End: counter.End, Amount: counter.Amount})
		charges = append(charges, PendingCharge{Account: quota.Account, Data: data})
	})
	return charges
}

// ApplyPending adds charges to their quotas, even past the limit, and returns an error
// or nil for each. The store remembers a charge until its period ends, so it counts once
// however many limiters apply it. After the period, applying it succeeds and does nothing.
//
// With [WithCheckpoints], a charge fails while its quota awaits a restore, which
// would overwrite it.
func (l *Limiter) ApplyPending(ctx context.Context, charges []PendingCharge) []error {
	errs := make([]error, 0, len(charges))
	if len(charges) > 0 {
		restored := l.restoredRecords(ctx)
		for chunk := range slices.Chunk(charges, kernel.MaxBackgroundOps) {
			errs = append(errs, l.applyPendingChunk(ctx, chunk, restored)...)
		}
	}
	return errs
}

func (l *Limiter) applyPendingChunk(ctx context.Context, charges []PendingCharge, restored func(record []byte) bool) []error {
	var (
		errs    = make([]error, len(charges))
		data    = make([]chargeData, len(charges))
		ops     []*kernel.Op
		indexes []int // for each op, its index in charges
	)
	for i, charge := range charges {
		data[i].Account = charge.Account
		switch {
		case json.Unmarshal(charge.Data, &data[i]) != nil || !data[i].isValid():
			errs[i] = fieldError("data", "is not from TakePending")
		case !restored(data[i].Record):
			errs[i] = local.ErrNotRestored
		default:
			ops = append(ops, data[i].takeOnce())
			indexes = append(indexes, i)
		}
	}
	for n, err := range l.applyAll(ctx, ops) {
		if err == nil {
			err = l.finishPending(&data[indexes[n]], ops[n])
		}
		errs[indexes[n]] = err
	}
	return errs
}

// finishPending makes a checkpoint of the charged quota. It does so for a repeat too,
// because the process that applied the charge may have died before it saved a checkpoint.
func (l *Limiter) finishPending(data *chargeData, op *kernel.Op) error {
	switch {
	case op.Now >= data.End: // The period is over, so the charge no longer matters.
	case !op.Verdict.IsEvaluated():
		return errNotCharged
	case op.WasCharged():
		l.checkpointPending(data.Quota, op.Counters[0].Charge(op.States[0]), op.Now)
	default:
		l.checkpointPending(data.Quota, op.States[0], op.Now)
	}
	return nil
}

func (d *chargeData) isValid() bool {
	return d.ID != "" && slices.Index(d.Record, '}') > 0 &&
		d.Period != "" && d.Start < d.End && d.Amount > 0 && d.Amount <= kernel.MaxUsed
}

// takeOnce returns an operation that charges the quota, ignoring its limit, together with
// a marker counter that is named after the charge. The marker's capacity is 1, so it
// refuses a repeat.
func (d *chargeData) takeOnce() *kernel.Op {
	quota := newCounter(fromLocalQuota(d.Quota))
	quota.Start, quota.End = d.Start, d.End
	marker := quota
	quota.Capacity, quota.Amount = 2*kernel.MaxUsed, d.Amount
	marker.Record, marker.Capacity, marker.Amount = 1, 1, 1
	return &kernel.Op{
		Verb:     kernel.Take,
		Records:  [][]byte{d.Record, slices.Concat(d.Record, []byte("%pending:"+d.ID))},
		Counters: []kernel.Counter{quota, marker},
	}
}

// restoredRecords returns a function that reports whether a record's quotas need no restore.
func (l *Limiter) restoredRecords(ctx context.Context) func(record []byte) bool {
	if l.remote == nil || l.onCheckpoint == nil {
		return func([]byte) bool { return true }
	}
	return l.remote.Restored(ctx)
}

func (l *Limiter) checkpointPending(quota local.Quota, state kernel.State, now int64) {
	l.checkpointQuota(&Subject{Account: quota.Account, Key: quota.Key}, fromLocalQuota(quota), state, now)
}

func toLocalQuota(s *Subject, r *Rule) local.Quota {
	return local.Quota{Account: s.Account, Key: s.Key, Rule: r.Name, Period: string(r.Period), Per: string(r.Per), Limit: r.Limit, Shadow: r.Shadow}
}

func fromLocalQuota(q local.Quota) *Rule {
	return &Rule{Name: q.Rule, Period: Period(q.Period), Algorithm: FixedWindow, Per: Per(q.Per), Limit: q.Limit, Shadow: q.Shadow}
}
