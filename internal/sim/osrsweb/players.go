package osrsweb

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Player is known to the hiscores and, if Tracked, to Wise Old Man.
type Player struct {
	Name string
	// Tables lists the hiscores besides the main one, as suffixes such as "_ironman".
	Tables  []string
	Tracked bool
	// Idle is true for a tracked player who has no snapshot in any period.
	Idle   bool
	Skills []Stat
	Bosses []Stat
	Clues  []Stat
}

// A Stat is XP, kills or a score. -1 means unranked.
type Stat struct {
	Name string
	// Start and End are the values at the two ends of any period.
	Start, End int64
	Level      int
}

func foldName(name string) string {
	return strings.ToLower(strings.NewReplacer("-", " ", "_", " ").Replace(name))
}

func (p Player) withOverall() []Stat {
	overall := Stat{Name: "Overall"}
	for _, skill := range p.Skills {
		overall.Start += max(skill.Start, 0)
		overall.End += max(skill.End, 0)
		overall.Level += skill.Level
	}
	return append([]Stat{overall}, p.Skills...)
}

func (s Stat) rank() int64 {
	if s.End < 0 {
		return -1
	}
	return 1 + 2_000_000_000/(s.End+1000)
}

func (s Stat) metric() string {
	name := strings.NewReplacer(" ", "_", "(", "", ")", "", "'", "", "Runecraft", "Runecrafting").Replace(s.Name)
	return strings.ToLower(name)
}

type hiscoreRow struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Rank  int64  `json:"rank"`
	Level *int   `json:"level,omitempty"`
	XP    *int64 `json:"xp,omitempty"`
	Score *int64 `json:"score,omitempty"`
}

func (s *Server) serveHiscores(w http.ResponseWriter, r *http.Request) {
	table, isLite := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, hiscoresPath), "/index_lite.json")
	player, known := s.players[foldName(r.URL.Query().Get("player"))]
	if !isLite || !known || (table != "" && !slices.Contains(player.Tables, table)) {
		page(w, http.StatusNotFound)
		return
	}
	var body struct {
		Name       string       `json:"name"`
		Skills     []hiscoreRow `json:"skills"`
		Activities []hiscoreRow `json:"activities"`
	}
	body.Name = player.Name
	for id, stat := range player.withOverall() {
		body.Skills = append(body.Skills, hiscoreRow{ID: id, Name: stat.Name, Rank: stat.rank(), Level: &stat.Level, XP: &stat.End})
	}
	for id, stat := range slices.Concat(player.Clues, player.Bosses) {
		body.Activities = append(body.Activities, hiscoreRow{ID: id, Name: stat.Name, Rank: stat.rank(), Score: &stat.End})
	}
	reply(w, http.StatusOK, body)
}

const womPerMinute = 20

var periods = map[string]time.Duration{"five_min": 5 * time.Minute, "day": day, "week": 7 * day, "month": 31 * day, "year": 365 * day}

func womError(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"code": "ERROR", "message": message})
}

// admitWOM applies Wise Old Man's limit, and sets its headers.
func (s *Server) admitWOM(w http.ResponseWriter) bool {
	if !s.now().Before(s.womWindow) {
		s.womWindow, s.womCount = s.now().Add(time.Minute), 0
	}
	s.womCount++
	reset := strconv.Itoa(int((s.womWindow.Sub(s.now()) + time.Second - 1) / time.Second))
	w.Header().Set("RateLimit-Limit", strconv.Itoa(womPerMinute))
	w.Header().Set("RateLimit-Remaining", strconv.Itoa(max(womPerMinute-s.womCount, 0)))
	w.Header().Set("RateLimit-Reset", reset)
	if s.womCount > womPerMinute {
		w.Header().Set("Retry-After", reset)
	}
	return s.womCount <= womPerMinute
}

func (s *Server) serveWOM(w http.ResponseWriter, r *http.Request) {
	name, route, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, womPath+"/players/"), "/")
	player := s.players[foldName(name)]
	span, validPeriod := periods[r.URL.Query().Get("period")]
	switch {
	case !s.admitWOM(w):
		womError(w, http.StatusTooManyRequests, "Too many requests.")
	case route != "gained" && route != "snapshots/timeline":
		womError(w, http.StatusNotFound, "Endpoint was not found.")
	case !validPeriod:
		womError(w, http.StatusBadRequest, "Invalid period.")
	case !player.Tracked:
		womError(w, http.StatusNotFound, "Player not found.")
	case route == "gained":
		reply(w, http.StatusOK, player.gained(s.now().UTC(), span))
	default:
		player.serveTimeline(w, r.URL.Query().Get("metric"), s.now().UTC(), span)
	}
}

type change struct {
	Gained int64 `json:"gained"`
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
}

type gainRow struct {
	Metric     string  `json:"metric"`
	Experience *change `json:"experience,omitempty"`
	Level      *change `json:"level,omitempty"`
	Kills      *change `json:"kills,omitempty"`
	Score      *change `json:"score,omitempty"`
}

type gained struct {
	StartsAt *time.Time                    `json:"startsAt"`
	EndsAt   *time.Time                    `json:"endsAt"`
	Data     map[string]map[string]gainRow `json:"data"`
}

// gained returns the player's gains as Wise Old Man reports them. They span less than the period, as real
// snapshots do.
func (p Player) gained(now time.Time, span time.Duration) gained {
	body := gained{Data: map[string]map[string]gainRow{"skills": {}, "bosses": {}, "activities": {}, "computed": {}}}
	if !p.Idle {
		body.StartsAt, body.EndsAt = new(now.Add(-span*9/10)), new(now.Add(-span/10))
	}
	changeOf := func(s Stat) *change {
		if p.Idle {
			return &change{}
		}
		return &change{max(s.End, 0) - max(s.Start, 0), s.Start, s.End}
	}
	for _, s := range p.withOverall() {
		level := changeOf(Stat{Start: int64(s.Level), End: int64(s.Level)})
		body.Data["skills"][s.metric()] = gainRow{Metric: s.metric(), Experience: changeOf(s), Level: level}
	}
	for _, s := range p.Bosses {
		body.Data["bosses"][s.metric()] = gainRow{Metric: s.metric(), Kills: changeOf(s)}
	}
	for _, s := range p.Clues {
		body.Data["activities"][s.metric()] = gainRow{Metric: s.metric(), Score: changeOf(s)}
	}
	return body
}

func (p Player) serveTimeline(w http.ResponseWriter, metric string, now time.Time, span time.Duration) {
	stats := slices.Concat(p.withOverall(), p.Bosses, p.Clues)
	i := slices.IndexFunc(stats, func(s Stat) bool { return s.metric() == metric })
	if i < 0 {
		womError(w, http.StatusBadRequest, "Invalid metric.")
		return
	}
	type row struct {
		Value int64     `json:"value"`
		Rank  int64     `json:"rank"`
		Date  time.Time `json:"date"`
	}
	stat, rows := stats[i], []row{}
	for ago := int64(0); ago <= 8 && !p.Idle; ago++ {
		at := now.Add(-span / 10 * time.Duration(ago+1))
		rows = append(rows, row{stat.End - (stat.End-stat.Start)*ago/8, stat.rank(), at})
	}
	reply(w, http.StatusOK, rows)
}
