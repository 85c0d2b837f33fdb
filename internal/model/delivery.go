package model

import "time"

// DeliveryStatus is the state of a [Delivery].
type DeliveryStatus string

// The statuses.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// Delivery tracks the sending of one event to one webhook.
type Delivery struct {
	Event    Event          `json:"event"`
	Status   DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts []Attempt      `json:"attempts" doc:"The attempts so far, oldest first"`
	DueAt    time.Time      `json:"next_attempt_at,omitzero"`
}

// Attempt is one HTTP request of a delivery.
type Attempt struct {
	At         time.Time `json:"at"`
	StatusCode int       `json:"status_code,omitempty" doc:"The HTTP status of the response; absent if there was no response"`
	Error      string    `json:"error,omitempty" doc:"Why the attempt failed; absent if the response was a 2xx"`
	RetryAt    time.Time `json:"retry_at,omitzero" doc:"The time given by the Retry-After header of a 429 or 503 response, at most a day later"`
}
