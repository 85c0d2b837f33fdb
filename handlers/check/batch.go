package check

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/wire"
)

// batchLanes bounds how many checks of one batch wait for Redis at once.
const batchLanes = 32

// item is one check of a batch.
type item struct {
	wire.Check
	*enforce.Result
}

func (h *Handler) serveBatch(ctx context.Context, w responseWriter, r *request) {
	result := newResult()
	var batch wire.Batch
	switch {
	case !h.authorize(r, &result.Answer) || !readBody(r, wire.MaxBatchBytes, &batch, &result.Answer):
	case batch.Checks == nil:
		result.Refuse(wire.BadRequest, "checks: is required")
	case len(batch.Checks) > wire.MaxBatchChecks:
		result.Refuse(wire.BadRequest, "checks: must number at most 1,000")
	}
	if result.Problem != nil {
		send(w, result)
		return
	}
	results.Put(result)

	// The body is not pooled: in time, every one in the pool would be of a whole batch's size.
	const typicalAnswerBytes = 256
	body := append(make([]byte, 0, typicalAnswerBytes*len(batch.Checks)), `{"results":[`...)
	for i, decided := range h.decideAll(ctx, batch.Checks) {
		if i > 0 {
			body = append(body, ',')
		}
		body = decided.AppendJSON(body)
		results.Put(decided.Result)
	}
	w.PutHeader("Content-Type", []byte("application/json"))
	w.PutHeader("Cache-Control", []byte("no-store"))
	w.Send(http.StatusOK, append(body, "]}\n"...))
}

// decideAll keeps an account's checks in order, so that the earlier ones get what
// is left. Accounts share no counter, so they share round trips instead.
func (h *Handler) decideAll(ctx context.Context, checks []json.RawMessage) []item {
	var (
		items    = make([]item, len(checks))
		lanes    [batchLanes][]*item
		laneOf   = make(map[int64]int, len(checks))
		deciding sync.WaitGroup
	)
	for i, text := range checks {
		if it := &items[i]; it.read(text) {
			account := h.Enforcer.AccountOf(&it.Check)
			lane, known := laneOf[account]
			if !known {
				lane = len(laneOf) % batchLanes
				laneOf[account] = lane
			}
			lanes[lane] = append(lanes[lane], it)
		}
	}
	for _, lane := range lanes[:min(len(laneOf), batchLanes)] {
		deciding.Go(func() { h.decideInTurn(ctx, lane) })
	}
	deciding.Wait()
	return items
}

func (it *item) read(text json.RawMessage) bool {
	it.Result = newResult()
	if len(text) > wire.MaxCheckBytes {
		refuseSize(&it.Answer, "the check", wire.MaxCheckBytes)
	} else if err := wire.Decode(text, &it.Check); err != nil {
		it.Refuse(wire.BadRequest, err.Error())
	}
	return it.Problem == nil
}

// decideInTurn does so until Redis fails. The rest then wait for it together.
func (h *Handler) decideInTurn(ctx context.Context, items []*item) {
	var (
		degraded bool
		together sync.WaitGroup
	)
	for _, it := range items {
		if degraded {
			together.Go(func() { h.Enforcer.Check(ctx, &it.Check, it.Result) })
		} else {
			h.Enforcer.Check(ctx, &it.Check, it.Result)
			degraded = it.Degraded
		}
	}
	together.Wait()
}
