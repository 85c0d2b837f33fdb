package postgres

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// Settings returns the settings.
func (q Queries) Settings(ctx context.Context) (s model.Settings, err error) {
	err = q.conn.QueryRow(ctx, `
		SELECT product_name, logo_hash, terms_url, api_url, quota_thresholds, refusal_percent, refusal_minutes,
			currency, endpoints, key_sources, cors_origins FROM settings`).
		Scan(&s.ProductName, &s.LogoHash, &s.TermsURL, &s.APIURL, &s.QuotaThresholds, &s.RefusalPercent, &s.RefusalMinutes,
			&s.Currency, &s.Endpoints, &s.KeySources, &s.CORSOrigins)
	return s, err
}

// PortalSettings returns only the settings that every page of the portal reads.
func (q Queries) PortalSettings(ctx context.Context) (s model.PortalSettings, err error) {
	err = q.conn.QueryRow(ctx, "SELECT product_name, logo_hash, terms_url, api_url FROM settings").Scan(&s.ProductName, &s.LogoHash, &s.TermsURL, &s.APIURL)
	return s, err
}

// Currency returns only that setting.
func (q Queries) Currency(ctx context.Context) (model.Currency, error) {
	return queryValue[model.Currency](ctx, q, "SELECT currency FROM settings")
}

// addSettingChanges adds the settings that checks need. The endpoints are many, so it adds them only if
// they have changed after the revision.
func (q Queries) addSettingChanges(ctx context.Context, c *Changes, revision int64) error {
	return q.conn.QueryRow(ctx, `
		SELECT endpoints_revision > $1, CASE WHEN endpoints_revision > $1 THEN endpoints END, key_sources, cors_origins FROM settings`, revision).
		Scan(&c.Endpoints.Present, &c.Endpoints.Value, &c.Access.KeySources, &c.Access.CORSOrigins)
}

// Logo returns the portal's logo, or nil.
func (q Queries) Logo(ctx context.Context) ([]byte, error) {
	return queryValue[[]byte](ctx, q, "SELECT logo FROM settings")
}

// SaveSettings stores the settings, and the logo if one is given.
func (tx *Tx) SaveSettings(ctx context.Context, s model.Settings, logo model.Optional[[]byte]) error {
	return tx.exec(ctx, `
		UPDATE settings SET product_name = $1, logo_hash = $2, logo = CASE WHEN $3 THEN $4 ELSE logo END, terms_url = $13, api_url = $14,
			quota_thresholds = $5, refusal_percent = $6, refusal_minutes = $7, currency = $10, key_sources = $11, cors_origins = $12,
			endpoints = $8, endpoints_revision = CASE WHEN endpoints = $8 THEN endpoints_revision ELSE $9 END`,
		s.ProductName, s.LogoHash, logo.Present, logo.Value, s.QuotaThresholds, s.RefusalPercent, s.RefusalMinutes,
		s.Endpoints, tx.Revision, s.Currency, s.KeySources, s.CORSOrigins, s.TermsURL, s.APIURL)
}
