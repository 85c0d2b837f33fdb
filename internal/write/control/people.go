package control

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// customerActor names, for the audit log, someone who has proved an address with a link.
func customerActor(email string) model.Actor {
	return model.Actor{Name: "customer " + email, Role: model.RoleCustomer, Email: email}
}

// InviteColleague mails a link that adds an address to the actor's account, and returns the address in its
// clean form. Until the link is used, the address has no access and gets no alerts.
func (c *Control) InviteColleague(ctx context.Context, actor model.Actor, email string, from netip.Addr) (cleanEmail string, _ error) {
	if !c.SendsMail {
		return "", model.ErrMailOff
	}
	if err := model.CleanAccountEmail(&email); err != nil {
		return "", model.Invalid("email", err.Error())
	}
	return email, c.writePeople(ctx, actor, func(cs *changeSet, account *model.Account) error {
		people, err := cs.tx.People(ctx, account.ID, cs.now)
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(people, func(p model.Person) bool { return p.Email == email })
		switch {
		case account.Suspended:
			return model.NewError(model.ErrForbidden, "the account is suspended, so it cannot invite anyone")
		case slices.Contains(account.Emails, email):
			return model.Invalid("email", "is in this account already")
		case len(others) >= model.MaxEmails:
			return model.Invalid("", fmt.Sprintf("an account can have %d people, with those who are invited; remove one first", model.MaxEmails))
		}
		cs.tx.KeepRevision()
		cs.recordForAccount(account.ID, model.Create, model.KindInvitation, account.Name, []model.FieldChange{{Field: "email", To: email}})
		link := model.NewLink(model.ForColleague, cs.now)
		link.AccountID, link.Email, link.InvitedBy = account.ID, email, actor.Email
		if err := c.Limits.AllowMail(ctx, link, from); err != nil {
			return err
		}
		return cs.tx.AddMailedLink(ctx, link, email, model.ColleagueMail, cs.now)
	})
}

// JoinAccount consumes a colleague's invitation, and adds its address to the account. The link is the only
// authorisation needed.
func (c *Control) JoinAccount(ctx context.Context, secret string) error {
	_, err := c.commit(ctx, model.Actor{}, func(cs *changeSet) error {
		link, err := cs.tx.ConsumeLink(ctx, secret, cs.now, model.ForColleague)
		if err != nil {
			return err
		}
		accounts, err := cs.tx.AccountsWithIDs(ctx, []int64{link.AccountID}) // A link is deleted with its account.
		if err != nil {
			return err
		}
		cs.actor = customerActor(link.Email)
		return cs.setEmails(accounts[0], append(slices.Clone(accounts[0].Emails), link.Email))
	})
	return err
}

// RemoveColleague removes an address from the actor's account, or withdraws its invitation.
func (c *Control) RemoveColleague(ctx context.Context, actor model.Actor, email string) error {
	return c.writePeople(ctx, actor, func(cs *changeSet, account *model.Account) error {
		if email == actor.Email { // This ensures that the account keeps at least one person.
			return model.NewError(model.ErrConflict, "you cannot remove yourself; a colleague can")
		}
		if i := slices.Index(account.Emails, email); i >= 0 {
			return cs.setEmails(*account, slices.Delete(slices.Clone(account.Emails), i, i+1))
		}
		found, err := cs.tx.WithdrawInvitation(ctx, account.ID, email)
		if found {
			cs.recordForAccount(account.ID, model.Delete, model.KindInvitation, account.Name, []model.FieldChange{{Field: "email", From: email}})
		}
		return err
	})
}

// SetSubscribed turns the alerts of the actor's account on or off for the actor's own address.
func (c *Control) SetSubscribed(ctx context.Context, actor model.Actor, subscribed bool) error {
	if err := actor.MayManagePeople(); err != nil {
		return err
	}
	return c.DB.SetSubscribed(ctx, actor.Scope.AccountID, actor.Email, subscribed)
}

// writePeople checks the actor's address again, because it may have been removed while this write waited for the lock.
func (c *Control) writePeople(ctx context.Context, actor model.Actor, edit func(*changeSet, *model.Account) error) error {
	if err := actor.MayManagePeople(); err != nil {
		return err
	}
	_, err := c.writeAsOwner(ctx, actor, actor.ScopeName.Account, func(cs *changeSet, account *model.Account) error {
		if !slices.Contains(account.Emails, actor.Email) {
			return model.NewError(model.ErrForbidden, "you have been removed from this account")
		}
		return edit(cs, account)
	})
	return err
}

func (cs *changeSet) setEmails(account model.Account, emails []string) error {
	_, err := cs.putAccount(account, model.AccountChange{Emails: model.Present(emails)}, nil, "")
	return err
}

// reconcilePeople ends the sessions and invitations of the addresses that the write removes.
func (cs *changeSet) reconcilePeople(ctx context.Context) error {
	if len(cs.accountsWithNewEmails) == 0 {
		return nil
	}
	return cs.tx.ReconcilePeople(ctx, cs.accountsWithNewEmails)
}

// warnOfReplacedPeople catches an old export, which would bring back someone whom the customer has removed.
func (cs *changeSet) warnOfReplacedPeople(stored, account *model.Account, path string) {
	if stored.CreatedBy == model.CreatedBySignUp && !slices.Equal(stored.Emails, account.Emails) {
		cs.warn(path+".emails",
			"changes who can sign in to "+account.Name+", whose customer manages that in the portal; leave the field out to keep their choice")
	}
}
