package runelite

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	firstBirdHouse = 1626 // This is the game variable of the first space.
	autoweedOn     = 2
	leagueSpeed    = 5
	// exactPrecision is the precision at which the offset of the growth ticks is known for every crop.
	exactPrecision = 40
)

var (
	birdHouseSpaces = []string{"Mushroom Meadow (North)", "Mushroom Meadow (South)", "Verdant Valley (Northeast)", "Verdant Valley (Southwest)"}
	birdHouseWoods  = []string{"", "Oak ", "Willow ", "Teak ", "Maple ", "Mahogany ", "Yew ", "Magic ", "Redwood "}
)

// visit is a game variable's value, and when Time Tracking saw it.
type visit struct {
	value int
	at    time.Time
}

func parseVisit(text string) (visit, bool) {
	first, second, _ := strings.Cut(text, ":")
	value, isValue := parseWhole(first)
	seconds, _ := parseWhole(second)
	v := visit{int(value), unixMilli(seconds * 1000)}
	return v, isValue && !v.at.IsZero()
}

// growth holds what decides how fast one account's crops grow.
type growth struct {
	offset, precision int // These describe the growth ticks, in minutes.
	autoweed, league  bool
}

// addFarming adds the patches and bird houses as of each one's last visit. osrs-state rolls them forward.
func (p *profile) addFarming(s settings) {
	const group = "timetracking"
	if len(s[group]) == 0 {
		return
	}
	g := growth{
		offset: int(s.numberOrZero(group, "farmTickOffset")), precision: int(s.numberOrZero(group, "farmTickOffsetPrecision")),
		autoweed: s.numberOrZero(group, "autoweed") == autoweedOn, league: p.Mode == seasonal,
	}
	body := plugin.Farming{Available: true}
	var last time.Time
	for _, info := range farming().patches {
		if v, ok := parseVisit(s[group][info.key]); ok {
			patch := g.patch(info, v)
			patch.Extra = careOf(s[group][info.key+".compost"], s[group][info.key+".protected"])
			body.Patches, last = append(body.Patches, patch), times.Later(last, v.at)
		}
	}
	for i, space := range birdHouseSpaces {
		if v, ok := parseVisit(s[group]["birdhouse."+strconv.Itoa(firstBirdHouse+i)]); ok {
			body.BirdHouses.Available, body.BirdHouses.Houses = true, append(body.BirdHouses.Houses, birdHouse(space, v))
			last = times.Later(last, v.at)
		}
	}
	if !last.IsZero() {
		p.add(newPart(plugin.PartFarming, body), last)
	}
}

// careOf returns the fields that say how a patch was composted and whether a gardener protects it.
func careOf(compost, protected string) plugin.Extra {
	var care struct {
		Compost   string `json:"compost,omitzero"`
		Protected bool   `json:"protected,omitzero"`
	}
	if slices.Contains([]string{"COMPOST", "SUPERCOMPOST", "ULTRACOMPOST"}, compost) {
		care.Compost = compost
	}
	care.Protected = strings.EqualFold(protected, "true")
	return encode(care)
}

// patch decodes a patch's value, and predicts when its crop finishes.
func (g growth) patch(info patchInfo, v visit) plugin.Patch {
	p := plugin.Patch{Region: info.region, Patch: info.name, Type: info.kind, Group: info.group, State: "UNKNOWN", ObservedAt: v.at}
	ranges := farming().states[info.kind]
	i := slices.IndexFunc(ranges, func(r valueRange) bool { return r.first <= v.value && v.value <= r.last })
	if i < 0 {
		return p
	}
	r := ranges[i]
	stage, stages, minutes := r.stage+r.step*(v.value-r.first), r.crop.stages, 0
	switch r.state {
	case "GROWING":
		minutes = r.crop.minutes
	case "HARVESTABLE":
		stages, minutes = r.crop.harvestStages, r.crop.regrowMinutes
	case "FILLING":
		stages = r.crop.harvestStages
	}
	if g.autoweed && r.crop.name == "Weeds" {
		stage, stages = 0, 1
	}
	p.Produce, p.State, p.Stage, p.Stages = r.crop.name, r.state, &stage, &stages
	p.Bare = r.crop.name == "Weeds" || r.crop.name == "Scarecrow" || r.state == "EMPTY" || r.state == "FILLING"
	if p.Bare {
		return p
	}
	p.Ready = r.state == "HARVESTABLE" || r.state == "GROWING" && minutes == 0
	p.CheckWhenGrown = r.state == "GROWING" && info.healthCheck
	switch {
	case minutes == 0:
	case p.Ready:
		p.RegrowsAt = g.tickAfter(v.at, minutes, stages-1-stage)
	default:
		p.ReadyAt = g.tickAfter(v.at, minutes, stages-1-stage)
	}
	return p
}

// tickAfter returns the time of the nth growth tick after the last one at or before a time.
func (g growth) tickAfter(at time.Time, minutes, n int) time.Time {
	if g.league {
		minutes = max(minutes/leagueSpeed, 1)
	}
	var offset int64
	if g.precision >= minutes || g.precision >= exactPrecision {
		offset = int64(g.offset%minutes) * 60
	}
	length := int64(minutes) * 60
	lastTick := at.Unix() - (at.Unix()+offset)%length
	return time.Unix(lastTick+int64(n)*length, 0).UTC()
}

// birdHouse decodes a space's value. Each kind of house has three values: two while it is unseeded,
// and then one when seeded.
func birdHouse(space string, v visit) plugin.BirdHouse {
	house := plugin.BirdHouse{Space: space, ObservedAt: v.at}
	switch {
	case v.value == 0:
		house.State = "EMPTY"
	case v.value < 0 || v.value > 3*len(birdHouseWoods):
		house.State = "UNKNOWN"
	case v.value%3 == 0:
		house.State, house.Type = "SEEDED", birdHouseWoods[(v.value-1)/3]+"Bird House"
	default:
		house.State, house.Type = "BUILT", birdHouseWoods[(v.value-1)/3]+"Bird House"
	}
	return house
}
