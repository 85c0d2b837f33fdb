package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/mail"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

const (
	// handshakeTimeout bounds all that comes before the message: the connection, the greeting, TLS and authentication.
	handshakeTimeout = 15 * time.Second
	// Timeout bounds a whole attempt. It is long, because giving up on a server that then accepts the message sends it twice.
	Timeout = time.Minute
)

// server is a mail server that takes submissions.
type server struct {
	host        string
	port        int
	implicitTLS bool
	startTLS    gomail.TLSPolicy
	user        *url.Userinfo
	from        mail.Address
}

func parseServer(text string) (*server, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || (parsed.Scheme != "smtp" && parsed.Scheme != "smtps") || parsed.Hostname() == "" ||
		strings.Trim(parsed.Path, "/") != "" || parsed.Fragment != "" {
		return nil, errors.New(`must be "log", or as in smtp://USER:PASSWORD@mail.example.com:587 or smtps://…; ` +
			`in a user or password, write / as %2F, # as %23, ? as %3F and % as %25`)
	}
	s := &server{host: parsed.Hostname(), port: 587, implicitTLS: parsed.Scheme == "smtps", user: parsed.User}
	if s.implicitTLS {
		s.port = 465
	}
	if parsed.Port() != "" {
		if s.port, err = strconv.Atoi(parsed.Port()); err != nil || s.port < 1 || s.port > 65535 {
			return nil, errors.New("the port must be from 1 to 65535")
		}
	}
	switch query := parsed.RawQuery; {
	case query == "starttls=required", query == "" && s.user != nil && !isLoopback(s.host):
		s.startTLS = gomail.TLSMandatory
	case query == "":
		s.startTLS = gomail.TLSOpportunistic
	case query == "starttls=off":
		s.startTLS = gomail.NoTLS
	default:
		return nil, errors.New("the only options are ?starttls=required and ?starttls=off")
	}
	return s, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}

func (s *server) Send(ctx context.Context, message Message) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	client, err := gomail.NewClient(s.host, s.options(ctx)...)
	if err != nil {
		return err
	}
	slowHandshake := time.AfterFunc(handshakeTimeout, cancel)
	err = client.DialWithContext(ctx)
	slowHandshake.Stop()
	if err != nil {
		return describeError(ctx, err)
	}
	if err := client.Send(s.compose(message)); err != nil {
		return describeError(ctx, err)
	}
	// The message has been accepted, so a slow or failed QUIT does not matter.
	slowQuit := time.AfterFunc(time.Second, cancel)
	defer slowQuit.Stop()
	_ = client.Close()
	return nil
}

// options returns the client's options, which close the connection when session ends.
// The library would leave it open after a failed handshake, and does not watch a context once it is connected.
func (s *server) options(session context.Context) []gomail.Option {
	dial := new(net.Dialer).DialContext
	if s.implicitTLS {
		dial = new(tls.Dialer).DialContext
	}
	options := []gomail.Option{
		gomail.WithPort(s.port), gomail.WithTLSPolicy(s.startTLS), gomail.WithTimeout(Timeout), gomail.WithoutNoop(),
		gomail.WithoutRset(), // A failure after the message was accepted must not look like a failure to send it.
		gomail.WithDialContextFunc(func(ctx context.Context, network, _ string) (net.Conn, error) {
			conn, err := dial(ctx, network, net.JoinHostPort(s.host, strconv.Itoa(s.port)))
			if err == nil {
				context.AfterFunc(session, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if s.implicitTLS {
		options = append(options, gomail.WithSSL())
	}
	if s.user != nil {
		// The library sends a password only over TLS, or to this machine.
		password, _ := s.user.Password()
		options = append(options, gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin),
			gomail.WithUsername(s.user.Username()), gomail.WithPassword(password))
	}
	return options
}

func (s *server) compose(message Message) *gomail.Msg {
	composed := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	composed.FromMailAddress(&mail.Address{Name: cmp.Or(s.from.Name, headerText(message.SenderName)), Address: s.from.Address})
	composed.ToMailAddress(&mail.Address{Address: message.To})
	composed.Subject(headerText(message.Subject))
	composed.SetMessageIDWithValue(message.ID + s.from.Address[strings.LastIndexByte(s.from.Address, '@'):])
	composed.SetGenHeader("Auto-Submitted", "auto-generated") // This prevents out-of-office replies.
	if message.UnsubscribeURL != "" {
		composed.SetListUnsubscribe(message.UnsubscribeURL)
		composed.SetListUnsubscribePost()
	}
	composed.SetBodyString(gomail.TypeTextPlain, message.Text)
	composed.AddAlternativeString(gomail.TypeTextHTML, message.HTML)
	return composed
}

// headerText puts a text on one line. It also breaks up what a mail program would decode as an encoded word.
func headerText(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "=?", "= ?")
}

// badRecipient matches a reply with one of the enhanced status codes for a bad destination, from RFC 3463 and RFC 7505.
// Any other refusal may be a fault of the configuration. The library reads such codes only from servers that announce them.
var badRecipient = regexp.MustCompile(`\b([45])\d\d "?[45]\.1\.(1|2|3|6|10)\b.*`)

func describeError(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New("the mail server did not answer in time")
	}
	if _, isPlain := errors.AsType[tls.RecordHeaderError](err); isPlain {
		return errors.New("the mail server does not start with TLS on this port; write smtp:// in place of smtps://")
	}
	cause, _, _ := strings.Cut(err.Error(), ", affected ") // The rest repeats the recipient and the message's ID.
	sendErr, isSendErr := errors.AsType[*gomail.SendError](err)
	if reply := badRecipient.FindStringSubmatch(cause); isSendErr && sendErr.Reason == gomail.ErrSMTPRcptTo && reply != nil {
		return &RecipientError{Reply: reply[0], IsPermanent: reply[1] == "5"}
	}
	return errors.New(cause)
}
