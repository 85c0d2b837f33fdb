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
	Secrets  []NewSecret          `json:"secrets,omitempty" doc:"Of the keys that were created without one; shown this once"`
	Warnings []model.InputWarning `json:"warnings,omitempty" doc:"What is valid, but may not mean what was intended; the first 100"`
	Effects  model.Effects        `json:"effects,omitzero" doc:"What becomes of counters, overrides and checks without a key"`
}

// NewSecret is the secret that was made for a key.
type NewSecret struct {
	Account string `json:"account"`
	Key     string `json:"key"`
	Secret  string `json:"secret"`
}

func (s NewSecret) String() string {
	return fmt.Sprintf("The secret of the new key %s/%s, shown this once: %s", s.Account, s.Key, s.Secret)
}

// draft gathers a write's changes, so that one key and a million are checked by
// the same code and saved by the same statements.
type draft struct {
	Outcome
	tx     *postgres.Tx
	actor  model.Actor
	now    time.Time
	dryRun bool
	// enforcer is only asked where it keeps counters. A command that saves no plan has none.
	enforcer *enforce.Enforcer
	// reviewed, if set, is the [model.Effects.LossesDigest] that the write must have.
	reviewed *string
	// renames are those of the one plan that the write saves.
	renames model.Renames
	// keepsTopUps exempts those when a list of overrides is replaced.
	keepsTopUps bool

	// These hold all the plans by folded name, as they were and as they will be.
	formerPlans, plans map[string]model.PlanVersion
	// fitted has the ids of the accounts whose overrides suit the plans as they will be.
	fitted map[int64]bool

	savedPlans      []string
	savedAccounts   []model.Account
	savedKeys       []model.Key
	deletedPlans    []string
	deletedAccounts []int64
	// broughtHashes names the field that brought each new key's secret.
	broughtHashes map[model.Hash]string
	// holders has the ids of the keys that have or had the secrets which a file brings.
	holders map[model.Hash]int64
}

func (d *draft) begin(ctx context.Context, tx *postgres.Tx) error {
	plans, err := tx.Plans(ctx, model.Page{})
	d.tx, d.plans, d.broughtHashes = tx, map[string]model.PlanVersion{}, map[model.Hash]string{}
	for _, plan := range plans {
		d.plans[model.Fold(plan.Name)] = plan
	}
	d.formerPlans, d.fitted = maps.Clone(d.plans), map[int64]bool{}
	return err
}

// record adds a change to the outcome and the audit log. A write that records
// none is rolled back.
func (d *draft) record(action model.Action, kind model.Kind, name string, fields []model.FieldChange) {
	d.recordOf(0, action, kind, name, fields)
}

// recordOf is record for what belongs to an account, and so is erased with it.
func (d *draft) recordOf(accountID int64, action model.Action, kind model.Kind, name string, fields []model.FieldChange) {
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
		d.fitOverrides,
		d.checkReviewed,
		d.checkBroughtHashes,
		func(ctx context.Context) error { return inBatches(ctx, d.savedKeys, d.tx.SaveKeys) },
		d.deletePlans,
		d.notePlanEffects,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	// The catalog is about to hold its own copy of these.
	d.savedAccounts, d.savedKeys, d.broughtHashes = nil, nil, nil
	audit := func(ctx context.Context, changes []model.Change) error {
		return d.tx.Audit(ctx, d.actor, d.now, changes)
	}
	if err := inBatches(ctx, d.Changes, audit); err != nil {
		return err
	}
	return d.tx.EraseFromAudit(ctx, d.deletedAccounts)
}

// inBatches bounds a statement, whose arguments the driver copies several times.
func inBatches[Row any](ctx context.Context, rows []Row, save func(context.Context, []Row) error) error {
	const batchRows = 10_000
	for batch := range slices.Chunk(rows, batchRows) {
		if err := save(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) checkBroughtHashes(ctx context.Context) error {
	return inBatches(ctx, slices.Collect(maps.Keys(d.broughtHashes)), func(ctx context.Context, hashes []model.Hash) error {
		holders, err := d.tx.KeysBySecret(ctx, hashes)
		if err != nil {
			return err
		}
		var problems model.Problems
		for _, holder := range holders {
			problems.Add(d.broughtHashes[holder.Secret],
				fmt.Errorf("belongs to the %s key %s/%s; each key needs its own", holder.Status(d.now), holder.Account, holder.Name))
		}
		return problems.Err()
	})
}
