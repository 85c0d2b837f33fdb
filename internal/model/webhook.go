package model

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"time"
)

// MaxWebhooks bounds the deliveries of one event.
const MaxWebhooks = 20

// Webhook is an address of the operator's that is sent every event.
type Webhook struct {
	ID        int64     `json:"-"`
	Name      string    `json:"name"`
	URL       string    `json:"url"`
	Disabled  bool      `json:"disabled" doc:"It is sent nothing. An answer of 410 disables it."`
	CreatedAt time.Time `json:"created_at"`
}

// WebhookChange changes the fields that it gives.
type WebhookChange struct {
	URL      Optional[string] `json:"url,omitzero" doc:"A new URL also enables the webhook, unless disabled is given"`
	Disabled Optional[bool]   `json:"disabled,omitzero"`
}

// Changed returns the webhook after a change. The error is [Problems].
func (w Webhook) Changed(change WebhookChange, allowPrivate bool) (Webhook, error) {
	var problems Problems
	if link := change.URL.Value; change.URL.Given {
		problems.Add("url", cleanWebhookURL(&link, allowPrivate))
		if link != w.URL {
			w.URL, w.Disabled = link, false
		}
	}
	change.Disabled.applyTo(&w.Disabled)
	return w, problems.Err()
}

// Revision changes when the webhook does.
func (w *Webhook) Revision() int64 {
	return fingerprint(w)
}

// Normalize checks the webhook. An address that is plainly private is refused
// at once, but what a name resolves to is known only when it is dialled. The
// error is [Problems].
func (w *Webhook) Normalize(allowPrivate bool) error {
	var problems Problems
	problems.Add("name", CleanName(&w.Name))
	problems.Add("url", cleanWebhookURL(&w.URL, allowPrivate))
	return problems.Err()
}

func cleanWebhookURL(link *string, allowPrivate bool) error {
	if err := CleanText(link, 2000); err != nil {
		return err
	}
	parsed, err := url.Parse(*link)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New(`must be a full address, such as "https://example.com/hooks/quotaline"`)
	}
	if _, err := strconv.ParseUint(parsed.Port(), 10, 16); err != nil && parsed.Port() != "" {
		return errors.New("has a port above 65535")
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && !allowPrivate {
		return CheckPublic(address)
	}
	return nil
}

// NewSigningSecret returns a secret in the form of Standard Webhooks.
func NewSigningSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Host returns the part of the URL that can hold no credential.
func (w *Webhook) Host() string {
	parsed, err := url.Parse(w.URL)
	if err != nil {
		return ""
	}
	return parsed.Host
}

// Facts describes the webhook for [Diff]. Viewers read the audit log, so a hash
// stands for the whole URL.
func (w *Webhook) Facts() []Fact {
	return []Fact{{"host", w.Host()}, {"url_sha256", HashOf(w.URL).String()[:8]}, {"disabled", yesOrBlank(w.Disabled)}}
}
