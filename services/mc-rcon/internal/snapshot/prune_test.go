package snapshot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestThinningKeepsEverFewerSnapshots(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, 1, 5, 0, 30, 0, 0, time.UTC)
	infos := []Info{{ID: "manual", Kind: Manual, Time: start}, {ID: "imported", Kind: Imported, Time: start}}
	const hours = 365 * 24
	for hour := range hours {
		infos = append(infos, Info{ID: fmt.Sprint(hour), Kind: Scheduled, Time: start.Add(time.Duration(hour) * time.Hour)})
		if hour%24 == 23 {
			gone := thinned(infos)
			infos = slices.DeleteFunc(infos, func(info Info) bool { return slices.Contains(gone, info.ID) })
		}
	}
	if len(infos) > 115 || infos[0].ID != "manual" || infos[1].ID != "imported" || infos[2].ID != "0" {
		t.Errorf("a year left %d snapshots, the first being %v", len(infos), infos[:3])
	}
	for i := 3; i < len(infos); i++ {
		age, gap := infos[len(infos)-1].Time.Sub(infos[i-1].Time), infos[i].Time.Sub(infos[i-1].Time)
		if age <= 2*day && gap > time.Hour || age <= 30*day && gap > day || age <= 182*day && gap > 7*day || gap > 28*day {
			t.Errorf("at the age of %v there is a gap of %v", age, gap)
		}
	}
}

func TestTheCapRemovesTheOldestAndGivesTheSpaceBack(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 0), newStore(t)
	write(t, filepath.Join(dir, "empty"), nil)
	var ids []string
	var contents []map[string]string
	for round := range 5 {
		write(t, filepath.Join(dir, "data.bin"), append(noise(99, plainLength), noise(round, 1e6)...))
		ids, contents = append(ids, store.add(dir).ID), append(contents, content(t, dir))
	}

	reader, err := store.Reader(t.Context())
	must(t, err)
	impatient, cancel := context.WithTimeout(t.Context(), lockInterval)
	defer cancel()
	if err := store.removeManifest(impatient, ids[0]); !errors.Is(err, ErrInUse) {
		t.Errorf("with a reader open, removing gave %v", err)
	}
	reader.Close()

	pruned, err := store.prune(Retention{MaxBytes: 3e6})
	if err != nil || !slices.Equal(pruned.Removed, ids[:3]) || pruned.Evicted != 3 || pruned.OverCap || store.DiskBytes() > 3e6 {
		t.Errorf("got %+v, %v, with %d bytes", pruned, err, store.DiskBytes())
	}
	store.expect(ids[3], contents[3])
	if pruned, err = store.prune(Retention{MaxBytes: 1}); err != nil || !slices.Equal(pruned.Removed, ids[3:4]) || !pruned.OverCap {
		t.Errorf("got %+v, %v", pruned, err)
	}
	store.expect(ids[4], contents[4])
}

func TestTheCapRemovesScheduledSnapshotsBeforeThoseMadeByHand(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 0), newStore(t)
	var ids []string
	for round, kind := range []Kind{Manual, Scheduled, Imported, Scheduled, Scheduled} {
		write(t, filepath.Join(dir, "data.bin"), noise(round, plainLength))
		info, err := store.try(t.Context(), dir, Info{Kind: kind}, nil)
		must(t, err)
		ids = append(ids, info.ID)
	}
	const limit = 5 * plainLength // The store has some overhead, so this holds fewer than five.
	pruned, err := store.prune(Retention{MaxBytes: limit})
	if len(pruned.Removed) == 0 || err != nil || pruned.Removed[0] != ids[1] || slices.Contains(pruned.Removed, ids[0]) || store.DiskBytes() > limit {
		t.Fatalf("got %+v, %v, with %d bytes, from %v", pruned, err, store.DiskBytes(), ids)
	}
	// The cap holds for the others too, and only the newest is spared.
	rest, err := store.prune(Retention{MaxBytes: 1})
	if want := []string{ids[1], ids[3], ids[0], ids[2]}; err != nil || !slices.Equal(append(pruned.Removed, rest.Removed...), want) {
		t.Errorf("removed %v and then %v, want %v: %v", pruned.Removed, rest.Removed, want, err)
	}
}

func TestWipingTheWorldDoesNotLowerTheDefaultCap(t *testing.T) {
	t.Parallel()
	if got := (Store{}).Cap([]Info{{WorldBytes: 40e9}, {WorldBytes: 1e6}}); got != 120e9 {
		t.Errorf("got %d", got)
	}
}

const victimSetting = "SNAPSHOT_TEST_VICTIM"

// changeRound gives a world the content of one round of the kill test.
func changeRound(tb testing.TB, dir string, round int) {
	must(tb, os.RemoveAll(filepath.Join(dir, "region")))
	for x := range 6 {
		putNoise(tb, dir, 16*x, x+x%2*round*10) // Half of the chunks stay the same.
	}
	write(tb, filepath.Join(dir, "data.bin"), noise(round, plainLength))
}

// runVictim takes and prunes snapshots until it is killed. It prints each step before it begins.
func runVictim(t *testing.T, storeDir, dir string, round int) {
	store := testStore{Store{Dir: storeDir}, t}
	for ; ; round++ {
		changeRound(t, dir, round)
		fmt.Println("add")
		info, err := store.try(t.Context(), dir, Info{Kind: Manual, Note: fmt.Sprint(round)}, nil)
		must(t, err)
		fmt.Println("prune", info.ID)
		_, err = store.prune(Retention{MaxBytes: 5 * plainLength})
		must(t, err)
	}
}

func TestAKillAtAnyMomentLosesNoEarlierSnapshot(t *testing.T) {
	var storeDir, dir string
	var round int
	if n, _ := fmt.Sscanf(os.Getenv(victimSetting), "%q %q %d", &storeDir, &dir, &round); n == 3 {
		runVictim(t, storeDir, dir, round)
	}
	t.Parallel()
	store, random := newStore(t), rand.New(rand.NewPCG(17, 1))
	// The only snapshot of another folder is never pruned, and shares chunks with the victim's.
	kept := noisyWorld(t, 0)
	changeRound(t, kept, 0)
	keptID, dir, scratch := store.add(kept).ID, noisyWorld(t, 0), noisyWorld(t, 0)

	kills := 6
	if !testing.Short() {
		kills = 40
	}
	for kill := range kills {
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), fmt.Sprintf("%s=%q %q %d", victimSetting, store.Dir, dir, 1+kill*100))
		out, err := victim.StdoutPipe()
		must(t, errors.Join(err, victim.Start()))
		// It dies in its second snapshot or prune, within the time that the first of those took.
		steps := bufio.NewScanner(out)
		var began []time.Time
		var newest string
		for len(began) < 3+kill%2 && steps.Scan() {
			began = append(began, time.Now())
			if id, ok := strings.CutPrefix(steps.Text(), "prune "); ok {
				newest = id
			} else if steps.Text() != "add" {
				t.Fatalf("the victim said %s", steps.Text())
			}
		}
		time.Sleep(time.Duration(random.Int64N(int64(began[kill%2+1].Sub(began[kill%2])) + 1)))
		must(t, victim.Process.Kill())
		_ = victim.Wait()

		infos, err := store.List()
		must(t, err)
		if damaged := store.verify().Damaged; len(damaged) > 0 || len(infos) < 2 || infos[0].ID != keptID || infos[len(infos)-1].Time.Before(timeOfID(newest)) {
			t.Fatalf("kill %d left %v, with the damage %v", kill, infos, damaged)
		}
		last := infos[len(infos)-1]
		_, _ = fmt.Sscan(last.Note, &round)
		changeRound(t, scratch, round)
		store.expect(last.ID, content(t, scratch))
	}
	store.expect(keptID, content(t, kept))
	_, err := store.prune(Retention{MaxBytes: 5 * plainLength})
	if marks, _ := filepath.Glob(store.path("*" + damagedSuffix)); err != nil || store.DiskBytes() > 5*plainLength || len(marks) > 0 {
		t.Errorf("the kills left %d bytes and %v: %v", store.DiskBytes(), marks, err)
	}
}
