package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/waygate/internal/client"
	"github.com/waygate/waygate/services/waygate/internal/local"
)

// frontClient returns a client of the front at WAYGATE_URL, or without that setting, of the front on this machine.
func frontClient(p *process.Process, game string) (*client.Client, error) {
	baseURL, gameInURL, err := remoteFront(p.Settings["WAYGATE_URL"])
	if err != nil {
		return nil, err
	}
	if game = cmp.Or(game, gameInURL); game != "" {
		if err := wire.CheckGame(game); err != nil {
			return nil, err
		}
	}
	ownToken := strings.TrimSpace(p.Settings["WAYGATE_TOKEN"])
	return client.New(func(ctx context.Context, start bool) (string, string, error) {
		if baseURL != "" {
			return baseURL, ownToken, nil
		}
		here := local.New(p)
		here.NoStart = !start
		found, token, err := here.Front(ctx)
		return found, cmp.Or(ownToken, token), err // Someone who sets a token wants its limits, so it replaces the admin token.
	}, game), nil
}

// remoteFront reads WAYGATE_URL, which people give with or without /mcp.
func remoteFront(setting string) (baseURL, game string, err error) {
	if setting = strings.TrimSpace(setting); setting == "" {
		return "", "", nil
	}
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	u, ok := config.ParseWebURL(setting)
	if !ok {
		return "", "", config.Invalid("WAYGATE_URL", setting, "use an address such as http://homelab:8770")
	}
	if u.User != nil || u.RawQuery != "" {
		return "", "", errors.New("setting WAYGATE_URL takes only an address: put the token in WAYGATE_TOKEN")
	}
	prefix, game, _ := strings.Cut(u.Path+"/", "/mcp/")
	return u.Scheme + "://" + u.Host + strings.TrimRight(prefix, "/"), strings.Trim(game, "/"), nil
}

// ask makes one of the operator's requests to this machine's Waygate.
func ask[In, Out any](ctx context.Context, p *process.Process, op admin.Op[In, Out], in In) (Out, error) {
	here := local.New(p)
	// With WAYGATE_URL set, no local Waygate is started. The user means the remote one, and would not
	// expect the change to go to a new one here.
	here.NoStart = p.Settings["WAYGATE_URL"] != ""
	out, err := local.Ask(ctx, here, op, in)
	if errors.Is(err, local.ErrNotRunning) {
		err = fmt.Errorf("%w here, and this command cannot use WAYGATE_URL: run it where the hub is", err)
	}
	return out, err
}
