package catalog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 123_000, time.UTC)

func TestAKeyComesBackWholeAndIsPackedIfItIsCommon(t *testing.T) {
	common := model.Key{ID: 12, AccountID: 3, Name: "production", Hash: model.Hash{1}, Hint: "abcd", CreatedAt: noon, Revision: 7}
	assert.Equal(t, &common, newKey(&common).whole())
	assert.Nil(t, newKey(&common).rare)

	revoked := common
	revoked.RevokedAt = noon
	assert.Equal(t, &revoked, newKey(&revoked).whole())
}

func TestHashesThatStartAlikeOpenTheirOwnKeys(t *testing.T) {
	first, second := newKey(&model.Key{ID: 1, Hash: model.Hash{31: 1}}), newKey(&model.Key{ID: 2, Hash: model.Hash{31: 2}})
	x := newKeyIndex(0)
	x.put([]*key{first, second})
	assert.Same(t, first, x.openedBy(first.hash, noon))
	assert.Same(t, second, x.openedBy(second.hash, noon))
	assert.Nil(t, x.openedBy(model.Hash{31: 3}, noon))

	x.remove(first.id())
	assert.Nil(t, x.openedBy(first.hash, noon))
	assert.Same(t, second, x.openedBy(second.hash, noon))
}
