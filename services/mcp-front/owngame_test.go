package mcpfront_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/pkg/spoke"
)

func TestAGameOfOnesOwnDeclaresItsOwners(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	startCards := func(instance string, ownerScoped bool) {
		s := spoke.New(spoke.Config{Game: "cards", Conn: r.hub.Connect(bus.Identity{Service: "cards", Instance: instance}), Logger: r.hub.Logger})
		contract := fmt.Appendf(nil, `{"name":"hand","description":"Shows a hand.","role":"read","ownerScoped":%t,
			"inputSchema":{"type":"object"},"outputSchema":{"type":"object"}}`, ownerScoped)
		spoke.Handle(s, contract, func(_ context.Context, call *spoke.Call, _ struct{}) (map[string]string, error) {
			return map[string]string{"of": call.Owner}, nil
		})
		hubtest.Go(t, s.Run)
		testenv.Eventually(t, instance+" is served", func() bool {
			return strings.Contains(r.client(modern, r.front.Token).call("cards_hand", `{"instance":"`+instance+`"}`), `"of"`)
		})
	}

	_, err := admin.CreateToken.Ask(t.Context(), r.operator, admin.Token{Name: "early", Role: "read", Game: "cards", Owner: "sam"})
	contains(t, fmt.Sprint(err), "has not connected yet")

	startCards("default", true)
	for name, game := range map[string]string{"one-game": "cards", "any-game": ""} {
		owner := r.client(modern, r.token(name, "read", game, "", "sam"))
		equal(t, "an owner's tools", owner.list("tools"), "cards_hand")
		contains(t, owner.call("cards_hand", "{}"), `"of":"sam"`)
		contains(t, owner.call("test_echo", "{}"), "forbidden: ")
	}

	// One instance that makes no promise closes the whole game to owners.
	owner := r.client(modern, r.token("late", "read", "cards", "", "sam"))
	startCards("old", false)
	for _, instance := range []string{"default", "old"} {
		contains(t, owner.call("cards_hand", `{"instance":"`+instance+`"}`), "an owner's token does not reach cards")
	}
}
