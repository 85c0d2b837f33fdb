package model

import "time"

// MailRetention is how long a message stays in the log. It is longer than all of its retries take.
const MailRetention = 7 * day

// MailKind is what a message is for.
type MailKind string

// The kinds.
const (
	SignUpMail    MailKind = "sign_up"
	SignInMail    MailKind = "sign_in"
	ColleagueMail MailKind = "colleague_invitation"
	OperatorMail  MailKind = "operator_invitation"
	PasswordMail  MailKind = "password_link"
	EventMail     MailKind = "event"
	TestMail      MailKind = "test"
)

// HasLink reports whether a message of this kind carries a one-time link.
func (k MailKind) HasLink() bool {
	return k != EventMail && k != TestMail
}

// Mail tracks the sending of one message to one address. Its text is written at each attempt, and never stored.
type Mail struct {
	ID        string    `json:"id" doc:"The part of the Message-ID header before the @"`
	To        string    `json:"to"`
	Kind      MailKind  `json:"kind" enum:"sign_up,sign_in,colleague_invitation,operator_invitation,password_link,event,test"`
	Account   string    `json:"account,omitempty"`
	Event     *Event    `json:"event,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	DeliveryState
	SkipReason string `json:"skip_reason,omitempty" doc:"Why the message was not sent, or not tried again. Its status is then failed."`
}

// MailContent is the data from which the text of a message is rendered.
type MailContent struct {
	Mail
	Settings PortalSettings
	// Owner is the account of an event.
	Owner *Account
	// Link has its secret, if the kind has a link.
	Link Link
	// UnsubscribeToken is set for an event.
	UnsubscribeToken string
	Now              time.Time
}

// ErrMailOff is the error for anything that needs mail, on a server that sends none.
var ErrMailOff = NewError(ErrNotFound, "this server sends no mail; its operator can start it with --smtp-url")
