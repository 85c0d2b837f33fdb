package model

import (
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
