package rssdk

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
)

// generate gives the stand-in the files that a real install gets from its build: a key pair, a
// one-line botclient bundle that holds the public key, and empty collision data.
func generate(dir string) error {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		return err
	}
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err != nil {
		return err
	}
	private := x509.MarshalPKCS1PrivateKey(key)
	for name, content := range map[string][]byte{
		"server/engine/data/config/public.pem":  pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}),
		"server/engine/data/config/private.pem": pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: private}),
		"server/webclient/out/bot/client.js":    fmt.Appendf(nil, "export const modulus = BigInt(%q);\n", key.N.String()),
		"sdk/collision-data.json":               []byte("{}\n"),
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
