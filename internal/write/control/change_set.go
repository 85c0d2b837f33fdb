package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Outcome is what a write changed.
type Outcome struct {
	Changes  []model.Change       `json:"changes"`
	Secrets  []NewSecret          `json:"secrets,omitempty" doc:"The secrets that were generated for new keys; they are shown only once"`
	Warnings []model.InputWarning `json:"warnings,omitempty" doc:"The first 100 warnings about input that is valid but may not mean what was intended"`
	Skipped  []string             `json:"skipped,omitempty" doc:"The accounts that pruning left alone, because they have credits or were created by a check or a sign-up"`
	Effects  model.Effects        `json:"effects,omitzero" doc:"The side effects on counters, overrides and checks without a key"`
}

// NewSecret is the secret that was generated for a new key.
type NewSecret struct {
	Account string `json:"account"`
	Key     string `json:"key"`
	Secret  string `json:"secret"`
}

func (s NewSecret) String() string {
	return fmt.Sprintf("The secret of the new key %s/%s, shown this once: %s", s.Account, s.Key, s.Secret)
}

// changeSet collects the changes of one write, so that the same code saves one key or a million.
type changeSet struct {
	Outcome
	tx     *postgres.Tx
	actor  model.Actor
	now    time.Time
	dryRun bool
	// enforcer is used only to locate counters. It may be nil if the write saves no plan.
	enforcer *enforce.Enforcer
	// reviewedDigest, if set, is the [model.Effects.LossesDigest] that the write must have.
	reviewedDigest *string
	// renames are the rule renames of a write that saves a single plan.
	renames model.Renames
	// keepTopUps preserves the stored top-ups when a list of overrides is replaced.
	keepTopUps bool
	// startingCredit, if not 0, is added to the balance of every account that the write saves.
	startingCredit int64

	currency model.Currency
	// formerPlans and plans hold all plans by folded name, before and after the write.
	formerPlans, plans map[string]model.PlanVersion
	// migrated has the IDs of the accounts whose overrides already match the new plans.
	migrated map[int64]bool
	// periods has the running billing periods of the accounts whose next plan is at [model.PeriodEnd].
	periods map[int64]model.RecordedPeriods

	savedPlans      []string
	savedAccounts   []model.Account
	savedKeys       []model.Key
	deletedPlans    []string
	deletedAccounts []int64
	externalIDs     []externalIDClaim
	events          []model.EventCandidate
	// accountsWithNewEmails has the IDs of the stored accounts whose emails change.
	accountsWithNewEmails []int64
	// importedHashes maps the hash of each imported secret to the path of the field that supplied it.
	importedHashes map[model.Hash]string
	// keyIDsBySecret maps the hash of an imported secret to the stored key that has or had it.
	keyIDsBySecret map[model.Hash]int64
}

// begin loads the plans and the currency, which nearly every edit needs.
func (cs *changeSet) begin(ctx context.Context, tx *postgres.Tx) error {
	plans, err := tx.Plans(ctx, model.ListParams{})
	if err != nil {
		return err
	}
	cs.tx = tx
	cs.formerPlans, cs.plans = plansByName(plans), plansByName(plans)
	cs.importedHashes = map[model.Hash]string{}
	cs.migrated = map[int64]bool{}
	cs.currency, err = tx.Currency(ctx)
	return err
}

func (cs *changeSet) money() describe.Money {
	return describe.Money{Currency: cs.currency, Plans: cs.plans}
}

// record adds a change to the outcome and the audit log. A write that records
// none is rolled back.
func (cs *changeSet) record(action model.Action, kind model.Kind, name string, fields []model.FieldChange) {
	cs.recordForAccount(0, action, kind, name, fields)
}

// recordForAccount is like record, but the audit entry is erased when the account is deleted.
func (cs *changeSet) recordForAccount(accountID int64, action model.Action, kind model.Kind, name string, fields []model.FieldChange) {
	cs.Changes = append(cs.Changes, model.Change{Action: action, Kind: kind, Name: name, Fields: fields, AccountID: accountID})
}

// warn adds a warning to the outcome, unless it has too many already.
func (cs *changeSet) warn(field, message string) {
	if len(cs.Warnings) < model.MaxWarnings {
		cs.Warnings = append(cs.Warnings, model.InputWarning{Field: field, Message: message})
	}
}

func (cs *changeSet) save(ctx context.Context) error {
	if len(cs.Changes) == 0 {
		return nil
	}
	for _, step := range []func(context.Context) error{
		cs.useFeatures,
		cs.savePlans,
		func(ctx context.Context) error { return cs.tx.DeleteAccounts(ctx, cs.deletedAccounts, cs.now) },
		cs.saveAccounts,
		cs.reconcilePeople,
		cs.checkExternalIDs,
		cs.addStartingCredits,
		cs.migrateOverrides,
		cs.checkReviewed,
		cs.checkImportedHashes,
		cs.saveKeys,
		cs.deletePlans,
		cs.addPlanEffects,
		cs.raiseEvents,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	// Free this memory before the catalog loads its own copy.
	cs.savedAccounts, cs.savedKeys, cs.importedHashes = nil, nil, nil
	audit := func(changes []model.Change) error { return cs.tx.Audit(ctx, cs.actor, cs.now, changes) }
	if err := postgres.InChunks(cs.Changes, audit); err != nil {
		return err
	}
	return cs.tx.EraseFromAudit(ctx, cs.deletedAccounts)
}

func (cs *changeSet) saveAccounts(ctx context.Context) error {
	return postgres.InChunks(cs.savedAccounts, func(accounts []model.Account) error {
		if err := cs.tx.RecordFormerOverrides(ctx, accounts, cs.now); err != nil {
			return err
		}
		return cs.tx.SaveAccounts(ctx, accounts)
	})
}

func (cs *changeSet) saveKeys(ctx context.Context) error {
	return postgres.InChunks(cs.savedKeys, func(keys []model.Key) error { return cs.tx.SaveKeys(ctx, keys) })
}

func (cs *changeSet) raiseEvents(ctx context.Context) error {
	return postgres.InChunks(cs.events, func(events []model.EventCandidate) error { return cs.tx.RaiseEvents(ctx, events) })
}

// useFeatures records the features that the write uses. It fails if a running instance lacks one.
func (cs *changeSet) useFeatures(ctx context.Context) error {
	var used []model.Feature
	add := func(features []model.Feature) {
		for _, feature := range features {
			if !slices.Contains(used, feature) {
				used = append(used, feature)
			}
		}
	}
	for _, id := range cs.savedPlans {
		plan := cs.plans[id]
		add(plan.Features())
	}
	for i := range cs.savedAccounts {
		add(cs.savedAccounts[i].Features())
	}
	for i := range cs.savedKeys {
		add(cs.savedKeys[i].Features())
	}
	return cs.tx.UseFeatures(ctx, used...)
}

func (cs *changeSet) checkImportedHashes(ctx context.Context) error {
	return postgres.InChunks(slices.Collect(maps.Keys(cs.importedHashes)), func(hashes []model.Hash) error {
		owners, err := cs.tx.KeysBySecret(ctx, hashes)
		if err != nil {
			return err
		}
		var problems model.Problems
		for _, owner := range owners {
			problems.Add(cs.importedHashes[owner.Secret],
				fmt.Errorf("belongs to the %s key %s/%s; each key needs its own", owner.Status(cs.now), owner.Account, owner.Name))
		}
		return problems.Err()
	})
}
