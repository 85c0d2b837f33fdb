package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Outcome is what a write changed.
type Outcome struct {
	Changes  []model.Change       `json:"changes"`
	Secrets  []NewSecret          `json:"secrets,omitempty" doc:"The secrets that were generated for new keys; they are shown only once"`
	Warnings []model.InputWarning `json:"warnings,omitempty" doc:"The first 100 warnings about input that is valid but may not mean what was intended"`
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

// draft collects the changes of one write, so that the same code saves one key or a million.
type draft struct {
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

	// formerPlans and plans hold all plans by folded name, before and after the write.
	formerPlans, plans map[string]model.PlanVersion
	// migrated has the IDs of the accounts whose overrides already match the new plans.
	migrated map[int64]bool

	savedPlans      []string
	savedAccounts   []model.Account
	savedKeys       []model.Key
	deletedPlans    []string
	deletedAccounts []int64
	// importedHashes maps the hash of each imported secret to the path of the field that supplied it.
	importedHashes map[model.Hash]string
	// keyIDsBySecret maps the hash of an imported secret to the stored key that has or had it.
	keyIDsBySecret map[model.Hash]int64
}

func (d *draft) begin(ctx context.Context, tx *postgres.Tx) error {
	plans, err := tx.Plans(ctx, model.Page{})
	d.tx = tx
	d.importedHashes = map[model.Hash]string{}
	d.migrated = map[int64]bool{}
	d.plans = map[string]model.PlanVersion{}
	for _, plan := range plans {
		d.plans[model.Fold(plan.Name)] = plan
	}
	d.formerPlans = maps.Clone(d.plans)
	return err
}

// record adds a change to the outcome and the audit log. A write that records
// none is rolled back.
func (d *draft) record(action model.Action, kind model.Kind, name string, fields []model.FieldChange) {
	d.recordForAccount(0, action, kind, name, fields)
}

// recordForAccount is like record, but the audit entry is erased when the account is deleted.
func (d *draft) recordForAccount(accountID int64, action model.Action, kind model.Kind, name string, fields []model.FieldChange) {
	d.Changes = append(d.Changes, model.Change{Action: action, Kind: kind, Name: name, Fields: fields, AccountID: accountID})
}

func (d *draft) save(ctx context.Context) error {
	if len(d.Changes) == 0 {
		return nil
	}
	for _, step := range []func(context.Context) error{
		d.useFeatures,
		d.savePlans,
		func(ctx context.Context) error { return d.tx.DeleteAccounts(ctx, d.deletedAccounts, d.now) },
		func(ctx context.Context) error { return inBatches(ctx, d.savedAccounts, d.tx.SaveAccounts) },
		d.migrateOverrides,
		d.checkReviewed,
		d.checkImportedHashes,
		func(ctx context.Context) error { return inBatches(ctx, d.savedKeys, d.tx.SaveKeys) },
		d.deletePlans,
		d.addPlanEffects,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	// Free this memory before the catalog loads its own copy.
	d.savedAccounts, d.savedKeys, d.importedHashes = nil, nil, nil
	audit := func(ctx context.Context, changes []model.Change) error {
		return d.tx.Audit(ctx, d.actor, d.now, changes)
	}
	if err := inBatches(ctx, d.Changes, audit); err != nil {
		return err
	}
	return d.tx.EraseFromAudit(ctx, d.deletedAccounts)
}

// inBatches limits the size of each statement, because the driver copies its arguments several times.
func inBatches[Row any](ctx context.Context, rows []Row, save func(context.Context, []Row) error) error {
	const batchRows = 10_000
	for batch := range slices.Chunk(rows, batchRows) {
		if err := save(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// useFeatures records the features that the write uses. It fails if a running instance lacks one.
func (d *draft) useFeatures(ctx context.Context) error {
	var used []model.Feature
	add := func(features []model.Feature) {
		for _, feature := range features {
			if !slices.Contains(used, feature) {
				used = append(used, feature)
			}
		}
	}
	for _, id := range d.savedPlans {
		plan := d.plans[id]
		add(plan.Features())
	}
	for i := range d.savedAccounts {
		add(d.savedAccounts[i].Features())
	}
	for i := range d.savedKeys {
		add(d.savedKeys[i].Features())
	}
	for _, feature := range used {
		if err := d.tx.UseFeature(ctx, feature); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) checkImportedHashes(ctx context.Context) error {
	return inBatches(ctx, slices.Collect(maps.Keys(d.importedHashes)), func(ctx context.Context, hashes []model.Hash) error {
		owners, err := d.tx.KeysBySecret(ctx, hashes)
		if err != nil {
			return err
		}
		var problems model.Problems
		for _, owner := range owners {
			problems.Add(d.importedHashes[owner.Secret],
				fmt.Errorf("belongs to the %s key %s/%s; each key needs its own", owner.Status(d.now), owner.Account, owner.Name))
		}
		return problems.Err()
	})
}
