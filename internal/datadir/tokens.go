package datadir

import (
	"errors"
	"os"
	"path/filepath"
)

// TokensRequiredFile exists once a token has been made in this folder. While it exists the
// front requires a token, even if the file is damaged or the tokens are lost. The front
// records in it the revision of the newest list of tokens that it has read.
const TokensRequiredFile = "tokens-required"

// TokensRequired reports whether dir has the TokensRequiredFile. If that cannot be checked, it reports true.
func TokensRequired(dir string) bool { return Exists(filepath.Join(dir, TokensRequiredFile)) }

// RequireTokens creates the TokensRequiredFile, unless it exists. The file is empty, so this works on a
// full disk too.
func RequireTokens(dir string) error {
	if TokensRequired(dir) {
		return nil
	}
	if err := Create(dir); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, TokensRequiredFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
