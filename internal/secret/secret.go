// Package secret gives the form in which passwords and tokens are stored.
package secret

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest returns the SHA-256 of a secret, in hexadecimal. It has no salt or
// stretching, so it is only for secrets as random as those of rand.Text.
func Digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// IsDigest reports whether text has the form of what Digest returns.
func IsDigest(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}
