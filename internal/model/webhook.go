package model

import (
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

// WithChange returns the webhook after a change. The error is [Problems].
func (w Webhook) WithChange(change WebhookChange, checkAddress func(netip.Addr) error) (Webhook, error) {
	var problems Problems
	if link := change.URL.Value; change.URL.Present {
		problems.Add("url", cleanWebhookURL(&link, checkAddress))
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
func (w *Webhook) Normalize(checkAddress func(netip.Addr) error) error {
	var problems Problems
	problems.Add("name", CleanName(&w.Name))
	problems.Add("url", cleanWebhookURL(&w.URL, checkAddress))
	return problems.Err()
}

func cleanWebhookURL(link *string, checkAddress func(netip.Addr) error) error {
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
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return checkAddress(address)
	}
	return nil
}

// Host returns the part of the URL that can hold no credential.
func (w *Webhook) Host() string {
	parsed, err := url.Parse(w.URL)
	if err != nil {
		return ""
	}
	return parsed.Host
}

// WebhookSummary is a webhook with the state of its deliveries.
type WebhookSummary struct {
	Webhook
	Pending int64 `json:"pending" doc:"How many deliveries wait"`
	// Latest is nil until something has been sent.
	Latest *Attempt `json:"latest_attempt,omitempty" doc:"The one that began last, of any delivery"`
}
