// Package mailtest runs an SMTP server inside a test, and keeps the messages that it accepts.
package mailtest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log"
	"net"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// From is a sender for --mail-from.
const From = "api@example.com"

// Message is an accepted message, decoded.
type Message struct {
	// To is the recipient of the envelope.
	To, Subject, Text, HTML string
	Header                  *mail.Header
}

var actionURL = regexp.MustCompile(`(?m)^https?://\S+`)

// Link returns the URL of the message's action, which is the one on a line of its own.
func (m Message) Link() string {
	return actionURL.FindString(m.Text)
}

// Stage is a step of a session, at which a [Fault] can strike.
type Stage int

// The stages.
const (
	Hello Stage = iota
	Recipient
	Data
	// Accepted follows the keeping of the message, so a fault here leaves its sender in doubt.
	Accepted
)

// Fault is called at each stage. It may block, and its error is the server's reply.
type Fault func(stage Stage, recipient string) error

// Server is a running SMTP server.
type Server struct {
	// URL is the value for --smtp-url.
	URL string

	tb    testing.TB
	mu    sync.Mutex
	fault Fault
	all   []Message
	// unread has the messages that [Server.Next] has not returned yet.
	unread []Message
}

// Start starts a server that accepts everything.
func Start(tb testing.TB) *Server {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	s := &Server{URL: "smtp://" + listener.Addr().String(), tb: tb}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{server: s}, s.strike(Hello, "") }))
	server.ErrorLog, server.EnableSMTPUTF8 = log.New(io.Discard, "", 0), true
	go func() { _ = server.Serve(listener) }()
	tb.Cleanup(func() { _ = server.Close() })
	return s
}

// SetFault makes the server misbehave, or behave again if fault is nil.
func (s *Server) SetFault(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

func (s *Server) strike(stage Stage, recipient string) error {
	s.mu.Lock()
	fault := s.fault
	s.mu.Unlock()
	if fault == nil {
		return nil
	}
	return fault(stage, recipient)
}

// Messages returns all that the server has accepted.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.all)
}

// Next waits for the oldest message to an address that it has not returned before.
func (s *Server) Next(to string) (next Message) {
	s.tb.Helper()
	require.Eventually(s.tb, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.IndexFunc(s.unread, func(m Message) bool { return m.To == to })
		if i >= 0 {
			next = s.unread[i]
			s.unread = slices.Delete(s.unread, i, i+1)
		}
		return i >= 0
	}, time.Minute, 10*time.Millisecond, "no message to %s", to)
	return next
}

type session struct {
	server *Server
	to     string
}

func (*session) Reset()                               {}
func (*session) Logout() error                        { return nil }
func (*session) Mail(string, *smtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = to
	return s.server.strike(Recipient, to)
}

func (s *session) Data(body io.Reader) error {
	raw, err := io.ReadAll(body)
	if err := cmp.Or(err, s.server.strike(Data, s.to)); err != nil {
		return err
	}
	message, err := decode(raw)
	if err != nil {
		return err
	}
	message.To = s.to
	s.server.mu.Lock()
	s.server.all, s.server.unread = append(s.server.all, message), append(s.server.unread, message)
	s.server.mu.Unlock()
	return s.server.strike(Accepted, s.to)
}

func decode(raw []byte) (m Message, _ error) {
	reader, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil {
		return m, err
	}
	m.Header = &reader.Header
	if m.Subject, err = m.Header.Subject(); err != nil {
		return m, err
	}
	for _, body := range []*string{&m.Text, &m.HTML} {
		part, err := reader.NextPart()
		if err != nil {
			return m, errors.Join(errors.New("a message needs a text and an HTML part"), err)
		}
		text, err := io.ReadAll(part.Body)
		if err != nil {
			return m, err
		}
		*body = string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	}
	return m, nil
}
