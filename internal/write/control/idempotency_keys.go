package control

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
)

// recordKeys find, match and encrypt the record of one [IdempotentRequest]. All
// come from the caller's secret, so a copy of the database reveals no answer, and
// cannot confirm a guess at a secret in the request.
type recordKeys struct {
	id          []byte
	fingerprint []byte
	cipher      cipher.AEAD
}

func deriveRecordKeys(request IdempotentRequest) (recordKeys, error) {
	const size = 32
	// A plain HMAC would not do: it replaces a long key with its SHA-256, which is stored.
	derived, err := hkdf.Key(sha256.New, []byte(request.Secret), nil, "quotaline idempotency "+request.Key, 3*size)
	if err != nil {
		return recordKeys{}, err
	}
	id, macKey, cipherKey := derived[:size], derived[size:2*size], derived[2*size:]

	mac := hmac.New(sha256.New, macKey)
	fmt.Fprintf(mac, "%q", request.Target)
	mac.Write(request.Body)

	block, err := aes.NewCipher(cipherKey)
	if err != nil {
		return recordKeys{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return recordKeys{id: id, fingerprint: mac.Sum(nil), cipher: aead}, err
}

// encrypt compresses first, since the answer to a large config file is tens of megabytes.
func (k recordKeys) encrypt(answer []byte) []byte {
	// The level is valid and a buffer takes every write, so none of this can fail.
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = writer.Write(answer)
	_ = writer.Close()
	return k.cipher.Seal(nil, nil, compressed.Bytes(), k.fingerprint)
}

func (k recordKeys) decrypt(encrypted []byte) ([]byte, error) {
	compressed, err := k.cipher.Open(nil, nil, encrypted, k.fingerprint)
	if err != nil {
		return nil, fmt.Errorf("decrypt a stored answer: %w", err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
