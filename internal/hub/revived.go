package hub

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
)

// Revived returns the names of the tokens and the hub users that work in the restored
// folder, and did not in the one that it replaces. Neither store may be open. It
// returns nothing for a part of the old folder that it cannot read.
func Revived(ctx context.Context, replaced, restored string) (tokens, users []string) {
	if old := tokenNames(ctx, replaced); old != nil {
		for digest, name := range tokenNames(ctx, restored) {
			if old[digest] == "" {
				tokens = append(tokens, name)
			}
		}
		slices.Sort(tokens)
	}
	old, oldErr := loadUsers(usersPath(replaced))
	archived, archivedErr := loadUsers(usersPath(restored))
	if errors.Join(oldErr, archivedErr) == nil && datadir.Exists(usersPath(replaced)) {
		for _, user := range archived.joined {
			if _, known := old.accounts[user.Name]; !known {
				users = append(users, user.Name)
			}
		}
	}
	return tokens, users
}

// tokenNames returns the names of a folder's tokens by their digests, or nil if it has no list.
func tokenNames(ctx context.Context, dataDir string) map[string]string {
	was, _ := loadCheckpoint(dataDir) // Without a checkpoint, only the stream's own files are read.
	newest := was.Tokens
	if scan, _, err := (verifier{dataDir: dataDir}).scan(ctx, hubstore.TokenBucket.Stream()); err == nil && !scan.newestTokens.Revision.Before(newest.Revision) {
		newest = scan.newestTokens.tokensCopy
	}
	var list hubstore.TokenIndex
	if json.Unmarshal(newest.List, &list) != nil {
		return nil
	}
	names := map[string]string{}
	for _, token := range list.Tokens {
		names[token.SHA256] = token.Name
	}
	return names
}
