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

// recordKeys identify, authenticate and encrypt the record of one [IdempotentRequest]. They are derived
// from the caller's secret, so a copy of the database reveals no response, and cannot be used to verify
// a guess at a secret in the request.
type recordKeys struct {
	id          []byte
	fingerprint []byte
	cipher      cipher.AEAD
}

func deriveRecordKeys(request IdempotentRequest) (recordKeys, error) {
	const size = 32
	// A plain HMAC would be unsafe: it replaces a long key with the key's SHA-256, which is in the
	// database.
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

// encrypt compresses first, since the response to a large config file is tens of megabytes.
func (k recordKeys) encrypt(response []byte) []byte {
	// None of these calls can fail: the level is valid, and writes to a buffer always succeed.
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = writer.Write(response)
	_ = writer.Close()
	return k.cipher.Seal(nil, nil, compressed.Bytes(), k.fingerprint)
}

func (k recordKeys) decrypt(encrypted []byte) ([]byte, error) {
	compressed, err := k.cipher.Open(nil, nil, encrypted, k.fingerprint)
	if err != nil {
		return nil, fmt.Errorf("decrypt a stored response: %w", err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
