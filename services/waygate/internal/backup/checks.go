package backup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
)

const notWhole = "no archive was made, because it would not be whole. Keep your earlier ones."

// checkWhole refuses to copy a data folder that has lost something. Such an archive
// would replace a good one, or push it out of a rotation, while it is still needed.
func checkWhole(ctx context.Context, dataDir string, running bool) error {
	found, err := hub.Inspect(ctx, dataDir, running)
	if err != nil {
		return err
	}
	var reasons []string
	for _, problem := range found.All() {
		if problem.IsLoss() && !hub.Renews(problem.Store) {
			reasons = append(reasons, problem.Detail+" "+problem.Fix)
		}
	}
	if len(reasons) > 0 {
		return fmt.Errorf("%s\n%s", notWhole, strings.Join(reasons, "\n"))
	}
	return nil
}

// keepClosed makes the staged folder need tokens if the archive or the folder that it
// replaces has had any. It reports whether the archive has none.
func keepClosed(dataDir, staged string) (hasNone bool, err error) {
	if !hub.HasHadTokens(dataDir) && !datadir.TokensRequired(staged) {
		return false, nil
	}
	// The file is made anew, because the revision that the front recorded in it belongs to the bucket that
	// the archive was made from.
	if err := os.RemoveAll(filepath.Join(staged, datadir.TokensRequiredFile)); err != nil {
		return false, err
	}
	return hub.KeepClosed(staged)
}

// noteRevived adds notes that name the revoked tokens and hub users that the restore makes valid again, so
// that the operator need not remember them.
func (s *swap) noteRevived(ctx context.Context) {
	tokens, users := hub.Revived(ctx, s.dataDir, filepath.Join(s.work, dataPart))
	if len(tokens) > 0 {
		s.note("These tokens were revoked or lost, and work again: %s. `waygate token revoke NAME` ends one.", strings.Join(tokens, ", "))
	}
	if len(users) > 0 {
		s.note("These hub users were revoked or lost, and work again: %s. `waygate join --revoke NAME` ends one.", strings.Join(users, ", "))
	}
}

// checkNoneMissing refuses a server of the operator's that lacks some of Waygate's
// streams, as one does after it has skipped a stream with damaged metadata.
func checkNoneMissing(ctx context.Context, js jetstream.JetStream) error {
	names, err := ownStreams(ctx, js)
	if err != nil || len(names) == 0 {
		return err
	}
	expected, err := hub.ExpectedStreams(ctx, js)
	if err != nil {
		return bus.Explain(js.Conn(), err)
	}
	if missing := slices.DeleteFunc(expected, func(name string) bool { return slices.Contains(names, name) }); len(missing) > 0 {
		return fmt.Errorf("%s\nThe NATS server lacks %s, and its log may say why. `waygate provision`, with each service named, makes them again",
			notWhole, strings.Join(missing, ", "))
	}
	return nil
}

// ReturnHubFiles gives the hub's files to the owner of the data folder, after root has opened its store.
func ReturnHubFiles(dataDir string) {
	for _, name := range []string{datadir.LockFile, datadir.TokensRequiredFile, hub.StreamsDir, hub.CheckpointFile} {
		giveToFolderOwner(filepath.Join(dataDir, name))
	}
}
