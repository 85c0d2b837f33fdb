package model

import "time"

// DenialRetention is how long a [Denial] is kept.
const DenialRetention = 7 * day

// Denial is a check that got 403 because of its address, or of its key's pause or restrictions.
// Only the latest of each cause is kept for a key.
type Denial struct {
	At     time.Time `json:"at"`
	Key    string    `json:"key,omitempty" doc:"The key's name"`
	Reason string    `json:"reason" doc:"address_blocked, key_paused or key_restricted"`
	Cause  string    `json:"cause" example:"the key may not be used for this route"`
	Value  string    `json:"value,omitempty" doc:"The route, address or origin that was not allowed"`
}
