package consoleui

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

var viewSystem = ui.Link{Label: "View instances", URL: "#servers"}

func (a attention) serverRows() (rows []attentionRow) {
	add := func(id string, kind problemKind, problem, effect string) {
		rows = append(rows, attentionRow{id: id, kind: kind, sentence: plainSentence(problem, effect), action: viewSystem})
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
				id: rowID("instance", instance.Name, instance.StartedAt.String()), kind: serverDown, sentence: lostInstanceSentence(instance), action: viewSystem,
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
			id: rowID("warning", warning.Message), kind: misconfigured, action: warningAction(warning.Kind),
			sentence: plainSentence("Limits are not enforced as written.", warning.Message),
		})
	}
	return rows
}

func (a attention) mailRows() (rows []attentionRow) {
	if a.MailError != "" {
		rows = append(rows, attentionRow{
			id: "mail-failing", kind: failingDelivery, action: ui.Link{Label: "View mail", URL: Mail},
			sentence: plainSentence("The latest attempt to send mail failed.", ui.Sentence(a.MailError)),
		})
	}
	if a.SignUpLacksMail {
		rows = append(rows, attentionRow{
			id: "sign-up-lacks-mail", kind: misconfigured, action: ui.Link{Label: "View plans", URL: Plans},
			sentence: plainSentence("Nobody can sign up.", "A plan is open for sign-up, but the server was started without --smtp-url."),
		})
	}
	if a.SignUpLacksSettings && !a.IsDemo {
		rows = append(rows, attentionRow{
			id: "sign-up-lacks-settings", kind: misconfigured, action: ui.Link{Label: "Open settings", URL: Settings},
			sentence: plainSentence("Sign-up needs your product name and an example API URL.", "Emails carry the name, and a new customer's first code snippet calls the URL."),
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
