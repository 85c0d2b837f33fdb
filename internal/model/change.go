package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"reflect"
	"slices"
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

// Fact is one field of a thing, in words, for the audit log and the review of a change.
type Fact struct {
	Field string
	Value string
}

// Described is a pointer to a stored value that can put its fields into words.
type Described interface {
	Facts() []Fact
}

// Compare reports whether two normalized values differ, and describes how. The
// values decide, since their descriptions may round or leave out a field.
func Compare[T Described](before, after T) (fields []FieldChange, changed bool) {
	if reflect.DeepEqual(before, after) {
		return nil, false
	}
	return Diff(before.Facts(), after.Facts()), true
}

// Diff returns the facts that differ.
func Diff(before, after []Fact) (changes []FieldChange) {
	valueIn := func(facts []Fact, field string) (string, bool) {
		if i := slices.IndexFunc(facts, func(f Fact) bool { return f.Field == field }); i >= 0 {
			return facts[i].Value, true
		}
		return "", false
	}
	for _, fact := range after {
		if former, _ := valueIn(before, fact.Field); former != fact.Value {
			changes = append(changes, FieldChange{Field: fact.Field, From: former, To: fact.Value})
		}
	}
	for _, fact := range before {
		if _, kept := valueIn(after, fact.Field); !kept && fact.Value != "" {
			changes = append(changes, FieldChange{Field: fact.Field, From: fact.Value})
		}
	}
	return changes
}

func yesOrBlank(yes bool) string {
	if yes {
		return "yes"
	}
	return ""
}

func optionalAmount(amount *int64) string {
	if amount == nil {
		return ""
	}
	return FormatAmount(*amount)
}

func optionalTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return string(MomentOf(t))
}
