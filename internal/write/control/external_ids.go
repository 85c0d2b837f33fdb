package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// externalIDClaim is an external ID that a write gives to an account.
type externalIDClaim struct {
	externalID string
	accountID  int64
	// path locates the account in a config file. It is empty in any other write.
	path string
}

// checkExternalIDs runs after the accounts are saved, so that one write can pass an ID between accounts.
func (cs *changeSet) checkExternalIDs(ctx context.Context) error {
	return postgres.InChunks(cs.externalIDs, func(claims []externalIDClaim) error {
		owners, err := cs.ownersOf(ctx, claims)
		if err != nil {
			return err
		}
		var problems model.Problems
		for _, claim := range claims {
			accounts := owners[claim.externalID]
			i := slices.IndexFunc(accounts, func(a model.Account) bool { return a.ID != claim.accountID })
			if i < 0 {
				continue
			}
			message := fmt.Sprintf("the account %q has the external_id %q too; each account needs its own", accounts[i].Name, claim.externalID)
			if claim.path == "" {
				return &model.Error{Kind: model.ErrConflict, Message: message, Field: "external_id"}
			}
			problems.Add(claim.path+".external_id", errors.New(message))
		}
		return problems.Err()
	})
}

// ownersOf returns the accounts that have each of the claimed IDs.
func (cs *changeSet) ownersOf(ctx context.Context, claims []externalIDClaim) (map[string][]model.Account, error) {
	ids := make([]string, len(claims))
	for i, claim := range claims {
		ids[i] = claim.externalID
	}
	accounts, err := cs.tx.AccountsWithExternalIDs(ctx, ids)
	owners := make(map[string][]model.Account, len(claims))
	for _, account := range accounts {
		owners[account.ExternalID] = append(owners[account.ExternalID], account)
	}
	return owners, err
}
