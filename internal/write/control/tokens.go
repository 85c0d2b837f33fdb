package control

import (
	"context"
	"fmt"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// CreateToken creates a token and returns its secret.
func (c *Control) CreateToken(ctx context.Context, actor model.Actor, input model.TokenInput) (token model.Token, secret string, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		token, secret, err = cs.createToken(ctx, input)
		return err
	})
	return token, secret, err
}

func (cs *changeSet) createToken(ctx context.Context, input model.TokenInput) (_ model.Token, secret string, _ error) {
	token, secret, err := model.NewToken(input, cs.now)
	if err != nil {
		return model.Token{}, "", err
	}
	if err := cs.tx.UseFeatures(ctx, token.Features()...); err != nil {
		return model.Token{}, "", err
	}
	added, err := cs.tx.AddToken(ctx, token)
	if err != nil {
		return model.Token{}, "", err
	}
	if !added {
		return model.Token{}, "", model.NewError(model.ErrConflict, fmt.Sprintf("a token named %q already exists", token.Name))
	}
	cs.record(model.Create, model.KindToken, token.Name, describe.Diff(nil, &token))
	return token, secret, nil
}

// DeleteToken deletes a token, and revokes the links that it issued.
func (c *Control) DeleteToken(ctx context.Context, actor model.Actor, name string) error {
	_, err := c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		token, err := cs.tx.DeleteToken(ctx, name)
		if err != nil {
			return err
		}
		cs.record(model.Delete, model.KindToken, token.Name, describe.Diff(&token, nil))
		return nil
	})
	return err
}
