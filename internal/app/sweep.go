package app

import (
	"context"
	"strconv"
	"time"
)

const sweepInterval = 2 * time.Second

// sweep removes what deleted accounts have left. It logs the first of a run of failures.
func (s *Server) sweep(ctx context.Context) {
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval):
		}
		err := s.db.Sweep(ctx, s.report.Now(), func(ids []int64) error { return s.forgetAccounts(ctx, ids) })
		if err != nil && !failing && ctx.Err() == nil {
			s.env.Log.Error("cannot sweep up after deleted accounts; it will be tried again", "cause", err)
		}
		failing = err != nil
	}
}

// forgetAccounts relies on the catalog naming subjects by their ids.
func (s *Server) forgetAccounts(ctx context.Context, ids []int64) error {
	if s.forget == nil {
		return nil
	}
	accounts := make([]string, len(ids))
	for i, id := range ids {
		accounts[i] = strconv.FormatInt(id, 10)
	}
	return s.forget(ctx, accounts...)
}
