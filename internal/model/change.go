package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"strconv"
	"time"
)

// Kind is a sort of thing that can be changed.
type Kind string

// The kinds.
const (
	KindPlan       Kind = "plan"
	KindAccount    Kind = "account"
	KindKey        Kind = "key"
	KindToken      Kind = "token"
	KindCounter    Kind = "counter"
	KindRule       Kind = "rule"
	KindOperator   Kind = "operator"
	KindRequest    Kind = "request"
	KindSettings   Kind = "settings"
	KindVersion    Kind = "version"
	KindConfig     Kind = "config"
	KindWebhook    Kind = "webhook"
	KindPortalLink Kind = "portal link"
)

// ETag returns the HTTP entity tag of a thing at a revision.
func ETag(revision int64) string {
	return `"` + strconv.FormatInt(revision, 10) + `"`
}

// fingerprint stands in for the revision of a thing that is stored without one.
// It is never 0, which means that a thing does not exist.
func fingerprint[T Settings | Webhook](value *T) int64 {
	text, _ := json.Marshal(value) // cannot fail for these types
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:])>>1 | 1)
}

// Action is what was done to a thing.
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

// Change is what a write did to one thing.
type Change struct {
	Action Action        `json:"action"`
	Kind   Kind          `json:"kind"`
	Name   string        `json:"name" doc:"For a key, account/key"`
	Fields []FieldChange `json:"fields,omitempty"`
	// AccountID is that of the account that the thing belongs to, if any.
	AccountID int64 `json:"-"`
}

// FieldChange is one difference. An empty side means "not set".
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
	Summary string `json:"summary" doc:"What was done, for people. It reads between the actor and the name."`
}
