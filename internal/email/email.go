// Package email hands messages to a mail server, or prints them.
package email

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/mail"
)

// Message is a message to one recipient.
type Message struct {
	// ID is the same in every attempt, so that a mailbox can drop duplicates.
	ID string
	To string
	// SenderName is used if the sender's address was configured without a name.
	SenderName string
	Subject    string
	Text, HTML string
	// UnsubscribeURL, if set, is offered to mail programs, which unsubscribe by a POST to it.
	UnsubscribeURL string
}

// Transport sends messages. It is safe for concurrent use.
type Transport interface {
	// Send returns nil once the message has been accepted. It gives up when ctx ends.
	Send(ctx context.Context, message Message) error
}

// RecipientError says that a working mail server has rejected the recipient's address.
type RecipientError struct {
	// Reply is the server's answer.
	Reply string
	// IsPermanent says that a retry is futile.
	IsPermanent bool
}

func (e *RecipientError) Error() string {
	return "the mail server rejected the address: " + e.Reply
}

// LogURL selects the transport that prints messages.
const LogURL = "log"

// NewTransport returns the transport that the flags --smtp-url and --mail-from describe, or nil if they
// are empty. Its errors name those flags, and never quote the URL, which may hold a password.
func NewTransport(smtpURL, from string, out io.Writer) (Transport, error) {
	sender, err := mail.ParseAddress(from)
	switch {
	case smtpURL == "" && from == "":
		return nil, nil
	case smtpURL == "":
		return nil, errors.New("--mail-from needs --smtp-url")
	case from != "" && err != nil:
		return nil, errors.New(`--mail-from: must be an address, as in api@example.com or "Example API <api@example.com>"`)
	case smtpURL == LogURL:
		return printer{out}, nil
	}
	server, err := parseServer(smtpURL)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--smtp-url: %w", err)
	case from == "":
		return nil, errors.New("--smtp-url needs --mail-from")
	}
	server.from = *sender
	return server, nil
}

// printer prints each message's text, with any link in it.
type printer struct {
	out io.Writer
}

func (p printer) Send(_ context.Context, message Message) error {
	_, err := fmt.Fprintf(p.out, "----- Mail -----\nTo: %s\nSubject: %s\n\n%s----------------\n\n", message.To, message.Subject, message.Text)
	return err
}
