package describe

import "github.com/quotaline/quotaline/internal/model"

// KeyLimit says why a customer cannot create a key, and what to do instead.
func KeyLimit(keys model.KeyCount) string {
	if keys.HasLabelledKey {
		return "this account's keys have labels, so only its provider can create another; to replace a secret, rotate its key instead"
	}
	text := "the key limit is reached: the plan allows " + Count(keys.Max, "key")
	if keys.StillCounted > 0 {
		text += "; a revoked or expired key counts until its limits have reset"
	}
	return text + "; to replace a secret, rotate its key instead"
}
