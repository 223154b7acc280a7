package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// areaArgs are the arguments that diff_area and restore_area share.
type areaArgs struct {
	Snapshot string `json:"snapshot"`
	toolbox.Corners
}

// box returns the box that the arguments give, or nil if they give none. Without y1 and y2 it
// has every height.
func (a areaArgs) box() (*world.Box, error) {
	switch {
	case cmp.Or(a.X1, a.Y1, a.Z1, a.X2, a.Y2, a.Z2) == nil:
		return nil, nil
	case a.X1 == nil || a.Z1 == nil || a.X2 == nil || a.Z2 == nil || (a.Y1 == nil) != (a.Y2 == nil):
		return nil, proto.Errorf(proto.InvalidArguments, "A box needs all of x1, z1, x2 and z2, and both or neither of y1 and y2.")
	}
	box := a.Box()
	if size := box.Size(); max(size.X, size.Z) > volume.MaxSide {
		return nil, proto.Errorf(proto.TooLarge, "The box spans %d×%d blocks, and the limit is %d along x or z. diff_area without a box finds the places that changed.", size.X, size.Z, volume.MaxSide)
	}
	return &box, nil
}

// A session is a snapshot and the present world, open for one run of a script. It must be closed.
type session struct {
	env    *toolbox.Env
	reader *snapshot.Reader
	then   *snapshot.Snapshot
	// sameLand is the reader's snapshots, without those of a world with another seed. One that the
	// caller named by its id stays in.
	sameLand []snapshot.Info
	world    *world.World
	// dataVersion is that of the server, or 0 if it is not known.
	dataVersion int

	// openDimension sets these.
	now   *world.Dimension
	files toolbox.Freshness
}

// openSession opens the snapshot that an argument names. It asks nothing of the server yet.
func openSession(ctx context.Context, env *toolbox.Env, name string) (s *session, err error) {
	s = &session{env: env}
	if s.world, err = env.World(); err != nil {
		return nil, err
	}
	level, _ := s.world.Level() // Without level.dat, each chunk's own version counts.
	s.dataVersion = level.DataVersion
	if s.reader, err = env.Snapshots.Reader(ctx); err != nil {
		return nil, err
	}
	info, err := s.choose(name)
	if err == nil {
		s.then, err = s.reader.Open(info.ID)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// open opens the snapshot and the dimension that the arguments name. It returns them with the
// arguments' box, or nil if they give none.
func (a areaArgs) open(ctx context.Context, env *toolbox.Env) (s *session, box *world.Box, err error) {
	if box, err = a.box(); err != nil {
		return nil, nil, err
	}
	if s, err = openSession(ctx, env, a.Snapshot); err != nil {
		return nil, nil, err
	}
	if err := s.openDimension(ctx, a.Dimension); err != nil {
		s.close()
		return nil, nil, err
	}
	return s, box, nil
}

// choose returns the snapshot that an argument names. A snapshot of a world with another seed can be
// chosen only by its id, because a restore would put different terrain into this world.
func (s *session) choose(name string) (snapshot.Info, error) {
	seed, known := s.world.Seed()
	s.sameLand = slices.DeleteFunc(slices.Clone(s.reader.Snapshots), func(info snapshot.Info) bool {
		return info.HasOtherSeed(seed, known) && info.ID != strings.TrimSpace(name)
	})
	info, err := toolbox.ChooseSnapshot(s.sameLand, name, s.world.Dir(), time.Now())
	if others := len(s.reader.Snapshots) - len(s.sameLand); others > 0 && proto.CodeOf(err) == proto.NotFound {
		err = fmt.Errorf("%w Snapshots of a world with another seed (%d) were passed over.", err, others)
	}
	return info, err
}

func (s *session) close() { s.reader.Close() }

// openDimension has the server save, and opens a dimension of the present world. A caller who may
// only read shares a recent save, unless that is the one that the snapshot itself was made from.
func (s *session) openDimension(ctx context.Context, name string) (err error) {
	if who := s.env.Who(); !who.Role.Allows(proto.Write) {
		s.now, s.files, err = s.env.FreshDimension(ctx, name)
		savedAfter := time.Duration(s.files.AgeSeconds+1)*time.Second < time.Since(s.then.Time)
		if err != nil || savedAfter || !s.files.Saved || who.Kind == proto.KindChat {
			return err
		}
	}
	s.now, s.files, err = s.env.SavedDimension(ctx, name)
	return err
}

// caveats returns what the caller should know about the chosen snapshot.
func (s *session) caveats() (n toolbox.Notes) {
	if !s.then.MayBeOf(s.world.Dir()) {
		n.AddNote(fmt.Sprintf("The snapshot is of another folder, %s.", s.then.World))
	}
	if s.then.HasOtherSeed(s.world.Seed()) {
		n.AddNote("The snapshot is of a world with another seed, so all of its land differs.")
	}
	if s.then.Note != "" {
		n.AddNote("About the snapshot: " + s.then.Note)
	}
	return n
}

// tryEarlier is the advice for a snapshot that does not differ from the world.
const tryEarlier = "If something was lost, that was before this snapshot, so try an earlier one."

// checkPlaceable refuses to place anything if the present world is not known exactly, or if the
// data is of a later version than the server, which would read it as air.
func (s *session) checkPlaceable(dataVersion int, dryRun bool) error {
	switch {
	case s.dataVersion > 0 && dataVersion > s.dataVersion:
		return proto.Errorf(proto.Conflict, "Snapshot %s is from a later Minecraft (data version %d) than the server's (%d), which cannot read it.", s.then.ID, dataVersion, s.dataVersion)
	case !dryRun && !s.files.Saved:
		return proto.Errorf(proto.Unavailable, "Nothing was changed, because a restore needs the running server to save first. %s", s.files.Note)
	}
	return nil
}
