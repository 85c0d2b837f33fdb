package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// UnsubscribeTokens makes the tokens in the links that stop an account's alerts to one address. They are
// signed instead of stored, so that the link in an old message still works. They do not hold the address.
type UnsubscribeTokens struct {
	Secret []byte
}

// For returns the token of an account's address.
func (u UnsubscribeTokens) For(accountID int64, email string) string {
	mac := hmac.New(sha256.New, u.Secret)
	fmt.Fprintf(mac, "quotaline unsubscribe %d %s", accountID, email)
	return fmt.Sprintf("%d-%.16x", accountID, mac.Sum(nil))
}

var errNotSubscribed = model.NewError(model.ErrNotFound, "this link is incomplete, or its address has left the account and gets no more alerts")

// Subscriber returns the account and the person that an unsubscribe token is for.
func (a *Auth) Subscriber(ctx context.Context, token string) (model.Account, model.Person, error) {
	prefix, _, _ := strings.Cut(token, "-")
	accountID, _ := strconv.ParseInt(prefix, 10, 64) // A malformed ID matches no account.
	accounts, err := a.DB.AccountsWithIDs(ctx, []int64{accountID})
	if err != nil {
		return model.Account{}, model.Person{}, err
	}
	if len(accounts) == 0 {
		return model.Account{}, model.Person{}, errNotSubscribed
	}
	people, err := a.DB.People(ctx, accountID, a.Now())
	if err != nil {
		return model.Account{}, model.Person{}, err
	}
	for _, person := range people {
		if person.InvitedUntil.IsZero() && hmac.Equal([]byte(token), []byte(a.UnsubscribeTokens.For(accountID, person.Email))) {
			return accounts[0], person, nil
		}
	}
	return model.Account{}, model.Person{}, errNotSubscribed
}

// SetSubscribed turns the alerts that a token is for on or off. It returns the account and the updated person.
func (a *Auth) SetSubscribed(ctx context.Context, token string, subscribed bool) (model.Account, model.Person, error) {
	account, person, err := a.Subscriber(ctx, token)
	if err != nil {
		return account, person, err
	}
	person.Unsubscribed = !subscribed
	return account, person, a.DB.SetSubscribed(ctx, account.ID, person.Email, subscribed)
}
