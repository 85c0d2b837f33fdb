package model

import "time"

// DeliveryStatus says how far the sending of an event or a message has got.
type DeliveryStatus string

// The statuses.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// DeliveryState is the progress of a queued webhook delivery or email message.
type DeliveryState struct {
	Status   DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts []Attempt      `json:"attempts" doc:"The attempts so far, oldest first"`
	DueAt    time.Time      `json:"next_attempt_at,omitzero"`
}

// Delivery tracks the sending of one event to one webhook.
type Delivery struct {
	Event Event `json:"event"`
	DeliveryState
}

// Attempt is one HTTP request or SMTP session of a delivery.
type Attempt struct {
	At         time.Time `json:"at"`
	StatusCode int       `json:"status_code,omitempty" doc:"The HTTP status of a webhook's response; absent if there was no response"`
	Error      string    `json:"error,omitempty" doc:"Why the attempt failed; absent if it succeeded"`
	RetryAt    time.Time `json:"retry_at,omitzero" doc:"The time given by the Retry-After header of a 429 or 503 response, at most a day later"`
}
