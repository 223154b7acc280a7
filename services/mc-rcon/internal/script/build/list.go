package build

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const defaultListLimit = 100

func init() { toolbox.Register("list_structures", runListStructures) }

type listArgs struct {
	Filter string `json:"filter"`
	Kind   string `json:"kind"`
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

type listResult struct {
	Total      int      `json:"total"`
	Structures []listed `json:"structures"`
	NextCursor string   `json:"next_cursor,omitempty"`
	Note       string   `json:"note,omitempty"`
}

type listed struct {
	volume.Entry
	Size    *world.Pos `json:"size,omitempty"`
	Problem string     `json:"problem,omitempty"`
}

func runListStructures(ctx context.Context, env *toolbox.Env, args listArgs) (*listResult, error) {
	after, err := base64.RawURLEncoding.DecodeString(args.Cursor)
	if err != nil {
		return nil, proto.Errorf(proto.InvalidArguments, "That cursor is not from list_structures. Leave it out to start again.")
	}
	library := openLibrary(env)
	defer library.Close()
	notes := library.Problems
	if !library.HasJar {
		notes = append(notes, "The game's own structures are missing: set MINECRAFT_JAR to the server jar, or MC_DIR to a server that has been started once.")
	}
	entries := slices.DeleteFunc(library.Entries(), func(entry volume.Entry) bool { return !args.wants(entry) })
	result := &listResult{Total: len(entries), Structures: []listed{}, Note: strings.Join(notes, " ")}

	entries = slices.DeleteFunc(entries, func(entry volume.Entry) bool { return entry.SortKey() <= string(after) })
	if limit := cmp.Or(args.Limit, defaultListLimit); len(entries) > limit {
		entries = entries[:limit]
		result.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(entries[limit-1].SortKey()))
	}
	for i, entry := range entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result.Structures = append(result.Structures, measure(entry))
		env.Progress(i+1, len(entries), "Reading templates")
	}
	return result, nil
}

func (a listArgs) wants(entry volume.Entry) bool {
	for word := range strings.FieldsSeq(strings.ToLower(a.Filter)) {
		if !strings.Contains(strings.ToLower(entry.Name), word) {
			return false
		}
	}
	return a.Kind == "" || a.Kind == entry.Kind
}

// measure returns an entry with its size, for which a template must be read.
func measure(entry volume.Entry) listed {
	if entry.Kind != volume.KindTemplate {
		return listed{Entry: entry}
	}
	template, err := entry.Read()
	if err != nil {
		return listed{Entry: entry, Problem: err.Error()}
	}
	return listed{Entry: entry, Size: new(template.Size())}
}
