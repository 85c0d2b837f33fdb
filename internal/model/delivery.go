package model

import (
	"math/rand/v2"
	"net/http"
	"time"
)

// DeliveryStatus is how far a delivery has come.
type DeliveryStatus string

// The statuses.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// Delivery is one event on its way to one webhook.
type Delivery struct {
	Event    Event          `json:"event"`
	Status   DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts []Attempt      `json:"attempts" doc:"Oldest first"`
	DueAt    time.Time      `json:"next_attempt_at,omitzero"`
}

// Attempt is one try at a delivery.
type Attempt struct {
	At         time.Time `json:"at"`
	StatusCode int       `json:"status_code,omitempty" doc:"Absent if there was no answer"`
	Error      string    `json:"error,omitempty" doc:"Absent if the answer was a 2xx"`
	RetryAt    time.Time `json:"retry_at,omitzero" doc:"Until when a 429 or 503 asked for a pause, up to a day"`
}

// MaxRetryAfter bounds the pause that a receiver can ask for.
const MaxRetryAfter = day

// Gone reports whether the receiver has asked to be sent nothing more.
func (a Attempt) Gone() bool {
	return a.StatusCode == http.StatusGone
}

// retryWaits follow the failed attempts of a delivery, one each.
var retryWaits = []time.Duration{
	5 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, day, day,
}

// Record adds an attempt, and decides what follows. A test is tried once.
func (d *Delivery) Record(attempt Attempt) {
	d.Attempts, d.DueAt = append(d.Attempts, attempt), time.Time{}
	switch {
	case attempt.Error == "":
		d.Status = Delivered
	case len(d.Attempts) > len(retryWaits) || d.Event.Type == WebhookTest || attempt.Gone():
		d.Status = DeliveryFailed
	default:
		wait := retryWaits[len(d.Attempts)-1]
		// The jitter keeps deliveries that failed together from returning together.
		jitter := rand.N(wait / 5).Truncate(time.Millisecond)
		d.DueAt = attempt.At.Add(max(wait, attempt.RetryAt.Sub(attempt.At)) + jitter)
	}
}
