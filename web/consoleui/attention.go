package consoleui

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	// unfoldedRows keeps the explorer below the list in view.
	unfoldedRows  = 4
	maxFoldedRows = 20
)

// concern is a kind of problem. The most urgent come first.
type concern int

const (
	serverDown concern = iota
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

var concernBadges = map[concern]templ.Component{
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
	concern  concern
	sentence templ.Component
	action   ui.Link
	// opensDialog says that the action's form is shown over the page.
	opensDialog bool
	// due orders the rows of one concern, if it is set.
	due time.Time
}

// rowID derives an id from names, which may hold any text.
func rowID(names ...string) string {
	return fmt.Sprintf("attention-%.8x", sha256.Sum256([]byte(strings.Join(names, "\n"))))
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
			id: rowID("request", strconv.FormatInt(request.ID, 10)), concern: awaitingAnswer, sentence: requestSentence(request), due: request.CreatedAt,
			action: ui.Link{Label: "Review", URL: ui.ByAccount.URL(Requests, request.Account)},
		})
	}
	for _, webhook := range a.FailingWebhooks {
		rows = append(rows, attentionRow{
			id: rowID("webhook", webhook.Name), concern: failingDelivery, sentence: webhookSentence(webhook),
			action: ui.Link{Label: "View deliveries", URL: WebhookURL(webhook.Name)},
		})
	}
	for _, token := range a.ExpiringTokens {
		rows = append(rows, attentionRow{
			id: rowID("token", token.Name), concern: expiringToken, sentence: a.tokenSentence(token), due: token.ExpiresAt,
			action: ui.Link{Label: "View tokens", URL: Tokens},
		})
	}
	slices.SortStableFunc(rows, func(x, y attentionRow) int { return cmp.Or(cmp.Compare(x.concern, y.concern), x.due.Compare(y.due)) })
	return rows
}

// foldRows splits sorted rows into those that show at once and the rest. The first row of each urgent
// concern always shows, so that many problems of one kind cannot hide another.
func foldRows(rows []attentionRow) (shown, folded []attentionRow) {
	leads := func(i int) bool {
		return rows[i].concern < nearLimit && (i == 0 || rows[i-1].concern != rows[i].concern)
	}
	spare := unfoldedRows
	for i := range rows {
		if leads(i) {
			spare--
		}
	}
	for i, row := range rows {
		switch {
		case leads(i):
			shown = append(shown, row)
		case spare > 0:
			shown = append(shown, row)
			spare--
		default:
			folded = append(folded, row)
		}
	}
	return shown, folded
}

var viewSystem = ui.Link{Label: "View instances", URL: "#servers"}

func (a attention) serverRows() (rows []attentionRow) {
	add := func(id string, concern concern, problem, effect string) {
		rows = append(rows, attentionRow{id: id, concern: concern, sentence: plainSentence(problem, effect), action: viewSystem})
	}
	if a.Health.Postgres == report.Down {
		add("postgres-slow", degraded, "Postgres is slow to answer.", "Checks do not wait for it, but pages and changes do.")
	}
	switch {
	case a.Health.Redis == report.Down:
		add("redis-down", serverDown, "Redis is not answering.",
			"Each rule allows or rejects requests as its failure setting says, and it is not known who is near a quota.")
	case a.CountersUnknown:
		add("redis-down", degraded, "Redis cannot read all counters.", "It is not known who is near a quota. The server's log has the cause.")
	case a.degradedInstances() > 0:
		add("degrading", degraded, ui.Count(a.degradedInstances(), "instance")+" decided checks without Redis in the last minute.", "The server's log has the cause.")
	}
	return rows
}

// degradedInstances counts the live instances that decided a check without Redis in the last minute.
func (a attention) degradedInstances() (instances int64) {
	for _, instance := range a.Instances {
		if instance.Alive && instance.DegradedAt != nil && instance.SeenAt.Sub(*instance.DegradedAt) < time.Minute {
			instances++
		}
	}
	return instances
}

func (a attention) instanceRows() (rows []attentionRow) {
	var warnings []model.Warning
	for _, instance := range a.Instances {
		if !instance.Alive {
			rows = append(rows, attentionRow{
				id: rowID("instance", instance.Name, instance.StartedAt.String()), concern: serverDown, sentence: lostInstanceSentence(instance), action: viewSystem,
			})
			continue
		}
		for _, warning := range instance.Warnings {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	for _, warning := range warnings {
		rows = append(rows, attentionRow{
			id: rowID("warning", warning.Message), concern: misconfigured, action: warningAction(warning.Kind),
			sentence: plainSentence("Limits are not enforced as written.", warning.Message),
		})
	}
	return rows
}

func (a attention) mailRows() (rows []attentionRow) {
	if a.MailError != "" {
		rows = append(rows, attentionRow{
			id: "mail-failing", concern: failingDelivery, action: ui.Link{Label: "View mail", URL: Mail},
			sentence: plainSentence("The latest attempt to send mail failed.", ui.Capitalize(a.MailError)),
		})
	}
	if a.SignUpLacksMail {
		rows = append(rows, attentionRow{
			id: "sign-up-lacks-mail", concern: misconfigured, action: ui.Link{Label: "View plans", URL: Plans},
			sentence: plainSentence("Nobody can sign up.", "A plan is open for sign-up, but the server was started without --smtp-url."),
		})
	}
	if a.SignUpLacksSettings && !a.IsDemo {
		rows = append(rows, attentionRow{
			id: "sign-up-lacks-settings", concern: misconfigured, action: ui.Link{Label: "Open settings", URL: Settings},
			sentence: plainSentence("Sign-up needs your product's name and an address of your API.", "Mail is signed with the one, and a first snippet calls the other."),
		})
	}
	return rows
}

func warningAction(kind model.WarningKind) ui.Link {
	switch kind {
	case model.WarnPlanStale:
		return ui.Link{Label: "View plans", URL: Plans}
	case model.WarnJWTKeysStale:
		return ui.Link{Label: "Test a request", URL: Try}
	default:
		return ui.Link{Label: "Gateway setup", URL: Gateway}
	}
}

func (a attention) quotaRow(quota report.QuotaRisk) attentionRow {
	row := attentionRow{id: rowID("quota", quota.Account, quota.Key, quota.Rule, quota.Label), concern: nearLimit}
	switch {
	case quota.Included > 0:
		row.concern = inOverage
	case quota.IsUsedUp():
		row.concern = usedUp
	case !quota.RunsOutAt.IsZero():
		row.concern, row.due = runningOut, quota.RunsOutAt
	}
	row.sentence = a.quotaSentence(quota, row.concern)
	switch owner := quotaOwner(quota); {
	case !a.IsAdmin(), row.concern == inOverage, !topUpCanTarget(quotaLabel(quota)):
		row.action = ui.Link{Label: "View usage", URL: owner.URL}
	case model.IsBudgetRule(quota.Rule):
		row.action = ui.Link{Label: "Raise budget", URL: owner.URL + "/edit"}
	default:
		row.action, row.opensDialog = ui.Link{Label: "Top up", URL: TopUpURL(quota.Account, quota.Rule, quota.Label)}, true
	}
	return row
}

func quotaOwner(quota report.QuotaRisk) ui.Link {
	if quota.Key == "" {
		return ui.Link{Label: quota.Account, URL: AccountURL(quota.Account)}
	}
	return ui.Link{Label: quota.Account + " / " + quota.Key, URL: KeyURL(model.KeyName{Account: quota.Account, Key: quota.Key})}
}

func quotaLabel(quota report.QuotaRisk) model.Label {
	return model.Label{Name: quota.By, Value: quota.Label}
}

// quotaPhrase names a quota or budget, as in "its quota “daily” for model large".
func quotaPhrase(quota report.QuotaRisk) string {
	if model.IsBudgetRule(quota.Rule) {
		return "its " + ui.BudgetName(quota.Rule)
	}
	phrase := "its quota “" + quota.Rule + "”"
	if quota.By != "" {
		phrase += " for " + ui.LabelName(quotaLabel(quota))
	}
	return phrase
}

func (a attention) balanceRow(balance report.LowBalance) attentionRow {
	row := attentionRow{
		id: rowID("balance", balance.Account), concern: usedUp,
		action: ui.Link{Label: "View account", URL: AccountURL(balance.Account)},
	}
	if a.IsAdmin() {
		row.action = ui.Link{Label: "Add credit", URL: AccountURL(balance.Account) + "/new-credit?next=" + Home}
	}
	left := ui.Money(balance.Currency, balance.Balance.Balance)
	switch {
	case balance.Credits == 0:
		row.sentence = balanceSentence(balance.Account, "has no credit yet.", "Its requests are rate limited until credit is added.")
	case balance.IsUsedUp():
		row.sentence = balanceSentence(balance.Account, "has used up its balance.", "Its requests are rate limited until credit is added.")
	case balance.HasRefused:
		row.sentence = balanceSentence(balance.Account, "has "+left+" of its balance left.", "That did not cover a request.")
	default:
		row.concern = lowBalance
		row.sentence = balanceSentence(balance.Account, "has "+left+" of its balance left.", "Its low-balance threshold is "+balance.Currency.Format(balance.Low)+".")
	}
	return row
}

// serverSummary counts what is up, as in "Postgres, Redis and 3 instances are up".
func (a attention) serverSummary() string {
	var alive int64
	for _, instance := range a.Instances {
		if instance.Alive {
			alive++
		}
	}
	if a.Health.Postgres == report.Down || a.Health.Redis == report.Down || alive < int64(len(a.Instances)) {
		return "Postgres, Redis and " + ui.Count(int64(len(a.Instances)), "instance")
	}
	return "Postgres, Redis and " + ui.Count(alive, "instance") + " are up"
}
