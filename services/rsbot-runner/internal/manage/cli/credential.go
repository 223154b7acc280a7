package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/waygate/waygate/internal/textfile"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/modelproxy"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const maxSecretBytes = 16 << 10

func newCredentialSet() *cobra.Command {
	var baseURL, price string
	cmd := auditedCommand("set OWNER anthropic|claude-plan|openai", "Store a credential, read from standard input", 2, func(ctx context.Context, s invocation) (err error) {
		owner, credential := s.args[0], avatar.Credential{Provider: avatar.Provider(s.args[1]), BaseURL: baseURL}
		if !slices.Contains(avatar.Providers, credential.Provider) {
			return errors.New("the provider must be anthropic, claude-plan or openai; the secret itself goes to standard input")
		}
		input, output, _ := strings.Cut(price, ",")
		if credential.Price, err = avatar.ParsePrice(input, output); err != nil || price == "," {
			return errors.New("write --price as dollars for a million input and output tokens, such as 1.25,10")
		}
		if credential.Secret, err = readSecret(s); err != nil {
			return err
		}
		if credential, err = modelproxy.CheckCredential(credential); err != nil {
			return err
		}
		if err := s.db.AddOwner(ctx, owner); err != nil {
			return err
		}
		err = s.db.SetCredential(ctx, store.Everyone, owner, credential)
		return s.finish(err, "Stored the %s credential of %s.", credential.Provider, owner)
	})
	cmd.Flags().StringVar(&baseURL, "url", "", "for openai: the server's address, such as https://api.openai.com/v1")
	cmd.Flags().StringVar(&price, "price", "", "for openai: dollars for a million tokens, as IN,OUT")
	return cmd
}

// readSecret reads a secret from the terminal or from standard input. It is never an argument, which other users
// and the shell's history would see.
func readSecret(s invocation) (string, error) {
	if in, ok := s.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		fmt.Fprint(s.ErrOrStderr(), "Paste the key or token (it will not show): ")
		defer s.printStderr("")
		secret, err := term.ReadPassword(int(in.Fd()))
		return string(secret), err
	}
	secret, err := io.ReadAll(io.LimitReader(s.InOrStdin(), maxSecretBytes))
	if err != nil {
		return "", err
	}
	return textfile.Decode(secret)
}

func newCredentialRemove() *cobra.Command {
	return auditedCommand("remove OWNER PROVIDER", "Delete a credential; avatars that use it stop", 2, func(ctx context.Context, s invocation) error {
		err := s.db.RemoveCredential(ctx, store.Everyone, s.args[0], avatar.Provider(s.args[1]))
		return s.finish(err, "Removed the %s credential of %s.", s.args[1], s.args[0])
	})
}
