package hub

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/datadir"
)

const (
	keyVersion  = 1
	keyFileName = "hub/key.json"
	// certificateName is the host name in the certificate, for other NATS clients. Waygate's own clients
	// check the pin instead.
	certificateName = "waygate"
)

// keyFile holds the hub's TLS certificate and private key. Every login pins this key, so it is never replaced.
type keyFile struct {
	V           int    `json:"v"`
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

func keyPath(dataDir string) string { return filepath.Join(dataDir, keyFileName) }

// ownCertificate returns the hub's certificate, which it creates at the first start. It also writes the
// public part to hub/certificate.pem, for other NATS clients.
func ownCertificate(dataDir string) (tls.Certificate, error) {
	certificate, err := loadKey(dataDir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeKey(dataDir); err == nil {
			certificate, err = loadKey(dataDir)
		}
	}
	if err != nil {
		return certificate, err
	}
	path, public := filepath.Join(dataDir, "hub", "certificate.pem"), encodePEM("CERTIFICATE", certificate.Leaf.Raw)
	if stored, _ := os.ReadFile(path); string(stored) == public {
		// An unchanged file is not written again, since that would fail on a full disk.
		return certificate, nil
	}
	return certificate, atomicfile.Write(path, []byte(public), 0o644)
}

func loadKey(dataDir string) (tls.Certificate, error) {
	var file keyFile
	if err := loadFile(keyPath(dataDir), keyVersion, &file); err != nil {
		return tls.Certificate{}, err
	}
	certificate, err := tls.X509KeyPair([]byte(file.Certificate), []byte(file.Key))
	if err != nil {
		return certificate, damagedFile(fmt.Errorf("cannot use %s: %w", keyPath(dataDir), err))
	}
	return certificate, nil
}

func makeKey(dataDir string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: certificateName},
		DNSNames: []string{certificateName},
		// The certificate is valid at any date, so a wrong clock does not matter. NotAfter is RFC 5280's "no expiry".
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return datadir.SaveWithChecksum(keyPath(dataDir), keyFile{keyVersion, encodePEM("CERTIFICATE", certificate), encodePEM("PRIVATE KEY", private)})
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
