package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/textfile"
	"github.com/waygate/waygate/internal/wire"
)

const (
	fileVersion   = 1
	sealedVersion = 1
	keyBytes      = 32
)

// SealingKey is an AES-256 key that encrypts stored secrets.
type SealingKey []byte

// ID names the key without revealing it.
func (k SealingKey) ID() string { return fmt.Sprintf("%.8x", sha256.Sum256(k)) }

func (k SealingKey) aead() (cipher.AEAD, error) {
	block, err := aes.NewCipher(k)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Seal encrypts a secret, with purpose as the associated data. Open needs the same purpose, so a
// value that is copied into another row cannot be decrypted there.
func (k SealingKey) Seal(secret, purpose string) ([]byte, error) {
	aead, err := k.aead()
	if err != nil {
		return nil, err
	}
	return aead.Seal([]byte{sealedVersion}, nil, []byte(secret), []byte(purpose)), nil
}

// Open decrypts what Seal returned.
func (k SealingKey) Open(sealed []byte, purpose string) (string, error) {
	if len(sealed) == 0 || sealed[0] != sealedVersion {
		return "", fmt.Errorf("the stored %s is in a format that this Waygate does not know", purpose)
	}
	aead, err := k.aead()
	if err != nil {
		return "", err
	}
	secret, err := aead.Open(nil, nil, sealed[1:], []byte(purpose))
	if err != nil {
		return "", fmt.Errorf("the stored %s was altered, and cannot be opened", purpose)
	}
	return string(secret), nil
}

// KeyRing is the path of the file that holds the sealing keys. It is read at each use, so a rotation needs no
// restart.
type KeyRing string

// keyFile is the content of a KeyRing. It keeps old keys too, because an older dump of the database needs them.
type keyFile struct {
	V    int          `json:"v"`
	Keys []SealingKey `json:"keys"`
}

// load reads the key file. One that does not exist has no keys.
func (r KeyRing) load() (file keyFile, err error) {
	text, err := textfile.Read(string(r), 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err == nil {
		err = wire.DecodeVersioned([]byte(text), fileVersion, &file)
	}
	for _, key := range file.Keys {
		if len(key) != keyBytes {
			err = fmt.Errorf("a key has %d bytes instead of %d", len(key), keyBytes)
		}
	}
	if err != nil {
		return file, fmt.Errorf("cannot use the key file %s: %w; put back a good copy, which a backup has", r, err)
	}
	return file, nil
}

// Find returns the key that has an ID.
func (r KeyRing) Find(id string) (SealingKey, error) {
	file, err := r.load()
	if err != nil {
		return nil, err
	}
	for _, key := range file.Keys {
		if key.ID() == id {
			return key, nil
		}
	}
	return nil, fmt.Errorf("the database's secrets are sealed under the key %s, which is not in %s: copy that file from the runner that made or last rotated it, or set RSBOT_KEY_FILE", id, r)
}

// Newest returns the last key in the file, and makes one if there is none.
func (r KeyRing) Newest() (SealingKey, error) {
	file, err := r.load()
	if err != nil {
		return nil, err
	}
	if len(file.Keys) == 0 {
		return r.Add()
	}
	return file.Keys[len(file.Keys)-1], nil
}

// Add makes a key, and returns once it is on disk.
func (r KeyRing) Add() (SealingKey, error) {
	if err := os.MkdirAll(filepath.Dir(string(r)), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(filepath.Dir(string(r)), ".waygate.lock"))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("cannot add a key to %s: %w", r, err)
	}
	defer lock.Close()
	file, err := r.load()
	if err != nil {
		return nil, err
	}
	key := make(SealingKey, keyBytes)
	rand.Read(key)
	return key, datadir.Save(string(r), keyFile{V: fileVersion, Keys: append(file.Keys, key)})
}
