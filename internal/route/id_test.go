package route

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesLookLikeIDs(t *testing.T) {
	for segment := range strings.FieldsSeq(`
		0 42 -7 1234567890123456789 42.json 7.json 7:cancel 42-a-title 1,2,3 2026-03-10 10.0.0.1 +4915112345678
		order-12345 INV-2026-0001 U012AB3CDE a1b2c3d4 9fceb02d
		123e4567-e89b-12d3-a456-426614174000 123E4567E89B12D3A456426614174000 aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee
		{123e4567-e89b-12d3-a456-426614174000} 507f1f77bcf86cd799439011 01ARZ3NDEKTSV4RRFFQ69G5FAV
		sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
		cus_NffrFeUfNV2Hib subscription_schedule_NffrFeUfNV2Hib V1StGXR8_Z5jdHi6B-myT dQw4w9WgXcQ cjld2cjxh0000qzrmn831i7rn
		eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJl dXNlcg== bot123456:ABC-DEF1234ghIkl-zyx57W2v1u123ew11
		ann@example.com Users('ann') token=abc`) {
		assert.True(t, looksLikeID(segment), segment)
	}
}

func TestNamesDoNotLookLikeIDs(t *testing.T) {
	for segment := range strings.FieldsSeq(`
		v1 v2.1 2.0 v1beta1 v1p1beta1 oauth2 2fa 3-d-secure s3 ec2 k8s i18n x509 ed25519 sha-256 base64 utf-8 ipv6
		gpt-4o-mini gpt-3.5-turbo text-embedding-ada-002 llama-3.1-70b-instruct gemini-1.5-pro:generateContent
		authorization-servers getUserSubscriptionDetails getUserByIdAndOrgId XMLHttpRequest ListObjectsV2 openapi.json
		.well-known jwks.json @me $batch feedback facade healthchecks transcripts validatingadmissionpolicybindings
		rbac.authorization.k8s.io google.pubsub.v1.Publisher payment_method_configurations WEBHOOK_DELIVERIES
		benutzereinstellungen uzytkownicy статьи 用户`) {
		assert.False(t, looksLikeID(segment), segment)
	}
}

func TestNearlyAllRandomTokensLookLikeIDs(t *testing.T) {
	const digits, lower, upper = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	const samples = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []struct {
		name, alphabet    string
		length, maxMissed int
	}{
		{"hex", digits + "abcdef", 12, 0},
		{"short base62", digits + lower + upper, 14, 200},
		{"base62", digits + lower + upper, 24, 10},
		{"base62 secret", digits + lower + upper, 32, 2},
		{"base64url", digits + lower + upper + "-_", 22, 50},
		{"base64url secret", digits + lower + upper + "-_", 43, 1},
		{"base32", upper + "234567", 26, 20},
		{"base36", digits + lower, 24, 10},
		{"letters", lower, 32, 100},
	} {
		missed := 0
		token := make([]byte, kind.length)
		for range samples {
			for i := range token {
				token[i] = kind.alphabet[random.IntN(len(kind.alphabet))]
			}
			if !looksLikeID(string(token)) {
				missed++
			}
		}
		t.Logf("%s: %d of %d missed", kind.name, missed, samples)
		assert.LessOrEqual(t, missed, kind.maxMissed, kind.name)
	}
}
