package plugin

import "time"

// Farming is the result of the plugin's farming_state.
type Farming struct {
	CapturedAt time.Time      `json:"capturedAt,omitzero"`
	Available  bool           `json:"available"`
	Summary    map[string]int `json:"summary,omitzero"`
	Patches    []Patch        `json:"patches,omitzero"`
	BirdHouses BirdHouses     `json:"birdHouses,omitzero"`
	Extra      Extra          `json:",embed"`
}

// Patch is one farming patch. State is as of ObservedAt, the player's last
// visit; Ready is a prediction.
type Patch struct {
	Region  string `json:"region"`
	Patch   string `json:"patch,omitzero"`
	Type    string `json:"type"`
	Group   string `json:"patchGroup"`
	Produce string `json:"produce,omitzero"`
	// State is GROWING, HARVESTABLE, DISEASED, DEAD, EMPTY, FILLING or UNKNOWN.
	State              string    `json:"state"`
	Ready              bool      `json:"ready"`
	Bare               bool      `json:"bare"`
	Stage              *int      `json:"stage,omitzero"`
	Stages             *int      `json:"stages,omitzero"`
	ReadyAt            time.Time `json:"readyAt,omitzero"`
	ReadyInSeconds     *int64    `json:"readyInSeconds,omitzero"`
	RegrowsAt          time.Time `json:"regrowsAt,omitzero"`
	NeedsHealthCheck   bool      `json:"needsHealthCheck,omitzero"`
	CheckWhenGrown     bool      `json:"checkWhenGrown,omitzero"` // Only files set it. NeedsHealthCheck then follows Ready.
	ObservedAt         time.Time `json:"observedAt"`
	ObservedSecondsAgo int64     `json:"observedSecondsAgo"`
	Extra              Extra     `json:",embed"`
}

// Key identifies the patch among all in the game.
func (p Patch) Key() string { return p.Region + "/" + p.Patch + "/" + p.Type }

// Growing reports whether the patch has a crop that will finish at ReadyAt.
func (p Patch) Growing() bool { return p.State == "GROWING" && !p.Bare && !p.ReadyAt.IsZero() }

// ReadyBy reports whether the crop has finished by t.
func (p Patch) ReadyBy(t time.Time) bool { return p.Ready || p.Growing() && !p.ReadyAt.After(t) }

// BirdHouses is the plugin's /birdhouses.
type BirdHouses struct {
	Available bool         `json:"available"`
	Summary   *BirdSummary `json:"summary,omitzero"`
	Houses    []BirdHouse  `json:"houses,omitzero"`
	Extra     Extra        `json:",embed"`
}

// BirdSummary counts bird houses by what they need.
type BirdSummary struct {
	ReadyToDismantle   int       `json:"readyToDismantle"`
	Filling            int       `json:"filling"`
	NeedsSeeding       int       `json:"needsSeeding"`
	NextReadyAt        time.Time `json:"nextReadyAt,omitzero"`
	NextReadyInSeconds *int64    `json:"nextReadyInSeconds,omitzero"`
}

// BirdHouse is one of the four spaces on Fossil Island.
type BirdHouse struct {
	Space              string    `json:"space"`
	Type               string    `json:"type,omitzero"`
	State              string    `json:"state"` // It is SEEDED, BUILT, EMPTY or UNKNOWN.
	Ready              *bool     `json:"ready,omitzero"`
	ReadyAt            time.Time `json:"readyAt,omitzero"`
	ReadyInSeconds     *int64    `json:"readyInSeconds,omitzero"`
	ObservedAt         time.Time `json:"observedAt"`
	ObservedSecondsAgo int64     `json:"observedSecondsAgo"`
	Extra              Extra     `json:",embed"`
}

// FullAt returns when a seeded house is full.
func (h BirdHouse) FullAt() time.Time { return h.ObservedAt.Add(50 * time.Minute) }

// ReadyBy reports whether the house is full by t.
func (h BirdHouse) ReadyBy(t time.Time) bool {
	return h.State == "SEEDED" && (h.Ready != nil && *h.Ready || !h.FullAt().After(t))
}
