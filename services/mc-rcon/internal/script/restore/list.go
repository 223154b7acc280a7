package restore

import (
	"context"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
)

func init() { toolbox.Register("list_snapshots", runListSnapshots) }

type listArgs struct {
	Before string `json:"before"`
}

type listResult struct {
	Snapshots  []listed `json:"snapshots"`
	Total      int      `json:"total"`
	StoreBytes int64    `json:"store_bytes"`
	MaxBytes   int64    `json:"max_bytes"`
	Every      string   `json:"every,omitempty"`
	// NextBefore is the value of the argument before that lists the older snapshots.
	NextBefore string `json:"next_before,omitempty"`
	toolbox.Notes
}

type listed struct {
	ID         string        `json:"id"`
	Time       time.Time     `json:"time"`
	Kind       snapshot.Kind `json:"kind,omitempty"`
	Version    string        `json:"version,omitempty"`
	WorldBytes int64         `json:"world_bytes"`
	AddedBytes int64         `json:"added_bytes"`
	toolbox.Notes
}

func runListSnapshots(_ context.Context, env *toolbox.Env, args listArgs) (*listResult, error) {
	infos, err := env.Snapshots.List()
	if err != nil {
		return nil, err
	}
	result := &listResult{Snapshots: []listed{}, Total: len(infos), StoreBytes: env.Snapshots.DiskBytes(), MaxBytes: env.Snapshots.Cap(infos)}
	if env.Snapshots.Every > 0 {
		result.Every = env.Snapshots.Every.String()
	} else {
		result.AddNote("No snapshots are scheduled. The setting MC_SNAPSHOT_EVERY=1h takes one every hour.")
	}
	if args.Before != "" {
		first, err := toolbox.ChooseSnapshot(infos, args.Before, "", time.Now())
		if err != nil {
			return nil, err
		}
		infos = infos[:1+slices.IndexFunc(infos, func(info snapshot.Info) bool { return info.ID == first.ID })]
	}
	seed, seedKnown := int64(0), false
	if w, err := env.World(); err == nil { // The list needs no world.
		seed, seedKnown = w.Seed()
	}
	var budget wire.Budget
	for _, info := range slices.Backward(infos) {
		entry := listed{info.ID, shown(info.Time), info.Kind, info.Version, info.WorldBytes, info.AddedBytes, toolbox.Notes{Note: info.Note}}
		entry.AddNote(info.Problem)
		if env.Paths.World != "" && info.Problem == "" && !info.MayBeOf(env.Paths.World) {
			entry.AddNote("It is of another folder, " + info.World + ".")
		}
		if info.HasOtherSeed(seed, seedKnown) {
			entry.AddNote("It is of a world with another seed.")
		}
		if !budget.Fits(entry) {
			result.NextBefore = info.ID
			break
		}
		result.Snapshots = append(result.Snapshots, entry)
	}
	return result, nil
}
