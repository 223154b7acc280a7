package build

import (
	"bytes"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func TestABuilderSeesTheirWorkFromAnyCorner(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	s.build(boxOf("", "bricks", 3, 1, 1))
	seen := map[string]bool{}
	for _, view := range []string{``, `,"from":"southwest"`, `,"from":"northeast"`, `,"from":"northwest"`, `,"cutaway":true`} {
		got := toolboxtest.Run[renderResult](s.Caller, "render_area", `{"x1":0,"y1":64,"z1":0,"x2":3,"y2":66,"z2":1`+view+`}`)
		if got.Blocks != 16 || !got.Files.Saved || seen[string(s.PNG)] || !bytes.HasPrefix(s.PNG, []byte("\x89PNG")) {
			t.Errorf("%s: got %+v, or a picture that is not new", view, got)
		}
		seen[string(s.PNG)] = true
	}
}

func TestPicturesNeedOnlyTheWorldsFiles(t *testing.T) {
	t.Parallel()
	c := toolboxtest.New(t, worldtest.New(t, worldtest.Full(0, 0).Block(1, 65, 1, stone)))
	const from = `{"x1":0,"y1":64,"z1":0,"y2":65,"z2":3,`
	if got := toolboxtest.Run[renderResult](c, "render_area", from+`"x2":20}`); got.Blocks != 1 || !strings.Contains(got.Note, "not generated") {
		t.Errorf("got %+v", got)
	}
	c.Fails("render_area", from+`"x2":3,"dimension":"the_end"}`, proto.NotFound, "No generated land")
	c.Fails("render_area", from+`"x2":5000}`, proto.TooLarge, "too large to draw")

	c.PNG = nil
	got := toolboxtest.Run[buildResult](c, "build", `{"x":1,"y":64,"z":1,"dry_run":true,"steps":[{"type":"block","at":[0,0,0],"block":"gold_block"}]}`)
	if got.Changed != 1 || c.PNG == nil || !strings.Contains(got.Note, "underground") {
		t.Errorf("got %+v", got)
	}
}

func TestTreesDoNotHideABuild(t *testing.T) {
	t.Parallel()
	picture := func(chunk *worldtest.Chunk) []byte {
		c := toolboxtest.New(t, worldtest.New(t, chunk))
		toolboxtest.Run[buildResult](c, "build", `{"x":8,"y":64,"z":8,"dry_run":true,"steps":[{"type":"block","at":[0,0,0],"block":"gold_block"}]}`)
		return c.PNG
	}
	// This position is in front of the build from both corners.
	beside := func(state string) *worldtest.Chunk { return worldtest.Full(0, 0).Block(9, 64, 7, state) }
	bare := picture(worldtest.Full(0, 0))
	if !bytes.Equal(picture(beside("minecraft:oak_leaves")), bare) || bytes.Equal(picture(beside("minecraft:oak_leaves[persistent=true]")), bare) {
		t.Error("a tree must be left out, and a hedge must be drawn")
	}
}
