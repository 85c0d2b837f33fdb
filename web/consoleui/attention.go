package consoleui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	// visibleRows is small, so that the explorer below the list stays in view.
	visibleRows      = 4
	maxCollapsedRows = 20
)

// problemKind classifies a problem. The most urgent come first.
type problemKind int

const (
	serverDown problemKind = iota
	misconfigured
	degraded
	usedUp
	runningOut
	lowBalance
	awaitingAnswer
	failingDelivery
	expiringToken
	nearLimit
	inOverage
)

func (k problemKind) isUrgent() bool {
	return k != nearLimit && k != inOverage
}

var problemBadges = map[problemKind]templ.Component{
	serverDown:      ui.Badge(ui.Bad, "Down"),
	misconfigured:   ui.Badge(ui.Bad, "Misconfigured"),
	degraded:        ui.Badge(ui.Warn, "Degraded"),
	usedUp:          ui.Badge(ui.Bad, "Used up"),
	runningOut:      ui.Badge(ui.Warn, "Running out"),
	lowBalance:      ui.Badge(ui.Warn, "Low balance"),
	awaitingAnswer:  ui.Badge(ui.Warn, "Waiting"),
	failingDelivery: ui.Badge(ui.Warn, "Failing"),
	expiringToken:   ui.Badge(ui.Warn, "Token expiry"),
	nearLimit:       ui.Badge(ui.Neutral, "Near limit"),
	inOverage:       ui.Badge(ui.Neutral, "Overage"),
}

// attentionRow is one problem, with the one thing to do about it.
type attentionRow struct {
	// id keeps a live update from morphing a focused action into another row's.
	id       string
	kind     problemKind
	sentence templ.Component
	action   ui.Link
	// opensDialog says that the action's form is shown over the page.
	opensDialog bool
	// due orders the rows of one kind, if it is set.
	due time.Time
}

// rowID derives an HTML id from names, which may hold any text.
func rowID(names ...string) string {
	return "attention-" + ui.OpaqueID(strings.Join(names, "\n"))
}

// attention is the list of what needs an operator's attention.
type attention struct {
	ui.Layout
	report.Status
}

// rows returns every problem, the most urgent first.
func (a attention) rows() []attentionRow {
	rows := slices.Concat(a.serverRows(), a.instanceRows(), a.mailRows())
	for _, quota := range a.Quotas {
		// Nothing happens when a quota without a cap is merely near its included amount.
		if quota.Included == 0 || quota.Used > quota.Included {
			rows = append(rows, a.quotaRow(quota))
		}
	}
	for _, balance := range a.Balances {
		rows = append(rows, a.balanceRow(balance))
	}
	for _, request := range a.PendingRequests {
		rows = append(rows, attentionRow{
			id: rowID("request", strconv.FormatInt(request.ID, 10)), kind: awaitingAnswer, sentence: requestSentence(request), due: request.CreatedAt,
			action: ui.Link{Label: "Review", URL: ui.ByAccount.URL(Requests, request.Account)},
		})
	}
	for _, webhook := range a.FailingWebhooks {
		rows = append(rows, attentionRow{
			id: rowID("webhook", webhook.Name), kind: failingDelivery, sentence: webhookSentence(webhook),
			action: ui.Link{Label: "View deliveries", URL: WebhookURL(webhook.Name)},
		})
	}
	for _, token := range a.ExpiringTokens {
		rows = append(rows, attentionRow{
			id: rowID("token", token.Name), kind: expiringToken, sentence: a.tokenSentence(token), due: token.ExpiresAt,
			action: ui.Link{Label: "View tokens", URL: Tokens},
		})
	}
	slices.SortStableFunc(rows, func(x, y attentionRow) int { return cmp.Or(cmp.Compare(x.kind, y.kind), x.due.Compare(y.due)) })
	return rows
}

// splitRows splits sorted rows into those that show at once and those behind "Show more".
// The first row of each urgent kind always shows, so that many problems of one kind cannot hide another.
func splitRows(rows []attentionRow) (shown, collapsed []attentionRow) {
	isFirstUrgent := func(i int) bool {
		return rows[i].kind.isUrgent() && (i == 0 || rows[i-1].kind != rows[i].kind)
	}
	spare := visibleRows
	for i := range rows {
		if isFirstUrgent(i) {
			spare--
		}
	}
	for i, row := range rows {
		switch {
		case isFirstUrgent(i):
			shown = append(shown, row)
		case spare > 0:
			shown = append(shown, row)
			spare--
		default:
			collapsed = append(collapsed, row)
		}
	}
	return shown, collapsed
}
