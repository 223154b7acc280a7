package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/waygate/waygate/proto"
)

// builtInManifests holds the compiled-in contracts of each built-in game, by game id.
var builtInManifests = sync.OnceValue(func() map[string]Manifest {
	manifests := map[string]Manifest{}
	for _, game := range proto.Games() {
		manifests[game] = Manifest{Tools: parseContracts(game)}
	}
	return manifests
})

// parseContracts returns the contracts in a folder of proto/tools.
func parseContracts(folder string) (tools []Tool) {
	for _, contract := range proto.Contracts(folder) {
		var tool Tool
		if err := json.Unmarshal(contract, &tool); err != nil {
			panic(fmt.Errorf("a built-in contract of %s: %w", folder, err))
		}
		tools = append(tools, tool)
	}
	return tools
}

// BuiltInTools returns the sorted names of a built-in game's tools for which match returns true.
func BuiltInTools(game string, match func(Tool) bool) (names []string) {
	for _, tool := range builtInManifests()[game].Tools {
		if match(tool) {
			names = append(names, tool.Name)
		}
	}
	slices.Sort(names)
	return names
}

// HasOwners reports whether a game keeps each owner's data apart, given the manifests of
// all its spokes. No other game accepts a call that names an owner. Every spoke must
// say so, because one that does not would show an owner everyone's data.
//
// A built-in game is judged by its compiled-in contracts instead. The answer is then known before its spoke
// connects, and is right even if an older stored manifest lacks "ownerScoped".
func HasOwners(game string, manifests ...Manifest) bool {
	if builtIn, ok := builtInManifests()[game]; ok {
		return builtIn.ownerScoped()
	}
	return len(manifests) > 0 && !slices.ContainsFunc(manifests, func(m Manifest) bool { return !m.ownerScoped() })
}

// ownerScoped reports whether the manifest has tools, and all of them are owner-scoped.
func (m Manifest) ownerScoped() bool {
	return len(m.Tools) > 0 && !slices.ContainsFunc(m.Tools, func(t Tool) bool { return !t.OwnerScoped })
}

// checkOwnerScope refuses a manifest in which only some tools are owner-scoped. Forgetting "ownerScoped" in
// one contract would otherwise lock every owner out with no explanation.
func (m Manifest) checkOwnerScope() error {
	if !m.ownerScoped() && slices.ContainsFunc(m.Tools, func(t Tool) bool { return t.OwnerScoped }) {
		return errors.New(`only some tools have "ownerScoped": true; set it on all of a spoke's tools, or on none`)
	}
	return nil
}
