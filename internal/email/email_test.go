package email

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"

	"github.com/quotaline/quotaline/internal/testing/mailtest"
)

var greeting = Message{ID: "msg_1", To: "zoë@example.com", SenderName: "Snip", Subject: "Hello", Text: "Hello\n", HTML: "<p>Hello</p>"}

func TestTheURLChoosesThePortAndTheEncryption(t *testing.T) {
	for url, want := range map[string]server{
		"smtp://mail.example.com":                     {port: 587, startTLS: gomail.TLSOpportunistic},
		"SMTP://mail.example.com:25/":                 {port: 25, startTLS: gomail.TLSOpportunistic},
		"smtp://me:word@mail.example.com":             {port: 587, startTLS: gomail.TLSMandatory},
		"smtp://me:word@[::1]":                        {port: 587, startTLS: gomail.TLSOpportunistic},
		"smtp://mail.example.com?starttls=required":   {port: 587, startTLS: gomail.TLSMandatory},
		"smtp://localhost:25?starttls=off":            {port: 25, startTLS: gomail.NoTLS},
		"smtps://me@example.com:a%2Fb@in.example.com": {port: 465, startTLS: gomail.TLSMandatory, implicitTLS: true},
	} {
		got, err := parseServer(url)
		require.NoError(t, err, url)
		assert.Equal(t, want, server{port: got.port, startTLS: got.startTLS, implicitTLS: got.implicitTLS}, url)
	}
}

func TestABadFlagIsNamedWithoutThePassword(t *testing.T) {
	for _, flags := range []struct{ url, from, want string }{
		{"", mailtest.From, "--mail-from needs --smtp-url"},
		{"smtp://me:hunter2@mail.example.com", "", "--smtp-url needs --mail-from"},
		{"smtp://mail.example.com", "Snip", "--mail-from: must be an address"},
		{"mail.example.com:587", mailtest.From, "--smtp-url: must be"},
		{"smtp://me:hunter2/x@mail.example.com", mailtest.From, "write / as %2F"},
		{"smtp://me:25#hunter2@mail.example.com", mailtest.From, "# as %23"},
		{"smtp://me:hunter2@mail.example.com:0", mailtest.From, "the port must be"},
		{"smtp://me:25?hunter2@mail.example.com", mailtest.From, "the only options"},
	} {
		_, err := NewTransport(flags.url, flags.from, io.Discard)
		require.ErrorContains(t, err, flags.want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTheSendersOwnNameWins(t *testing.T) {
	smtp := mailtest.Start(t)
	transport, err := NewTransport(smtp.URL, "Support <help@example.com>", io.Discard)
	require.NoError(t, err)
	require.NoError(t, transport.Send(t.Context(), greeting))
	assert.Equal(t, `"Support" <help@example.com>`, smtp.Next(greeting.To).Header.Get("From"))
}

func TestNothingIsSentWithoutRequiredEncryption(t *testing.T) {
	smtp := mailtest.Start(t)
	transport, err := NewTransport(smtp.URL+"?starttls=required", mailtest.From, io.Discard)
	require.NoError(t, err)
	require.ErrorContains(t, transport.Send(t.Context(), greeting), "does not support STARTTLS")
	assert.Empty(t, smtp.Messages())
}

func TestASilentServerIsLeftWhenTimeRunsOut(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	transport, err := NewTransport("smtp://"+listener.Addr().String(), mailtest.From, io.Discard)
	require.NoError(t, err)
	ctx, runOut := context.WithCancel(t.Context())
	sent := make(chan error)
	go func() { sent <- transport.Send(ctx, greeting) }()

	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	runOut()
	require.EqualError(t, <-sent, "the mail server did not answer in time")
	_, err = io.ReadAll(conn)
	assert.NoError(t, err, "the connection is closed")
}

func TestPrintingMail(t *testing.T) {
	var out strings.Builder
	transport, err := NewTransport(LogURL, "", &out)
	require.NoError(t, err)
	require.NoError(t, transport.Send(t.Context(), greeting))
	assert.Contains(t, out.String(), "To: zoë@example.com\nSubject: Hello\n\nHello\n")
}
