package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// movesPerWrite keeps the end of a month, when many accounts move, from holding up other writes.
const movesPerWrite = 1000

// planMailTopic is shared by a change of plan and the granted request that caused it, so that the customer
// gets one message for both.
const planMailTopic = "plan"

// scheduler is the actor of scheduled changes of plan in the audit log.
var scheduler = model.Actor{Name: "the schedule", Role: model.RoleAdmin}

// StoreDueMoves stores the scheduled changes of plan that have taken effect. Checks do not wait for this,
// because the catalog applies each change when its time comes. If none is due, it does not query Postgres.
func (c *Control) StoreDueMoves(ctx context.Context) error {
	return c.storeMovesDueAt(ctx, c.Now())
}

func (c *Control) storeMovesDueAt(ctx context.Context, now time.Time) error {
	if !c.Catalog.HasDueMove(now) {
		return nil
	}
	for {
		err := c.DB.Write(ctx, func(tx *postgres.Tx) error { return storeEarliestMoves(ctx, tx, now) })
		if errors.Is(err, errNothingToCommit) {
			c.syncCatalog(ctx)
			return nil
		} else if err != nil {
			return fmt.Errorf("store scheduled changes of plan: %w", err)
		}
	}
}

// storeEarliestMoves dates its write at the scheduled instant, because the bill takes an account's plans
// from the audit log.
func storeEarliestMoves(ctx context.Context, tx *postgres.Tx, now time.Time) error {
	accounts, err := tx.AccountsDueToMove(ctx, now, movesPerWrite)
	if err != nil {
		return err
	}
	if len(accounts) == 0 {
		return errNothingToCommit
	}
	cs := &changeSet{actor: scheduler, now: accounts[0].NextPlan.Time()}
	if err := cs.begin(ctx, tx); err != nil {
		return err
	}
	for _, stored := range accounts {
		next := cs.plans[model.Fold(stored.NextPlan.Plan)]
		moved := stored.OnNextPlan(&next.Plan)
		cs.saveAccount(model.Update, moved, describe.DiffWithMoney(cs.money(), &stored, &moved))
		cs.addPlanEvent(&stored, &moved)
	}
	return cs.save(ctx)
}

// addPlanEvent adds an event to the write if it changes the account's plan.
func (cs *changeSet) addPlanEvent(stored, account *model.Account) {
	if strings.EqualFold(stored.Plan, account.Plan) {
		return
	}
	data := model.EventData{
		Summary: fmt.Sprintf("Moved from the plan %s to %s", stored.Plan, account.Plan),
		Plan:    &model.PlanChange{From: stored.Plan, To: account.Plan, Scheduled: account.MovedFrom != ""},
	}
	cs.events = append(cs.events, model.EventCandidate{
		Event:     model.Event{Type: model.PlanChanged, At: cs.now, Data: data},
		AccountID: account.ID, Topic: fmt.Sprint("plan ", cs.tx.Revision), MailTopic: planMailTopic, Until: cs.now,
	})
}

// loadRunningPeriods reads what is needed to resolve [model.PeriodEnd] for the given accounts.
func (cs *changeSet) loadRunningPeriods(ctx context.Context, accountIDs ...int64) (err error) {
	if len(accountIDs) > 0 {
		cs.periods, err = cs.tx.BillingPeriods(ctx, accountIDs, model.Period{Start: cs.now, End: cs.now})
	}
	return err
}

// preparePeriodEnds prepares the changes of a config file whose next plan is at [model.PeriodEnd]. If
// an account has already made that move, the move is treated as due now. Otherwise each apply of the file
// would put the account back on its former plan for another period.
func (cs *changeSet) preparePeriodEnds(ctx context.Context, changes []model.AccountChange, stored map[string]model.Account) error {
	var accountIDs []int64
	for i := range changes {
		next := changes[i].NextPlan.Value
		if !next.IsAtPeriodEnd() {
			continue
		}
		account, exists := stored[model.Fold(changes[i].Name)]
		if account.HasMadeMove(&changes[i]) {
			next.At = model.DateTimeOf(cs.now)
		} else if exists {
			accountIDs = append(accountIDs, account.ID)
		}
	}
	return cs.loadRunningPeriods(ctx, accountIDs...)
}

// checkNotNextPlan returns an error if an account is scheduled to move to the plan.
func (cs *changeSet) checkNotNextPlan(ctx context.Context, plan string) error {
	const maxNamed = 3
	names, err := cs.tx.AccountsMovingTo(ctx, plan, maxNamed+1)
	if err != nil || len(names) == 0 {
		return err
	}
	if len(names) > maxNamed {
		names[maxNamed] = "and others"
	}
	return model.NewError(model.ErrConflict, fmt.Sprintf(
		"the plan %q cannot be deleted while it is the next_plan of an account (%s); change or cancel each next_plan first",
		plan, strings.Join(names, ", ")))
}
