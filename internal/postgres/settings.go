package postgres

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Settings returns the settings.
func (q Queries) Settings(ctx context.Context) (s model.Settings, err error) {
	err = q.conn.QueryRow(ctx, "SELECT product_name, logo_hash FROM settings").Scan(&s.ProductName, &s.LogoHash)
	return s, err
}

// Logo returns the portal's logo, or nothing.
func (q Queries) Logo(ctx context.Context) (logo []byte, err error) {
	err = q.conn.QueryRow(ctx, "SELECT logo FROM settings").Scan(&logo)
	return logo, err
}

// SaveSettings stores the settings, and the logo if one is given.
func (tx *Tx) SaveSettings(ctx context.Context, s model.Settings, logo model.Optional[[]byte]) error {
	_, err := tx.conn.Exec(ctx, "UPDATE settings SET product_name = $1, logo_hash = $2, logo = CASE WHEN $3 THEN $4 ELSE logo END",
		s.ProductName, s.LogoHash, logo.Given, logo.Value)
	return err
}
