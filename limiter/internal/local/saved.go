package local

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// ErrInvalidCharge means that a [SavedCharge] did not come from [Counters.TakePending].
var ErrInvalidCharge = errors.New("is not from TakePending")

var errNotCharged = errors.New("the store's clock is behind the charge's period, or the store cannot read the counter")

// SavedCharge is a quota's pending charge in a form that can outlive the process.
type SavedCharge struct {
	Account string
	Data    []byte
}

// chargeData is the JSON in [SavedCharge.Data]. Later versions read it, so the names
// in it, including those of Quota, must not change.
type chargeData struct {
	ID     string `json:"id"`
	Record []byte `json:"record"`
	Quota
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
	Amount int64 `json:"amount"`
}

// TakePending removes and returns the quotas' pending charges, including those of
// unsettled reservations.
func (c *Counters) TakePending() (saved []SavedCharge) {
	c.flushMu.Lock() // A flush in progress may still requeue some charges.
	defer c.flushMu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending.finalizeExpired(math.MaxInt64)
	for name, charges := range c.pending.records {
		for _, p := range charges {
			if p.isQuota() && p.Amount > 0 {
				// Marshalling these types cannot fail.
				data, _ := json.Marshal(chargeData{ID: rand.Text(), Record: []byte(name), Quota: p.quota, Start: p.Start, End: p.End, Amount: p.Amount})
				saved = append(saved, SavedCharge{Account: p.quota.Account, Data: data})
			}
		}
		removeQuotas(c.pending.records, name)
	}
	return saved
}

// ApplyPending adds saved charges to the store, each at most once however often it is
// repeated, and returns an error or nil for each.
func (c *Counters) ApplyPending(ctx context.Context, saved []SavedCharge) []error {
	errs := make([]error, 0, len(saved))
	if len(saved) > 0 {
		restored := c.backend.Restored(ctx)
		for chunk := range slices.Chunk(saved, kernel.MaxBackgroundOps) {
			errs = append(errs, c.applySaved(ctx, chunk, restored)...)
		}
	}
	return errs
}

func (c *Counters) applySaved(ctx context.Context, saved []SavedCharge, restored func(record []byte) bool) []error {
	var (
		errs    = make([]error, len(saved))
		data    = make([]chargeData, len(saved))
		ops     []*kernel.Op
		indexes []int // for each op, its index in saved
	)
	for i := range saved {
		data[i].Account = saved[i].Account
		switch {
		case json.Unmarshal(saved[i].Data, &data[i]) != nil || !data[i].isValid():
			errs[i] = ErrInvalidCharge
		case !restored(data[i].Record):
			errs[i] = errNotRestored
		default:
			ops = append(ops, data[i].takeOnce(c.backend.QuotaCounter(data[i].Quota)))
			indexes = append(indexes, i)
		}
	}
	for n, err := range c.backend.ApplyAll(ctx, ops) {
		if err == nil {
			err = c.reportSaved(&data[indexes[n]], ops[n])
		}
		errs[indexes[n]] = err
	}
	return errs
}

// reportSaved passes the quota's new state to the backend. It does so for a repeat too,
// because the process that applied the charge may have died before it saved a checkpoint.
func (c *Counters) reportSaved(data *chargeData, op *kernel.Op) error {
	switch {
	case op.Now >= data.End: // The period is over, so the charge no longer matters.
	case !op.Verdict.IsEvaluated():
		return errNotCharged
	case op.WasCharged():
		c.backend.QuotaCharged(data.Quota, op.Counters[0].Charge(op.States[0]), op.Now)
	default:
		c.backend.QuotaCharged(data.Quota, op.States[0], op.Now)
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
func (d *chargeData) takeOnce(quota kernel.Counter) *kernel.Op {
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
