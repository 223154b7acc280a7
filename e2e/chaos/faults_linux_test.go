package chaos

import (
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
)

// fault is one way to break one part.
type fault struct {
	kind, part   string
	inject, heal func()
	// only, if set, names the lanes that may fail, in place of those that need the part.
	only []string
	// elect, if set, waits after heal until the cluster can store again.
	elect func()
	// settle, if set, makes the site ready for the next fault.
	settle func()
}

func (f fault) affects(l lane) bool {
	if f.only != nil {
		return slices.Contains(f.only, l.name)
	}
	return slices.Contains(l.needs, f.part)
}

func (r *run) kill(p *process) fault {
	f := fault{kind: "kill", part: p.name, inject: p.kill, heal: p.start}
	if len(r.hubs) > 1 && slices.Contains(r.hubs, p) {
		f.only, f.elect, f.settle = r.laneNames(), r.waitForLeaders, r.waitForCluster
	}
	return f
}

// lose keeps a node of the cluster down until everything works without it.
func (r *run) lose(node *process) fault {
	f := r.kill(node)
	f.kind, f.heal = "lose", func() {}
	f.settle = func() {
		node.start()
		r.waitForCluster()
	}
	return f
}

func (r *run) freeze(p *process) fault {
	return r.holdUp(fault{kind: "freeze", part: p.name, inject: p.freeze, heal: p.thaw})
}

func (r *run) stall(p *process) fault {
	return r.holdUp(fault{kind: "stall", part: p.name, inject: p.network.stall, heal: p.network.resume})
}

func (r *run) holdUp(f fault) fault {
	if f.part == rconOf(survival) {
		f.inject = r.withOverdueWrite(f.inject)
	}
	return f
}

func (r *run) cut(p *process) fault {
	return fault{kind: "cut", part: p.name, inject: p.network.cut, heal: p.network.mend}
}

// shiftClock may cost no call at all. Meanwhile the spoke is frozen once, so that its deadlines are tried.
func (r *run) shiftClock(p *process, by time.Duration) {
	r.suffer(fault{kind: "shift the clock of", part: p.name, only: []string{}, heal: func() {}, inject: func() { p.shiftClock(by) }}, 3*time.Second)
	r.suffer(r.freeze(p), time.Second)
	r.suffer(fault{kind: "shift the clock of", part: p.name, only: []string{}, heal: func() {}, inject: func() { p.shiftClock(0) }}, 3*time.Second)
}

// gameFaults are those of the games themselves.
func (r *run) gameFaults() []fault {
	server := r.minecraft[survival]
	hanging, release := make(chan struct{}), make(chan struct{})
	faults := []fault{
		{kind: "stop", part: survival, inject: server.Stop, heal: func() {
			must(r.t, server.Restart())
			server.admitPlayers()
		}},
		{kind: "hang", part: survival, heal: func() { close(release) }, inject: func() {
			go server.Do(func(*minecraft.Game) {
				close(hanging)
				<-release
			})
			<-hanging
		}},
		{kind: "stall", part: survival, inject: server.rcon.stall, heal: server.rcon.resume},
		{kind: "cut", part: survival, inject: server.rcon.cut, heal: server.rcon.mend},
		{kind: "stop", part: runeLite, inject: r.runeLite.Close, heal: func() {
			must(r.t, r.runeLite.Launch())
			r.runeLite.Login(r.character)
		}},
	}
	if a := r.avatars; a != nil {
		faults = append(faults, fault{kind: "stop", part: rsWorld, inject: a.world.Close, heal: func() { must(r.t, a.world.Restart()) }})
	}
	return faults
}

// flood may cost that server's chat its questions, which share the event quota.
func (r *run) flood(lines int) fault {
	return fault{kind: "flood the log of", part: survival, only: []string{chatLane}, heal: func() {}, inject: func() {
		for i := range lines {
			r.minecraft[survival].Log(fmt.Sprintf("<%s> buy gold, offer %d", players[0], i))
		}
	}}
}

// fill stays until a write has been refused, so that the disk was really missed.
func (r *run) fill(disk testenv.Disk) fault {
	var free func()
	return fault{kind: "fill", part: "the disk", only: r.laneNames(), heal: func() { free() }, inject: func() {
		free = disk.Fill()
		since := time.Now()
		eventually(r.t, "a write is refused", func() bool {
			_, last := r.firstSuccess("creative", since)
			return last.lane != "" && last.outcome != succeeded
		})
	}}
}
