package tracker

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("waygate_osrs_"+name, help, labels, nil)
}

var (
	xpGauge         = gauge("xp", "Experience in a skill.", "account", "skill")
	bankGauge       = gauge("bank_value_coins", "The bank at the last fetched instant-sell prices, before tax.", "account")
	patchesGauge    = gauge("patches_ready", "Farming patches that are ready.", "account")
	birdHousesGauge = gauge("birdhouses_ready", "Bird houses that are full.", "account")
	onlineGauge     = gauge("online", "1 while the player is logged in.", "account")
	lastSeenGauge   = gauge("last_seen_timestamp_seconds", "When the player was last seen logged in.", "account")
	linksGauge      = gauge("links", "Links that are reporting.")
	lastReportGauge = gauge("link_last_report_timestamp_seconds", "When a link that is still connected last reported.")
)

// skillLabels lists the values allowed in the skill label, so that a link's text cannot become one.
// Other skills add up as "other".
var skillLabels = strings.Fields(`attack defence strength hitpoints ranged prayer magic cooking woodcutting fletching
	fishing firemaking crafting smithing mining herblore agility thieving slayer farming runecraft hunter construction sailing`)

// MetricsID returns an account's label in the gauges. It is a hash, so that no label holds a
// player's text.
func MetricsID(key account.Key) string {
	text := key.Owner + ":" + key.Name + "/" + key.Mode
	if key.Index > 0 {
		text += "#" + strconv.Itoa(key.Index)
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:5])
}

// Describe implements prometheus.Collector.
func (t *Tracker) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		xpGauge, bankGauge, patchesGauge, birdHousesGauge, onlineGauge, lastSeenGauge, linksGauge, lastReportGauge,
	} {
		descs <- desc
	}
}

// Collect implements prometheus.Collector.
func (t *Tracker) Collect(metrics chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	links, lastReport := t.Links()
	set(linksGauge, int64(links))
	if links > 0 {
		set(lastReportGauge, lastReport.Unix())
	}
	for _, view := range t.List("") {
		id := MetricsID(view.Key)
		var online int64
		if view.Online {
			online = 1
		}
		set(onlineGauge, online, id)
		if !view.LastSeen.IsZero() {
			set(lastSeenGauge, view.LastSeen.Unix(), id)
		}
		for skill, xp := range xpByLabel(view.Account) {
			set(xpGauge, xp, id, skill)
		}
		if view.Bank != nil {
			if coins, ok := t.cfg.BankValue(view.Bank.Value.Items); ok {
				set(bankGauge, coins, id)
			}
		}
		if view.Farming != nil {
			ready := map[string]int64{}
			for _, event := range view.Ripe(view.Now) {
				ready[event.Kind]++
			}
			set(patchesGauge, ready[account.PatchReady], id)
			set(birdHousesGauge, ready[account.BirdHouseReady], id)
		}
	}
}

func xpByLabel(a *account.Account) map[string]int64 {
	if a.State == nil {
		return nil
	}
	xp := map[string]int64{}
	for name, skill := range a.State.Value.Skills {
		label := strings.ToLower(name)
		if !slices.Contains(skillLabels, label) {
			label = "other"
		}
		xp[label] += skill.XP
	}
	return xp
}
