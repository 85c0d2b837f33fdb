package model

import "time"

// Kind is a type of resource that can be changed.
type Kind string

// The kinds.
const (
	KindPlan        Kind = "plan"
	KindAccount     Kind = "account"
	KindKey         Kind = "key"
	KindToken       Kind = "token"
	KindCounter     Kind = "counter"
	KindCredit      Kind = "credit"
	KindRule        Kind = "rule"
	KindOperator    Kind = "operator"
	KindRequest     Kind = "request"
	KindSettings    Kind = "settings"
	KindVersion     Kind = "version"
	KindConfig      Kind = "config"
	KindWebhook     Kind = "webhook"
	KindNetwork     Kind = "network"
	KindNetworkList Kind = "list of networks"
	KindPortalLink  Kind = "portal link"
	KindInvitation  Kind = "invitation"
)

// Action is the operation that was performed on a resource.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	Rotate Action = "rotate"
	Revoke Action = "revoke"
	Test   Action = "test"
)

// Change records what a write did to one resource.
type Change struct {
	Action Action        `json:"action"`
	Kind   Kind          `json:"kind"`
	Name   string        `json:"name" doc:"The name of the changed resource; for a key it has the form account/key"`
	Fields []FieldChange `json:"fields,omitempty"`
	// AccountID identifies the account that owns the resource, if any.
	AccountID int64 `json:"-"`
}

// FieldChange is the old and new value of one field. An empty value means that it is not set.
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

// AuditEntry is a change, with who made it and when.
type AuditEntry struct {
	ID    int64     `json:"id"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor"`
	Change
	Summary string `json:"summary" doc:"A human-readable phrase that fits between the actor and the name"`
}
