package hubtools

import (
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
)

// checkFilter returns an error if a filter names a game, an instance or a kind of
// event that no spoke has, so that a mistake is not taken for a quiet game.
func checkFilter(spokes []rpc.Spoke, args eventArguments) error {
	spokes = slices.DeleteFunc(spokes, func(s rpc.Spoke) bool { return s.Game == wire.HubGame })
	spokes, err := narrow(spokes, "game", args.Game, func(s rpc.Spoke) string { return s.Game })
	if err != nil {
		return err
	}
	spokes, err = narrow(spokes, "instance", args.Instance, func(s rpc.Spoke) string { return s.Instance })
	if err != nil || args.Kind == "" {
		return err
	}
	return checkKind(spokes, args.Kind)
}

// narrow keeps the spokes whose game or instance has a name, or all for an empty name.
func narrow(spokes []rpc.Spoke, what, name string, nameOf func(rpc.Spoke) string) ([]rpc.Spoke, error) {
	byName := map[string][]rpc.Spoke{"": spokes}
	for _, s := range spokes {
		byName[nameOf(s)] = append(byName[nameOf(s)], s)
	}
	if kept, known := byName[name]; known {
		return kept, nil
	}
	delete(byName, "")
	if len(byName) == 0 {
		return nil, spoke.Errorf(spoke.NotFound, "no game has connected yet, so there is no %s %q", what, name)
	}
	return nil, spoke.Errorf(spoke.NotFound, "no %s called %q has connected; use one of: %s", what, name, strings.Join(slices.Sorted(maps.Keys(byName)), ", "))
}

// checkKind accepts a kind that a game declares, and any kind if a game declares none.
func checkKind(spokes []rpc.Spoke, kind string) error {
	kindsByGame := map[string][]string{}
	for _, s := range spokes {
		kindsByGame[s.Game] = append(kindsByGame[s.Game], s.Manifest.Events...)
	}
	var lists []string
	for _, game := range slices.Sorted(maps.Keys(kindsByGame)) {
		kinds := kindsByGame[game]
		if len(kinds) == 0 || kind == wire.DroppedKind || slices.Contains(kinds, kind) {
			return nil
		}
		kinds = append(kinds, wire.DroppedKind) // Any spoke can report dropped events.
		slices.Sort(kinds)
		lists = append(lists, game+" has "+strings.Join(slices.Compact(kinds), ", "))
	}
	if len(lists) == 0 {
		return spoke.Errorf(spoke.NotFound, "no game has connected yet, so there is no kind of event %q", kind)
	}
	return spoke.Errorf(spoke.InvalidArguments, "there is no kind of event %q; %s", kind, strings.Join(lists, "; "))
}
