package hub

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/wire"
)

const (
	restoreOrAccept = "Stop Waygate and run `waygate restore FILE` with a backup, or run `waygate accept-loss` to go on with what is left."
	justAccept      = "Nothing needs restoring: `waygate accept-loss` ends this report."
	joinAgain       = "Stop Waygate and run `waygate restore FILE` with a backup, or give each service a new login with `waygate join`, and run `waygate accept-loss`."
)

// ErrDamaged is wrapped when the hub refuses one of its own files. AcceptLoss sets that file aside.
var ErrDamaged = errors.New("it is damaged")

// loadFile reads one of the hub's JSON files. The error for a damaged or newer file says how to recover.
func loadFile(path string, known int, into any) error { //nolint:unparam // each file has a version of its own
	err := datadir.Load(path, known, into)
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil, unreadable:
		return err
	case errors.Is(err, wire.ErrNewer):
		return fmt.Errorf("%w. If no newer Waygate has used this folder, the file is damaged: restore a backup with `waygate restore FILE`, or delete the file", err)
	default:
		return damagedFile(err)
	}
}

func damagedFile(cause error) error {
	return fmt.Errorf("%w; %w: restore a backup with `waygate restore FILE`, or run `waygate accept-loss` to go on without it", cause, ErrDamaged)
}

func lost(store, detail, fix string) admin.StorageProblem {
	return admin.StorageProblem{Kind: admin.Lost, Store: store, Detail: detail, Fix: fix}
}

func repaired(store, detail string) admin.StorageProblem {
	return admin.StorageProblem{
		Kind: admin.Repaired, Store: store, Detail: detail + " Nothing was lost.",
		Fix: "If this happens again, check the disk. `waygate accept-loss` ends this report.",
	}
}

// streamLoss returns the problem of a stream that has lost data. Each of how is a clause that says what was lost.
func streamLoss(stream string, how ...string) admin.StorageProblem {
	fix := restoreOrAccept
	if Renews(stream) {
		fix = justAccept
	}
	return lost(stream, fmt.Sprintf("Storage has lost data from %s: %s.", describeStream(stream), strings.Join(how, "; ")), fix)
}

// Renews reports whether a stream's content comes back in normal use, so that no backup is needed for it.
func Renews(stream string) bool {
	return stream == hubstore.CatalogStream || stream == hubstore.StateStream || clearedOnLoss[stream] != ""
}

// clearedOnLoss has the buckets that are emptied if they lose a record, with what that means for people.
// The key's older record could otherwise bring back a sign-in, a replaced refresh token or a used approval.
var clearedOnLoss = map[string]string{
	hubstore.SessionBucket.Stream(): "every browser must sign in again",
	hubstore.FrontBucket.Stream():   "every app must connect again, and callers must ask again for approval",
}

// streamContents says what a stream holds, by the start of its name.
var streamContents = []struct{ prefix, contents string }{
	{hubstore.AuditStream, "the audit log"},
	{hubstore.EventStream, "the games' events"},
	{hubstore.StateStream, "the games' latest state"},
	{hubstore.CatalogStream, "the list of known services"},
	{hubstore.TokenBucket.Stream(), "the tokens"},
	{hubstore.SessionBucket.Stream(), "the sign-ins and clients' subscriptions"},
	{hubstore.FrontBucket.Stream(), "the connected apps' tokens, approvals and unsent notifications"},
	{"KV_osrs-state", "the OSRS accounts and their history"},
	{"KV_mc-chat-agent", "the chat agent's history"},
	{"KV_mc-rcon", "the place reached in a Minecraft log"},
}

func describeStream(name string) string {
	for _, known := range streamContents {
		if strings.HasPrefix(name, known.prefix) {
			return fmt.Sprintf("%s (%s)", known.contents, name)
		}
	}
	return name
}
