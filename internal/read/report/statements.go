package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// Statement is a line of the bill, with what a page needs to explain it.
type Statement struct {
	model.BillingLine
	// IsRunning is true if the period has not ended.
	IsRunning bool
	// Quotas shadows the line's field, and adds each quota's unit and label.
	Quotas []StatementQuota
}

// StatementQuota is a quota's total. A line does not record a quota's unit or label, so those are the plan's present ones.
type StatementQuota struct {
	model.QuotaTotal
	Measure model.Measure
	// By is the label whose values each have a limit, if there is one.
	By string
}

// AccountStatements are an account's statements for the chosen periods. There are none if the account was created
// later.
type AccountStatements struct {
	Account    model.Account
	Statements []Statement
}

// Statements returns the statement of each of an account's billing periods, newest first.
func (r *Report) Statements(ctx context.Context, account Subject) ([]Statement, error) {
	currency, err := r.Currency(ctx)
	if err != nil {
		return nil, err
	}
	lines, err := r.Bills.AllLines(ctx, account.Account())
	return r.statementsOf(lines, currency), err
}

// BillingPage lists accounts by name, each with its lines of [Report.Billing].
func (r *Report) BillingPage(ctx context.Context, actor model.Actor, choice model.BillingChoice, params model.ListParams) (List[AccountStatements], error) {
	params.Sort = ""
	accounts, err := list(ctx, actor.MayView(), params, r.pageOfAccounts)
	if err != nil {
		return List[AccountStatements]{}, err
	}
	currency, currencyErr := r.Currency(ctx)
	lines, linesErr := r.Bills.Lines(ctx, accounts.Items, choice)
	page := List[AccountStatements]{NextOffset: accounts.NextOffset}
	for i := range lines {
		page.Items = append(page.Items, AccountStatements{Account: accounts.Items[i], Statements: r.statementsOf(lines[i], currency)})
	}
	return page, cmp.Or(currencyErr, linesErr)
}

// pageOfAccounts finds a page's ids first, which makes it cheap to skip the rows before a late page.
func (r *Report) pageOfAccounts(ctx context.Context, params model.ListParams) ([]model.Account, error) {
	ids, err := r.DB.AccountIDs(ctx, r.Now(), params)
	if err != nil {
		return nil, err
	}
	accounts, err := r.DB.AccountsWithIDs(ctx, ids)
	slices.SortFunc(accounts, func(a, b model.Account) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return accounts, err
}

func (r *Report) statementsOf(lines []model.BillingLine, currency model.Currency) []Statement {
	statements := make([]Statement, len(lines))
	for i, line := range lines {
		statements[i] = Statement{BillingLine: line, IsRunning: line.End.After(r.Now())}
		plan := &model.Plan{}
		if found, exists := r.Catalog.ByPlan(line.Plan); exists {
			plan = found.Plan()
		}
		for _, total := range line.Quotas {
			statements[i].Quotas = append(statements[i].Quotas, newStatementQuota(total, plan, currency))
		}
	}
	return statements
}

func newStatementQuota(total model.QuotaTotal, plan *model.Plan, currency model.Currency) StatementQuota {
	quota := StatementQuota{QuotaTotal: total}
	if total.IsMoney {
		quota.Measure.Currency = currency
	}
	if rule := plan.Rule(total.Rule); rule != nil && plan.IsMoney(rule.Counts) == total.IsMoney {
		quota.Measure, quota.By = plan.Measure(rule.Name, currency), rule.By
	}
	return quota
}
