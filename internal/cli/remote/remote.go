// Package remote is the admin API client that the command line uses.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/control"
)

// Server holds the address and token of a running Quotaline server.
type Server struct {
	URL   string
	Token string
}

// Apply applies a config file and prints what changes.
func (s Server) Apply(ctx context.Context, file []byte, dryRun, prune bool, out io.Writer) error {
	body, err := s.call(ctx, http.MethodPost, fmt.Sprintf("/api/v1/config/apply?dry_run=%t&prune=%t", dryRun, prune), file)
	if err != nil {
		return err
	}
	var outcome control.Outcome
	if json.Unmarshal(body, &outcome) != nil {
		return errNotQuotaline
	}
	return printOutcome(out, &outcome, dryRun)
}

func printOutcome(out io.Writer, outcome *control.Outcome, dryRun bool) error {
	var text strings.Builder
	for _, change := range outcome.Changes {
		printChange(&text, change)
	}
	printEffects(&text, &outcome.Effects)
	for _, secret := range outcome.Secrets {
		fmt.Fprintln(&text, secret)
	}
	for _, account := range outcome.Skipped {
		fmt.Fprintf(&text, "Not pruned: the account %s has credits or was created by a check or a sign-up, so it can only be deleted by itself.\n", account)
	}
	for _, warning := range outcome.Warnings {
		fmt.Fprintln(&text, "Warning:", warning)
	}
	switch count := len(outcome.Changes); {
	case count == 0:
		text.WriteString("No changes.\n")
	case dryRun:
		fmt.Fprintf(&text, "Dry run: nothing was changed (%d to change).\n", count)
	default:
		fmt.Fprintf(&text, "Applied (%d changed).\n", count)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func printChange(text io.Writer, change model.Change) {
	fmt.Fprintln(text, change.Action, change.Kind, change.Name)
	if change.Action == model.Update {
		for _, field := range change.Fields {
			fmt.Fprintf(text, "    %s: %s -> %s\n", field.Field, cmp.Or(field.From, "(none)"), cmp.Or(field.To, "(none)"))
		}
	}
}

func printEffects(text io.Writer, effects *model.Effects) {
	for _, plan := range effects.Plans {
		sentences := describe.Counters(&plan)
		if keyless := describe.Keyless(&plan); keyless != "" {
			sentences = append([]string{keyless}, sentences...)
		}
		if len(sentences) > 0 {
			fmt.Fprintf(text, "Effects on the plan %s:\n    %s\n", plan.Plan, strings.Join(sentences, "\n    "))
		}
	}
	if len(effects.Overrides) == 0 {
		return
	}
	fmt.Fprintln(text, describe.Losses(effects))
	for _, loss := range effects.Overrides {
		fmt.Fprintf(text, "    %s: %s is %s\n", loss.Account, loss.Override.FormatIn(loss.Measure), describe.LossResult(loss))
	}
	if more := effects.UnlistedLosses(); more > 0 {
		fmt.Fprintf(text, "    and %s more\n", model.FormatAmount(int64(more)))
	}
}

// Export prints the config.
func (s Server) Export(ctx context.Context, withHashes bool, out io.Writer) error {
	text, err := s.call(ctx, http.MethodGet, fmt.Sprintf("/api/v1/config?hashes=%t", withHashes), nil)
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

// Ready returns an error unless the server reports that it is ready to answer checks.
func (s Server) Ready(ctx context.Context) error {
	_, err := s.call(ctx, http.MethodGet, "/readyz", nil)
	return err
}

var errNotQuotaline = errors.New("--url: the server at this URL is not Quotaline")

func (s Server) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	text, _, err := s.send(ctx, method, path, nil, body)
	return text, err
}

// send is like call, but with the headers of the request and the response.
func (s Server) send(ctx context.Context, method, path string, header http.Header, body []byte) ([]byte, http.Header, error) {
	base := strings.TrimRight(strings.TrimSpace(s.URL), "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(base, "/api/v1")+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, errors.New("--url: must be a URL such as http://127.0.0.1:8080")
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(s.Token))
	response, err := http.DefaultClient.Do(request)
	if err != nil { // always a *url.Error, whose own text would repeat the URL
		return nil, nil, fmt.Errorf("cannot reach Quotaline at %s (set --url): %w", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, err
	}
	return text, response.Header, responseError(response, text)
}

func responseError(response *http.Response, text []byte) error {
	var problem struct{ Detail string }
	switch {
	case bytes.HasPrefix(text, []byte(`{"ready":false`)):
		return errors.New("the server is stopping")
	case response.StatusCode < http.StatusMultipleChoices && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/"):
		return nil
	case json.Unmarshal(text, &problem) != nil || problem.Detail == "":
		return fmt.Errorf("%w (%s)", errNotQuotaline, response.Status)
	case response.StatusCode == http.StatusUnauthorized:
		return errors.New("--token: the server rejected this token")
	}
	return errors.New(problem.Detail)
}
