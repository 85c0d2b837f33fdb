package report

import (
	"cmp"
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/periodic"
)

const brandInterval = time.Minute

// Brand is how the portal presents itself. Anyone may see it.
type Brand struct {
	ProductName string
	// LogoHash is empty without a Logo.
	LogoHash string
	Logo     []byte
}

// Brand reads the portal's brand. With an error it returns [Report.CachedBrand].
func (r *Report) Brand(ctx context.Context) (Brand, error) {
	last := r.CachedBrand()
	settings, err := r.DB.Settings(ctx)
	if err != nil {
		return last, err
	}
	brand := Brand{ProductName: settings.ProductName, LogoHash: settings.LogoHash, Logo: last.Logo}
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

// RefreshBrand keeps [Report.CachedBrand] recent until ctx ends, so that an instance has
// it for an outage of Postgres even if nobody has opened its portal.
func (r *Report) RefreshBrand(ctx context.Context) {
	periodic.Every(ctx, brandInterval, func() {
		_, _ = r.Brand(ctx) // other jobs report an outage
	})
}
