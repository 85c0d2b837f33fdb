// Package control performs the changes that operators, tokens and customers request. Each method
// authorises its actor, validates the input, commits the change with an audit entry, and updates this
// instance's catalog before it returns. To follow a write, start at Control.commit.
package control

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Control applies changes. It is safe for concurrent use.
type Control struct {
	DB          *postgres.DB
	Catalog     *catalog.Catalog
	Enforcer    *enforce.Enforcer
	Checkpoints *checkpoint.Manager
	Now         func() time.Time
	Log         *slog.Logger
	Passwords   auth.Passwords
	Limits      *auth.Limiter
	// SendsMail says that links are mailed to the people whom they are for.
	SendsMail bool
	// CheckWebhookAddress returns an error for an address that webhooks may not reach.
	CheckWebhookAddress func(netip.Addr) error
}

var errNothingToCommit = errors.New("nothing to commit")

// writeAsAdmin runs an edit that only an admin may make.
func (c *Control) writeAsAdmin(ctx context.Context, actor model.Actor, edit func(*changeSet) error) (Outcome, error) {
	if err := actor.MayAdminister(); err != nil {
		return Outcome{}, err
	}
	return c.commit(ctx, actor, edit)
}

// writeAsProvisioner runs an edit that an admin or a provision token may make.
func (c *Control) writeAsProvisioner(ctx context.Context, actor model.Actor, edit func(*changeSet) error) (Outcome, error) {
	if err := actor.MayProvision(); err != nil {
		return Outcome{}, err
	}
	return c.commit(ctx, actor, edit)
}

// writeAsOwner runs an edit of an account that its own customer may make too.
func (c *Control) writeAsOwner(ctx context.Context, actor model.Actor, accountName string, edit func(*changeSet, *model.Account) error) (Outcome, error) {
	// This rejects the roles that may manage no account at all, before the write lock is taken.
	if err := actor.MayManage(actor.Scope.AccountID); err != nil {
		return Outcome{}, err
	}
	return c.commit(ctx, actor, func(cs *changeSet) error {
		account, err := cs.tx.Account(ctx, accountName)
		// The permission error comes first, so that a customer cannot learn which other accounts exist.
		if err := cmp.Or(actor.MayManage(account.ID), err); err != nil {
			return err
		}
		return edit(cs, &account)
	})
}

// commit runs an edit in a transaction. The caller must already have authorised the actor.
func (c *Control) commit(ctx context.Context, actor model.Actor, edit func(*changeSet) error) (Outcome, error) {
	cs := &changeSet{actor: actor, enforcer: c.Enforcer, now: c.Now().UTC().Truncate(time.Second), Outcome: Outcome{Changes: []model.Change{}}}
	// The edit may look in the catalog for something that another instance has just created.
	if err := c.Catalog.Sync(ctx); err != nil {
		return Outcome{}, err
	}
	// The edit must find each account on the plan that its checks already use.
	if err := c.storeMovesDueAt(ctx, cs.now); err != nil {
		return Outcome{}, err
	}
	err := c.DB.Write(ctx, func(tx *postgres.Tx) error {
		installation := tx.Installation
		if err := cs.begin(ctx, tx); err != nil {
			return err
		}
		if err := edit(cs); err != nil {
			return err
		}
		if err := cs.save(ctx); err != nil {
			return err
		}
		if cs.dryRun || (len(cs.Changes) == 0 && tx.Installation == installation) {
			return errNothingToCommit
		}
		return nil
	})
	if err != nil && !errors.Is(err, errNothingToCommit) {
		return Outcome{}, err
	}
	for _, change := range cs.Changes {
		linkResponseToAccount(ctx, change.AccountID)
	}
	for _, loss := range cs.Effects.Overrides {
		linkResponseToAccount(ctx, loss.AccountID)
	}
	// Sync even if nothing changed, since another instance may have just made the same change.
	c.syncCatalog(ctx)
	return cs.Outcome, nil
}

// syncCatalog loads the committed changes into this instance's catalog. Within [Control.RunIdempotent] nothing
// is committed yet, so it does nothing, and is called again after the commit.
func (c *Control) syncCatalog(ctx context.Context) {
	if postgres.InTransaction(ctx) {
		return
	}
	if err := c.Catalog.Sync(context.WithoutCancel(ctx)); err != nil {
		c.Log.Error("a change is committed, but this instance has not loaded it yet", "cause", err)
	}
}
