package consoleui

import (
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

func (a attention) quotaRow(quota report.QuotaRisk) attentionRow {
	row := attentionRow{id: rowID("quota", quota.Account, quota.Key, quota.Rule, quota.Label), kind: nearLimit}
	switch {
	case quota.Included > 0:
		row.kind = inOverage
	case quota.IsUsedUp():
		row.kind = usedUp
	case !quota.RunsOutAt.IsZero():
		row.kind, row.due = runningOut, quota.RunsOutAt
	}
	row.sentence = a.quotaSentence(quota, row.kind)
	switch owner := quotaOwner(quota); {
	case !a.IsAdmin(), row.kind == inOverage, !topUpCanTarget(quotaLabel(quota)):
		row.action = ui.Link{Label: "View usage", URL: owner.URL}
	case model.IsBudgetRule(quota.Rule):
		row.action = ui.Link{Label: "Raise budget", URL: owner.URL + "/edit"}
	default:
		row.action = ui.Link{Label: "Top up", URL: TopUpURL(quota.Account, quota.Rule, quota.Label)}
		row.opensDialog = true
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
		id: rowID("balance", balance.Account), kind: usedUp,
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
		row.kind = lowBalance
		row.sentence = balanceSentence(balance.Account, "has "+left+" of its balance left.", "Its low-balance threshold is "+balance.Currency.Format(balance.Low)+".")
	}
	return row
}
