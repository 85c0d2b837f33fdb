package report

import (
	"cmp"
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
)

const brandRefreshInterval = time.Minute

// Brand is what the portal says about the operator's product, with its logo. Anyone may see it.
type Brand struct {
	model.PortalSettings
	Logo []byte
}

// Brand reads the portal's brand. On an error, it also returns [Report.CachedBrand].
func (r *Report) Brand(ctx context.Context) (Brand, error) {
	last := r.CachedBrand()
	settings, err := r.DB.PortalSettings(ctx)
	if err != nil {
		return last, err
	}
	brand := Brand{PortalSettings: settings, Logo: last.Logo}
	if brand.LogoHash != last.LogoHash {
		brand.Logo, err = r.DB.Logo(ctx)
		if err != nil {
			return last, err
		}
	}
	r.brand.Store(&brand)
	return brand, nil
}

// CachedBrand returns the brand as this instance last read it.
func (r *Report) CachedBrand() Brand {
	return *cmp.Or(r.brand.Load(), new(Brand))
}

// RefreshBrand keeps [Report.CachedBrand] current until ctx ends, so that the brand is available
// during a Postgres outage even if nobody has opened the portal on this instance.
func (r *Report) RefreshBrand(ctx context.Context) {
	periodic.Every(ctx, brandRefreshInterval, func() {
		_, _ = r.Brand(ctx) // Other jobs report an outage.
	})
}

// Settings returns the settings, none of which is a secret.
func (r *Report) Settings(ctx context.Context) (model.Settings, error) {
	return r.DB.Settings(ctx)
}

// IsDemo reports whether the installation holds demo data. Anyone may ask.
func (r *Report) IsDemo(ctx context.Context) (bool, error) {
	installation, err := r.DB.Installation(ctx)
	return installation.Demo, err
}
