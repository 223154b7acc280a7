package spoketest_test

import (
	"context"
	"testing"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/pkg/spoke/spoketest"
	"github.com/waygate/waygate/proto"
)

func TestAResourceIsReadWithTheClientsRole(t *testing.T) {
	type seat struct{ Role spoke.Role }
	game := spoketest.Start(t, spoke.Config{Game: "cards"}, func(s *spoke.Spoke) {
		spoke.HandleResource(s, spoke.Resource{Name: "seat"}, func(_ context.Context, call *spoke.Call) (seat, error) {
			return seat{call.Role}, nil
		})
	})
	var got seat
	if err := game.As(spoke.Read).Read("seat", &got); err != nil || got.Role != spoke.Read {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := game.Read("deck", &got); proto.CodeOf(err) != spoke.NotFound {
		t.Errorf("a resource that does not exist gives %v", err)
	}
}
