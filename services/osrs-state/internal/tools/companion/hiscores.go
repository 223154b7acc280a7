package companion

import (
	"cmp"
	"context"
	"fmt"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/players"
)

type hiscoresArgs struct {
	Username string `json:"username"`
	Table    string `json:"table"`
	Account  string `json:"account"`
}

type hiscoresResult struct {
	Username   string             `json:"username"`
	Table      string             `json:"table"`
	Skills     []players.Skill    `json:"skills"`
	Activities []players.Activity `json:"activities"`
	Freshness  fetch.Freshness    `json:"freshness"`
	Credit     string             `json:"credit"`
}

func (t tools) hiscores(ctx context.Context, call *spoke.Call, in hiscoresArgs) (hiscoresResult, error) {
	name, table := in.Username, cmp.Or(in.Table, "main")
	if name == "" {
		view, err := t.account(call, in.Account)
		if err != nil {
			return hiscoresResult{}, fmt.Errorf("give a username, because %w", err)
		}
		if view.Former {
			return hiscoresResult{}, spoke.Errorf(spoke.InvalidArguments, "the name of %s has passed to another character; give its present name as username", view.ID())
		}
		closest, _ := view.HiscoresTable()
		name, table = view.Name, cmp.Or(in.Table, closest)
	}
	standing, freshness, err := t.sources.Hiscores.Lookup(ctx, name, table)
	return hiscoresResult{
		Username: cmp.Or(standing.Name, name), Table: table,
		Skills: standing.Skills, Activities: standing.Activities,
		Freshness: freshness, Credit: players.HiscoresCredit,
	}, err
}
