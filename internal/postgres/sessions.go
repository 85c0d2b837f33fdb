package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// AddLink stores a sign-in link.
func (q Queries) AddLink(ctx context.Context, link model.Hash, actor model.Actor, expiresAt time.Time) error {
	_, err := q.conn.Exec(ctx, "INSERT INTO sign_in_links VALUES ($1, $2, $3, $4)", link[:], actor.Name, actor.Role, expiresAt)
	return err
}

// RedeemLink turns a link into a session, and reports whether it was still good.
func (q Queries) RedeemLink(ctx context.Context, link, session model.Hash, now, expiresAt time.Time) (bool, error) {
	tag, err := q.conn.Exec(ctx, `
		WITH used AS (DELETE FROM sign_in_links WHERE hash = $1 AND expires_at > $3 RETURNING name, role)
		INSERT INTO sessions SELECT $2, name, role, $4 FROM used`, link[:], session[:], now, expiresAt)
	return tag.RowsAffected() > 0, err
}

// SessionActor returns whose session it is: nobody's, if it has ended.
func (q Queries) SessionActor(ctx context.Context, session model.Hash, now time.Time) (model.Actor, error) {
	actors, err := collect(ctx, q, pgx.RowToStructByPos[model.Actor],
		"SELECT name, role FROM sessions WHERE hash = $1 AND expires_at > $2", session[:], now)
	if len(actors) == 0 {
		return model.Actor{}, err
	}
	return actors[0], nil
}

// DeleteSession ends a session.
func (q Queries) DeleteSession(ctx context.Context, session model.Hash) error {
	_, err := q.conn.Exec(ctx, "DELETE FROM sessions WHERE hash = $1", session[:])
	return err
}
