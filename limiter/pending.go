package limiter

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/internal/local"
)

// PendingCharge is what a quota or a meter has yet to be charged for checks that were allowed
// without the store, in a form that can outlive the process.
type PendingCharge struct {
	// Account is the subject's account, if it has one.
	Account string
	// Data is opaque, and later versions can read it. It holds the subject unencrypted.
	Data []byte
}

// TakePending removes and returns the charges that have not reached the store,
// including unsettled reservations. Call it after the last check, and keep the
// charges until [Limiter.ApplyPending] succeeds, in this process or another.
func (l *Limiter) TakePending() (charges []PendingCharge) {
	for _, deferred := range l.local.TakeDeferred() {
		data, _ := json.Marshal(deferred) // Marshalling this type cannot fail.
		charges = append(charges, PendingCharge{Account: deferred.Account, Data: data})
	}
	return charges
}

// ApplyPending adds charges to their quotas, even past the limit, and to their meters. It returns
// an error or nil for each. A charge counts once however many limiters apply it. Applying it succeeds
// and does nothing after 70 days, or after five minutes if its check had an idempotency key.
//
// With [WithCheckpoints], a charge fails while its quota awaits a restore, which
// would overwrite it.
func (l *Limiter) ApplyPending(ctx context.Context, charges []PendingCharge) []error {
	var (
		errs    = make([]error, len(charges))
		valid   []*local.Deferred
		indexes []int // for each of valid, its index in charges
	)
	for i, charge := range charges {
		deferred := &local.Deferred{Account: charge.Account}
		if json.Unmarshal(charge.Data, deferred) != nil || !isValidPending(deferred) {
			errs[i] = fieldError("data", "is not from TakePending")
			continue
		}
		valid = append(valid, deferred)
		indexes = append(indexes, i)
	}
	for n, err := range l.local.ApplyDeferred(ctx, valid) {
		errs[indexes[n]] = err
	}
	return errs
}

func isValidPending(d *local.Deferred) bool {
	isInvalid := func(q local.QuotaCharge) bool { return q.Window <= 0 || q.Start >= q.End || q.Amount > kernel.MaxUsed }
	return d.Idempotency != nil && slices.Index(d.Idempotency.Record, '}') > 0 && !d.IsEmpty() &&
		len(d.Quotas) <= maxRules && len(d.MeterCharges) <= kernel.MaxMeterCharges && !slices.ContainsFunc(d.Quotas, isInvalid)
}

// chargeLater makes a pending charge for the quotas and the meter of a check that was allowed
// without the store. Its idempotency record and reservation, if any, come from the local operation.
func (l *Limiter) chargeLater(r *Request, d *Decision) {
	e := &d.scratch
	deferred := &local.Deferred{Account: r.Account}
	e.setQuotaPeriods(&e.shared, r.Calendar, e.at)
	for i, index := range e.shared.ruleIndexes {
		if rule, counter := &e.rules[index], &e.shared.Counters[i]; rule.isQuota() {
			quota := toLocalQuota(&r.Subject, &rule.Rule, rule.label)
			deferred.Quotas = append(deferred.Quotas, local.NewQuotaCharge(quota, e.shared.Records[counter.Record], counter))
		}
	}
	if len(e.metered) > 0 {
		deferred.MeterRecord = appendMeterRecordName(nil, r.Account)
		deferred.MeterCharges = meterChargesAt(r.Meter, e.at, append(e.metered, MeterAmount{Figure: figureUnconfirmed, Amount: 1})...)
	}
	meta := &e.local.Metadata
	if meta.IdempotencyRecord != 0 {
		deferred.Idempotency = &local.IdempotencyRecord{
			Record: slices.Clone(e.local.Records[meta.IdempotencyRecord-1]), Fingerprint: meta.Fingerprint,
			ReservationID: meta.ID, At: meta.At, Expires: meta.Expires, TTL: kernel.IdempotencyRetention,
		}
		// If the check itself may have reached the store, the record there may be its own. And a
		// reservation that repeats another leaves that one at its estimate, so the meter may be wrong.
		if len(e.metered) > 0 && !d.MayBeCharged && meta.ID == 0 {
			deferred.Idempotency.IfRepeat = meterChargesAt(r.Meter, e.at, MeterAmount{Figure: figureRepeated, Amount: 1})
		}
	}
	if !deferred.IsEmpty() {
		l.local.Defer(deferred, meta.Receipt)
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
	l.checkpointQuota(&Subject{Account: quota.Account, Key: quota.Key}, fromLocalQuota(quota), quota.Label, state, now)
}

func toLocalQuota(s *Subject, r *Rule, label string) local.Quota {
	return local.Quota{
		Account: s.Account, Key: s.Key, Rule: r.Name, Period: string(r.Period), Per: string(r.Per),
		IsMoney: r.isMoney, By: r.By, Label: label, Limit: r.LimitFor(label), Shadow: r.Shadow,
	}
}

func fromLocalQuota(q local.Quota) *Rule {
	return &Rule{Name: q.Rule, Period: Period(q.Period), Algorithm: FixedWindow, Per: Per(q.Per), By: q.By, Limit: q.Limit, Shadow: q.Shadow, isMoney: q.IsMoney}
}
