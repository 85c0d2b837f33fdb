package usage

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxDenials bounds the denials in a buffer. Further keys have none until the next flush.
const maxDenials = 10_000

type denialKey struct {
	scope model.Scope
	cause string
}

// RecordDenial replaces the latest denial of that cause. A denial is no usage, so no figure counts it.
func (r *Recorder) RecordDenial(scope model.Scope, denial model.Denial) {
	key := denialKey{scope, denial.Cause}
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.buffer.denials[key]; known || len(r.buffer.denials) < maxDenials {
		r.buffer.denials[key] = denialRow{Scope: scope, AtMilli: denial.At.UnixMilli(), Reason: denial.Reason, Cause: denial.Cause, Value: denial.Value}
	}
}

func (f *fold) saveDenials(ctx context.Context) error {
	rows := make([]postgres.DenialRow, len(f.denials))
	for i, r := range f.denials {
		rows[i] = postgres.DenialRow{Scope: r.Scope, Denial: model.Denial{At: time.UnixMilli(r.AtMilli), Reason: r.Reason, Cause: r.Cause, Value: r.Value}}
	}
	return f.tx.AddDenials(ctx, rows)
}
