package check

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/quotaline/quotaline/internal/wire"
)

func (h *Handler) serveBatch(w http.ResponseWriter, r *http.Request) {
	x := newExchange()
	var batch wire.Batch
	switch {
	case !h.authorize(r, &x.Answer) || !readBody(w, r, wire.MaxBatchBytes, &batch, &x.Answer):
	case batch.Checks == nil:
		x.Refuse(wire.BadRequest, "checks: is required")
	case len(batch.Checks) > wire.MaxBatchChecks:
		x.Refuse(wire.BadRequest, "checks: must number at most 1,000")
	}
	if x.Problem != nil {
		x.send(w)
		return
	}
	exchanges.Put(x)

	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(wire.Results{Results: h.decideAll(r.Context(), batch.Checks)}) // a caller that has left needs no answer
}

// decideAll decides the checks in order, so that the earlier ones get what is
// left. Once Redis has failed, the rest wait for it together instead of in turn.
func (h *Handler) decideAll(ctx context.Context, checks []json.RawMessage) []json.RawMessage {
	results := make([]json.RawMessage, len(checks))
	var (
		degraded bool
		together sync.WaitGroup
	)
	for i, check := range checks {
		if degraded {
			together.Go(func() { results[i], _ = h.decideOne(ctx, check) })
		} else {
			results[i], degraded = h.decideOne(ctx, check)
		}
	}
	together.Wait()
	return results
}

func (h *Handler) decideOne(ctx context.Context, text json.RawMessage) (result json.RawMessage, degraded bool) {
	x := newExchange()
	defer exchanges.Put(x)
	var check wire.Check
	if len(text) > wire.MaxCheckBytes {
		refuseSize(&x.Answer, "the check", wire.MaxCheckBytes)
	} else if err := wire.Decode(text, &check); err != nil {
		x.Refuse(wire.BadRequest, err.Error())
	} else {
		h.Enforcer.Check(ctx, &check, &x.Result)
	}
	return x.AppendJSON(nil), x.Degraded
}
