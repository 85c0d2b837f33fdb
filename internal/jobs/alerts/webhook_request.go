package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const responseTimeout = 15 * time.Second

// newClient returns a client that follows no redirect. It uses no proxy either,
// since checkAddress would then see only the proxy's address.
func newClient(checkAddress func(netip.Addr) error) *http.Client {
	// Control runs after the name is resolved and before connecting, so DNS cannot bypass the check.
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return checkAddress(resolved.Addr())
	}}
	return &http.Client{
		Timeout:       responseTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{DialContext: dialer.DialContext, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10},
	}
}

func attemptDelivery(ctx context.Context, client *http.Client, claim *postgres.DeliveryClaim, now func() time.Time) model.Attempt {
	began := now().UTC().Truncate(time.Second)
	status, header, err := send(ctx, client, claim, began)
	result := model.Attempt{At: began, StatusCode: status}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		result.RetryAt = parseRetryAfter(header.Get("Retry-After"), now().UTC())
	}
	switch {
	case err != nil:
		result.Error = describeError(err)
	case status/100 == 3:
		result.Error = fmt.Sprintf("the answer was %d, a redirect, and those are not followed", status)
	case status/100 != 2:
		result.Error = strings.TrimSpace(fmt.Sprintf("the answer was %d %s", status, http.StatusText(status)))
	}
	return result
}

func send(ctx context.Context, client *http.Client, claim *postgres.DeliveryClaim, now time.Time) (status int, _ http.Header, _ error) {
	body, err := json.Marshal(claim.Event)
	if err != nil {
		return 0, nil, err
	}
	signer, err := standardwebhooks.NewWebhook(claim.Secret)
	if err != nil {
		return 0, nil, err
	}
	signature, err := signer.Sign(claim.Event.ID, now, body)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, claim.URL, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Quotaline")
	request.Header.Set(standardwebhooks.HeaderWebhookID, claim.Event.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, nil
}

// describeError omits the URL, which may hold a credential. The rest can quote the receiver, so it
// is truncated and stripped of NUL bytes, which Postgres rejects.
func describeError(err error) string {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if failure.Timeout() {
			return "there was no answer in time"
		}
		err = failure.Err
	}
	return fmt.Sprintf("%.300s", strings.ReplaceAll(err.Error(), "\x00", ""))
}
