package game

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/decimal"
)

const (
	// normalTPS is the game's tick rate unless the tick command has changed it.
	normalTPS = 20
	// laggingShare is the share of its tick rate below which a server counts as lagging.
	laggingShare = 0.75
	// ClockSpan is how far apart two readings of the game's clock must be to give a tick rate.
	ClockSpan = 2 * time.Second

	// figure matches a number whose decimal point may be a comma, because Bukkit and Forge write
	// numbers in the system's locale.
	figure = `\*?(\d+(?:[.,]\d+)?)`
)

var (
	tickRate        = regexp.MustCompile(`Target tick rate: ` + figure + ` per second`)
	tickAverage     = regexp.MustCompile(`Average time per tick: ` + figure + `ms`)
	tickPercentiles = regexp.MustCompile(`P50: ` + figure + `ms P95: ` + figure + `ms P99: ` + figure + `ms`)
	bukkitTPS       = regexp.MustCompile(`TPS from last (?:5s, 1m, 5m, 15m: [*\d.,]+, |1m, 5m, 15m: )` + figure + `, ` + figure + `, ` + figure)
	// paperMSPT takes the last of three triples, which is the last minute's average, minimum and maximum.
	paperMSPT   = regexp.MustCompile(`(?s)^Server tick times .* ` + figure + `/[\d.,]+/` + figure + `$`)
	neoForgeTPS = regexp.MustCompile(`Overall: ` + figure + ` TPS \(` + figure + ` ms/tick\)`)
	forgeTPS    = regexp.MustCompile(`Overall ?: Mean tick time: ` + figure + ` ms\. Mean TPS: ` + figure)
)

// A TickMeter returns these errors on a server that has no command for its tick rate.
var (
	ErrTooSoon      = errors.New("the tick rate needs a second reading of the game's clock")
	ErrClockStopped = errors.New("the game's clock stands still, as it does while an empty server pauses itself")
)

// Ticks is how fast the server runs. Times are in milliseconds, and 0 if the server does not tell.
type Ticks struct {
	TPS       float64 `json:"tps"`
	TargetTPS float64 `json:"target_tps"`
	TPS5m     float64 `json:"tps_5m,omitempty"`
	TPS15m    float64 `json:"tps_15m,omitempty"`
	MSPT      float64 `json:"mspt,omitempty"`
	MSPTP95   float64 `json:"mspt_p95,omitempty"`
	MSPTP99   float64 `json:"mspt_p99,omitempty"`
	MSPTMax   float64 `json:"mspt_max,omitempty"`
	// Mode is "frozen" or "sprinting" after the tick command of that name.
	Mode string `json:"tick_mode,omitempty"`
}

// Lagging reports whether the server runs well below its tick rate.
func (t Ticks) Lagging() bool { return t.Mode == "" && t.TPS < laggingShare*t.TargetTPS }

// A TickMeter measures a server's speed with whatever commands it has. It remembers those that
// the server lacks, so use a new one after a restart. It is not safe for concurrent use.
type TickMeter struct {
	Server Server

	lacks map[string]bool
	// gameTicks is the last reading of the game's clock, and readAt is when it was taken.
	gameTicks int64
	readAt    time.Time
}

// Measure asks for the server's speed. If it has no command for that, as vanilla and Fabric
// before 1.20.3, Measure compares the game's clock with an earlier call's. It returns
// ErrTooSoon until a call is ClockSpan after that one.
func (m *TickMeter) Measure(ctx context.Context) (Ticks, error) {
	ticks := Ticks{TargetTPS: normalTPS}
	var err error
	// ask reports whether the server knows a command, whose reply it passes to read.
	ask := func(command string, read func(*Ticks, string) bool) bool {
		if err != nil || m.lacks[command] {
			return false
		}
		var reply string
		if reply, err = m.Server.Run(ctx, command); err != nil {
			return false
		}
		if m.lacks == nil {
			m.lacks = map[string]bool{}
		}
		m.lacks[command] = !read(&ticks, reply)
		return !m.lacks[command]
	}
	known := ask("tick query", (*Ticks).readTickQuery)
	if ask("tps", (*Ticks).readBukkitTPS) {
		known = true
		ask("mspt", (*Ticks).readPaperMSPT)
	}
	if !known && !ask("neoforge tps", (*Ticks).readForge) && !ask("forge tps", (*Ticks).readForge) && err == nil {
		ticks.TPS, err = m.clockRate(ctx)
	}
	if ticks.Mode != "sprinting" {
		ticks.TPS = min(ticks.TPS, ticks.TargetTPS) // A server that catches up is briefly faster.
	}
	ticks.TPS = decimal.Round(ticks.TPS, 1)
	return ticks, err
}

func (m *TickMeter) clockRate(ctx context.Context) (float64, error) {
	groups, err := m.Server.queryFirst(ctx, gameTime, "time query gametime")
	if err != nil {
		return 0, err
	}
	first, elapsed := m.readAt.IsZero(), time.Since(m.readAt)
	if !first && elapsed < ClockSpan {
		return 0, ErrTooSoon
	}
	advanced := parseDigits(groups[0]) - m.gameTicks
	m.gameTicks, m.readAt = parseDigits(groups[0]), time.Now()
	switch {
	case first:
		return 0, ErrTooSoon
	case advanced <= 0:
		return 0, ErrClockStopped
	}
	return float64(advanced) / elapsed.Seconds(), nil
}

func (t *Ticks) readTickQuery(reply string) bool {
	if !scanDecimals(tickAverage, reply, &t.MSPT) {
		return false
	}
	scanDecimals(tickRate, reply, &t.TargetTPS)
	scanDecimals(tickPercentiles, reply, new(float64), &t.MSPTP95, &t.MSPTP99)
	for _, mode := range []string{"frozen", "sprinting"} {
		if strings.HasPrefix(reply, "The game is "+mode) {
			t.Mode = mode
		}
	}
	const shortestTick = 0.05 // The reply rounds a shorter tick to 0 ms.
	t.TPS = 1000 / max(t.MSPT, shortestTick)
	return true
}

func (t *Ticks) readBukkitTPS(reply string) bool {
	return scanDecimals(bukkitTPS, reply, &t.TPS, &t.TPS5m, &t.TPS15m)
}

func (t *Ticks) readPaperMSPT(reply string) bool {
	return scanDecimals(paperMSPT, reply, &t.MSPT, &t.MSPTMax)
}

func (t *Ticks) readForge(reply string) bool {
	return scanDecimals(neoForgeTPS, reply, &t.TPS, &t.MSPT) || scanDecimals(forgeTPS, reply, &t.MSPT, &t.TPS)
}

// scanDecimals stores a pattern's groups as numbers, and reports whether it matched.
func scanDecimals(pattern *regexp.Regexp, reply string, numbers ...*float64) bool {
	match := pattern.FindStringSubmatch(reply)
	if match == nil {
		return false
	}
	for i, number := range numbers {
		*number, _ = strconv.ParseFloat(strings.Replace(match[i+1], ",", ".", 1), 64) // The pattern has matched a number.
	}
	return true
}
