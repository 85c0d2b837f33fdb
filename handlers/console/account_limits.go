package console

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func ruleField(plan *model.Plan) ui.Field {
	field := ui.Field{Name: "rule", Label: "Rule", Kind: ui.Select}
	for _, rule := range plan.Rules {
		field.Options = append(field.Options, ui.Option{Value: rule.Name, Label: rule.Name + ": " + describe.Rule(plan, &rule)})
	}
	return field
}

// withLabelField inserts a field for a label's value as the second field, if any of the plan's rules counts by a label.
func withLabelField(plan *model.Plan, help string, fields ...ui.Field) []ui.Field {
	if !slices.ContainsFunc(plan.Rules, func(rule model.Rule) bool { return rule.By != "" }) {
		return fields
	}
	return slices.Insert(fields, 1, ui.Field{
		Name: "label", Label: "Label value", Optional: true, Help: "For a rule that counts by a label, such as one model's name. " + help,
	})
}

// parseLabelValue accepts both "large" and "model=large". It trims the value, unless that came unchanged from the URL.
func parseLabelValue(req *page.Request, plan *model.Plan) string {
	text := req.Form.Get("label")
	if text == req.Query("label") {
		return text
	}
	if rule := plan.Rule(req.Form.Get("rule")); rule != nil {
		if labels, _ := model.ParseLabels(text); len(labels) == 1 && labels[rule.By] != "" {
			return labels[rule.By]
		}
	}
	return strings.TrimSpace(text)
}

func (c console) addOverride(req *page.Request, subject report.Subject) (page.FormPage, error) {
	account, plan := subject.Account(), subject.Plan()
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Add an override", Intro: "It changes one rule for this account alone.", SubmitLabel: "Add the override", Fields: withLabelField(
			plan, "If you leave it empty, an addition applies to every value, and a new limit applies to the values that have no limit of their own.",
			ruleField(plan),
			ui.Field{Name: "kind", Label: "Change", Kind: ui.Select, Options: []ui.Option{
				{Value: "extra", Label: "Add to the limit"}, {Value: "limit", Label: "Replace the limit, until the plan changes"},
			}, Help: "A new limit removes this rule's earlier ones, except those that outlast it, which resume when it expires."},
			ui.Field{Name: "amount", Label: "Amount", Help: strings.TrimSpace(ui.MoneyHelp(plan, plan.Rules))},
			ui.Field{Name: "expires_at", Label: "Expires", Kind: ui.DateInput, Optional: true, Help: "At the start of this day, in " + account.TimeZone + "."},
		)},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			amount := form.Measured("amount", plan.Measure(form.Get("rule"), plan.Currency))
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			override := model.OverrideInput{Rule: form.Get("rule")}
			override.Label = parseLabelValue(req, plan)
			override.ExpiresAt = model.DateTime(form.Get("expires_at"))
			if form.Get("kind") == "limit" {
				override.Limit = model.AmountTextOf(amount)
			} else {
				override.Extra = model.AmountTextOf(amount)
			}
			_, err := c.Control.AddOverride(req, req.Actor, account.Name, override, "")
			// The form has one field for both kinds of amount.
			problems, _ := errors.AsType[model.Problems](err)
			for i, problem := range problems {
				if problem.Field == "limit" || problem.Field == "extra" {
					problems[i].Field = "amount"
				}
			}
			return page.Result{Message: "You added the override."}, err
		},
	}, nil
}

func (c console) removeOverride(req *page.Request) (page.Result, error) {
	account, err := c.Report.Account(req, req.Actor, req.Param("account"))
	if err != nil {
		return page.Result{}, err
	}
	i := slices.IndexFunc(account.Overrides, func(o model.Override) bool { return o.String() == req.Form.Get("override") })
	if i < 0 {
		return page.Result{}, model.NewError(model.ErrStale, "that override has already been changed or removed")
	}
	rule := account.Overrides[i].Rule
	change := model.AccountChange{Overrides: model.Present(model.OverrideInputs(slices.Delete(account.Overrides, i, i+1), &model.Plan{}))}
	_, _, err = c.Control.UpdateAccount(req, req.Actor, account.Name, change, control.Precondition(model.ETag(account.Revision)))
	return page.Result{Next: returnURL(req, consoleui.LimitsTab), Message: "You removed an override of " + rule + "."}, err
}

func (c console) setCounter(req *page.Request, subject report.Subject) (page.FormPage, error) {
	account, plan := subject.Account().Name, subject.Plan()
	currency, err := c.Report.Currency(req)
	rule := ruleField(plan)
	rule.Options = append(rule.Options, ui.Option{Value: model.BudgetRule, Label: "The key's budget"})
	usedHelp := "0 resets it, or frees every slot of a concurrency rule. " +
		"On the bill it changes a monthly quota's use and overage. The bill's totals and the usage history stay as they are."
	if plan.IsPriced() || req.Query("rule") == model.SpendBudgetRule {
		rule.Options = append(rule.Options, ui.Option{Value: model.SpendBudgetRule, Label: "The key's spend budget"})
		usedHelp += " Spend is money, as in " + ui.MoneyExample(currency) + "."
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Adjust usage", Intro: "Set how much a rule or a budget has counted in its current window.", SubmitLabel: "Set the usage", Fields: withLabelField(
			plan, "Leave it empty to adjust the requests that lack the label.",
			rule,
			ui.Field{Name: "used", Label: "Used", Help: usedHelp},
			ui.Field{Name: "key", Label: "Key", Optional: true, Help: "Its name, for a rule that counts each key."},
			ui.Field{Name: "user", Label: "User", Optional: true, Help: "For a rule that counts each user."},
			ui.Field{Name: "ip", Label: "IP address", Optional: true, Help: "For a rule that counts each address."},
		)},
		Initial: url.Values{"rule": {req.Query("rule")}, "key": {req.Query("key")}, "label": {req.Query("label")}, "used": {"0"}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			measure := plan.Measure(form.Get("rule"), currency)
			used := form.Measured("used", measure)
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			counter := control.Counter{
				Account: account, Rule: form.Get("rule"), Key: strings.TrimSpace(form.Get("key")), User: form.Get("user"), IP: form.Get("ip"),
				Label: parseLabelValue(req, plan),
			}
			_, err := c.Control.SetCounter(req, req.Actor, counter, model.AmountTextOf(used), "")
			return page.Result{Message: "You set the usage to " + describe.Quantity(measure, used) + "."}, err
		},
	}, err
}
