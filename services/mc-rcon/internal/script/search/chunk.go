package search

import (
	"context"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func init() { toolbox.Register("check_chunk_generated", runCheckChunkGenerated) }

type chunkResult struct {
	Generated bool   `json:"generated"`
	Status    string `json:"status"`
	world.ChunkPos
	footer
}

func runCheckChunkGenerated(ctx context.Context, env *toolbox.Env, args column) (*chunkResult, error) {
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	probe := dimension.ChunkReader()
	defer probe.Close()
	chunk := args.pos().Chunk()
	found, err := probe.Generation(chunk)
	if err != nil {
		return nil, err
	}
	result := &chunkResult{Generated: found.Finished, Status: found.Status, ChunkPos: chunk, footer: footer{Files: files}}
	if found.Damaged != nil {
		result.Damage.Add(*found.Damaged)
		result.Note = "The chunk cannot be read, so it may well hold generated land and buildings. Do not treat it as unexplored."
	}
	return result, nil
}
