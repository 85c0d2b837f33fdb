package alerts

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// maxRetryAfter bounds the pause that a receiver can ask for.
const maxRetryAfter = 24 * time.Hour

// retryDelays lists the delay after each failed attempt of a delivery.
var retryDelays = []time.Duration{
	5 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 24 * time.Hour, 24 * time.Hour,
}

// recordAttempt adds an attempt to a delivery, and either ends the delivery or schedules
// its next attempt. If isLast is set, a failure is not retried.
func recordAttempt(d *model.DeliveryState, attempt model.Attempt, isLast bool) {
	d.Attempts = append(d.Attempts, attempt)
	d.DueAt = time.Time{}
	switch {
	case attempt.Error == "":
		d.Status = model.Delivered
	case isLast || len(d.Attempts) > len(retryDelays):
		d.Status = model.DeliveryFailed
	default:
		wait := retryDelays[len(d.Attempts)-1]
		// The jitter keeps deliveries that failed together from being retried together.
		jitter := rand.N(wait / 5).Truncate(time.Millisecond)
		d.DueAt = attempt.At.Add(max(wait, attempt.RetryAt.Sub(attempt.At)) + jitter)
	}
}

// parseRetryAfter parses seconds or an HTTP date. It returns the zero time if the header is
// malformed or asks for no pause.
func parseRetryAfter(header string, now time.Time) time.Time {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		wait = date.Sub(now)
	}
	if wait <= 0 {
		return time.Time{}
	}
	return now.Add(min(wait, maxRetryAfter)).Truncate(time.Millisecond)
}
