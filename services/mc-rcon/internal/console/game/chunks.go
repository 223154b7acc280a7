package game

import (
	"context"
	"fmt"
	"regexp"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// ReplyNotLoaded is what any command says about a block in a chunk that is not loaded.
const ReplyNotLoaded = "That position is not loaded"

var (
	// The game checks that a position is loaded before it checks its height.
	loadedReply  = regexp.MustCompile(`^(Test passed|Test failed|That position is out of this world!|` + ReplyNotLoaded + `)$`)
	forcedReply  = regexp.MustCompile(`^Chunk at .* is (not )?marked for force loading$`)
	forceReply   = regexp.MustCompile(`^(Marked chunk|No chunks were marked)`)
	unforceReply = regexp.MustCompile(`^(Unmarked chunk|No chunks were removed)`)
)

// IfBlock returns the command that tests a block against a predicate.
func IfBlock(dimension string, pos world.Pos, predicate string) string {
	return fmt.Sprintf("execute in %s if block %d %d %d %s", dimension, pos.X, pos.Y, pos.Z, predicate)
}

// Loaded reports whether a chunk is loaded. It tests a block, because "execute
// if loaded" needs 1.19.4.
func (s Server) Loaded(ctx context.Context, dimension string, chunk world.ChunkPos) (bool, error) {
	groups, err := s.queryFirst(ctx, loadedReply, IfBlock(dimension, chunk.Box().Min, world.Air.Name))
	return err == nil && groups[0] != ReplyNotLoaded, err
}

// Forced reports whether a chunk is marked for force loading.
func (s Server) Forced(ctx context.Context, dimension string, chunk world.ChunkPos) (bool, error) {
	groups, err := s.queryFirst(ctx, forcedReply, forceload("query", dimension, chunk))
	return err == nil && groups[0] == "", err
}

// Force marks a chunk for force loading, unless it is marked already.
func (s Server) Force(ctx context.Context, dimension string, chunk world.ChunkPos) error {
	_, err := s.queryFirst(ctx, forceReply, forceload("add", dimension, chunk))
	return err
}

// Unforce removes a chunk's mark, if it has one.
func (s Server) Unforce(ctx context.Context, dimension string, chunk world.ChunkPos) error {
	_, err := s.queryFirst(ctx, unforceReply, forceload("remove", dimension, chunk))
	return err
}

// forceload returns a forceload command for one chunk. The command takes a block's
// coordinates.
func forceload(verb, dimension string, chunk world.ChunkPos) string {
	corner := chunk.Box().Min
	return In(dimension, fmt.Sprintf("forceload %s %d %d", verb, corner.X, corner.Z))
}
