// Package control makes every change. Each method authorises its actor,
// validates, commits with an audit entry, and updates this instance's catalog
// before it returns.
package control

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/enforce"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Control is safe for concurrent use.
type Control struct {
	DB          *postgres.DB
	Catalog     *catalog.Catalog
	Enforcer    *enforce.Enforcer
	Checkpoints *checkpoint.Manager
	Now         func() time.Time
	Log         *slog.Logger
	Passwords   auth.Passwords
	// CheckWebhookAddress returns an error for an address that webhooks may not reach.
	CheckWebhookAddress func(netip.Addr) error
}

// Precondition is what a writer last saw of the thing it changes, as in an If-Match
// header. Empty expects nothing.
type Precondition string

// MustNotExist expects that the thing does not exist.
const MustNotExist Precondition = "new"

// check takes revision 0 for a thing that does not exist.
func (e Precondition) check(kind model.Kind, revision int64) error {
	matches := func(tag string) bool {
		tag = strings.TrimSpace(tag)
		return tag == model.ETag(revision) || (tag == "*" && revision != 0)
	}
	switch {
	case e == MustNotExist && revision != 0:
		return model.NewError(model.ErrConflict, "a "+string(kind)+" of this name exists")
	case e == "", e == MustNotExist, slices.ContainsFunc(strings.Split(string(e), ","), matches):
		return nil
	}
	return model.NewError(model.ErrStale, "the "+string(kind)+" changed after your last read; read again and retry")
}

var errRollBack = errors.New("nothing to commit")

// write runs an edit that only an admin may make.
func (c *Control) write(ctx context.Context, actor model.Actor, edit func(*draft) error) (Outcome, error) {
	if err := actor.MayAdminister(); err != nil {
		return Outcome{}, err
	}
	return c.commit(ctx, actor, edit)
}

// manage runs an edit of an account that its customer may make too.
func (c *Control) manage(ctx context.Context, actor model.Actor, accountName string, edit func(*draft, *model.Account) error) (Outcome, error) {
	if err := actor.MayManage(actor.Scope.AccountID); err != nil {
		return Outcome{}, err
	}
	return c.commit(ctx, actor, func(d *draft) error {
		account, err := d.tx.Account(ctx, accountName)
		if err := cmp.Or(actor.MayManage(account.ID), err); err != nil {
			return err
		}
		return edit(d, &account)
	})
}

// commit runs an edit whose actor has been authorised.
func (c *Control) commit(ctx context.Context, actor model.Actor, edit func(*draft) error) (Outcome, error) {
	d := &draft{actor: actor, enforcer: c.Enforcer, now: c.Now().UTC().Truncate(time.Second), Outcome: Outcome{Changes: []model.Change{}}}
	// An edit may look in the catalog for what another instance has just made.
	if err := c.Catalog.Sync(ctx); err != nil {
		return Outcome{}, err
	}
	err := c.DB.Write(ctx, func(tx *postgres.Tx) error {
		installation := tx.Installation
		if err := d.begin(ctx, tx); err != nil {
			return err
		}
		if err := edit(d); err != nil {
			return err
		}
		if err := d.save(ctx); err != nil {
			return err
		}
		if d.dryRun || (len(d.Changes) == 0 && tx.Installation == installation) {
			return errRollBack
		}
		return nil
	})
	if err != nil && !errors.Is(err, errRollBack) {
		return Outcome{}, err
	}
	for _, change := range d.Changes {
		mention(ctx, change.AccountID)
	}
	for _, loss := range d.Effects.Overrides {
		mention(ctx, loss.AccountID)
	}
	// Also after no change: another instance may have just made the same one.
	c.enforce(ctx)
	return d.Outcome, nil
}

// enforce brings this instance's catalog up to what has been committed. A write
// within [Control.Once] has not been yet, so Once calls this again at its end.
func (c *Control) enforce(ctx context.Context) {
	if postgres.Uncommitted(ctx) {
		return
	}
	if err := c.Catalog.Sync(context.WithoutCancel(ctx)); err != nil {
		c.Log.Error("a change is stored but not yet enforced here", "cause", err)
	}
}
