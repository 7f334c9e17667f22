package status

import "time"

// Destination is the state of the notifications to one address, which is a secret.
type Destination struct {
	// Name gives its kind and its place in the config.
	Name    string `json:"name"`
	Waiting int    `json:"waiting"`
	// Dropped counts the outdated messages given up in the present outage.
	Dropped int `json:"dropped,omitempty"`
	// Error is why the latest try failed; empty after a success.
	Error    string    `json:"error,omitempty"`
	LastSent time.Time `json:"last_sent,omitzero"`
}
