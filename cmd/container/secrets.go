//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
)

// showSecrets prints what the operator signs in with.
func showSecrets(ctx context.Context, p *process.Process, out io.Writer) error {
	const start = "start Waygate with `docker compose up -d`, and try again"
	password, err := os.ReadFile(filepath.Join(grafanaDir, "password"))
	if err != nil {
		return fmt.Errorf("%w; %s", err, start)
	}
	op, err := dialOperator(ctx, p.Settings.DataDir())
	if err != nil {
		return err
	}
	defer op.conn.Close()
	token, err := op.adminToken(ctx, filepath.Join(adminDir, "token"))
	if errors.Is(err, admin.ErrNobody) {
		return errors.New("mcp-front is not running, or is still starting; " + start)
	}
	if err != nil {
		return err
	}
	front := browserURL(p.Settings["WAYGATE_BIND"], p.Settings["WAYGATE_PORT"])
	grafana := browserURL(p.Settings["WAYGATE_BIND"], p.Settings["GRAFANA_PORT"])
	_, err = fmt.Fprintf(out, secretsText, front, token, web.ClaudeCodeCommand("waygate", front, token), grafana, password)
	return err
}

const secretsText = `Status page       %s
Admin token       %s
Claude Code       %s

Grafana           %s
Grafana user      admin
Grafana password  %s
`

// adminToken returns the token stored at path, or creates one if that is missing or no longer works. setUp
// does not call it, so that a restart never replaces a token that was revoked.
func (op operator) adminToken(ctx context.Context, path string) (string, error) {
	list, err := admin.ListTokens.Ask(ctx, op.conn, admin.None{})
	if err != nil {
		return "", err
	}
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if len(kept) > 0 {
		response, err := get(ctx, frontURL+"/metrics", http.Header{"Authorization": {"Bearer " + string(kept)}})
		if err != nil || response.Status != http.StatusUnauthorized {
			return string(kept), err
		}
	}
	made, err := admin.CreateToken.Ask(ctx, op.conn, admin.Token{Name: freeName(list.Tokens), Role: proto.Admin})
	if err != nil {
		return "", err
	}
	return made.Secret, atomicfile.Write(path, []byte(made.Secret), 0o600)
}

// freeName returns a name for the admin token that no token has. A restore may have brought back one called
// "admin", which clients may still use.
func freeName(tokens []admin.Token) string {
	name := "admin"
	taken := func(token admin.Token) bool { return token.Name == name }
	for n := 2; slices.ContainsFunc(tokens, taken); n++ {
		name = fmt.Sprintf("admin-%d", n)
	}
	return name
}
