package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

const (
	noAccount = "No account seen yet"
	noBank    = "No bank or no prices yet"
	noPatches = "No patches seen yet"
	noXP      = "No XP gained in this period"
)

var osrs = board{
	name: "osrs", title: "OSRS", period: "24h",
	about: "Old School RuneScape accounts, as osrs-state remembers them.",
	picker: &picker{
		title: "Account", metric: "waygate_osrs_online", label: "account",
		about: "Names are kept out of metrics. The tool osrs_list_accounts gives each account's metricsId.",
	},
	rows: []row{accounts, experience, wealth, links},
}

var accounts = row{"Now", []panel{
	{
		title: "Player", view: figure, width: 4, empty: noAccount,
		about:   "Whether a link sees the player in the game.",
		states:  []state{{0, "logged out", plain}, {1, "playing", green}},
		queries: []query{{"{{account}}", ofAccount("online")}},
	},
	{
		title: "XP in the last hour", view: figure, width: 4, unit: units.Short, empty: noAccount,
		about:   "All skills together.",
		queries: []query{{"{{account}}", xpGained("1h", "account")}},
	},
	{
		title: "Total XP", view: figure, width: 4, unit: units.Short, empty: noAccount,
		about:   "All skills together.",
		queries: []query{{"{{account}}", `sum by (account) (max by (account, skill) (waygate_osrs_xp{account=~"$account"}))`}},
	},
	{
		title: "Bank", view: figure, width: 4, unit: units.Short, empty: noBank,
		about:   "In coins, at instant-sell prices before tax.",
		queries: []query{{"{{account}}", ofAccount("bank_value_coins")}},
	},
	{
		title: "Patches ready", view: figure, width: 4, empty: noPatches,
		about:   "Farming patches whose crop has grown. They ripen with the game closed too.",
		queries: []query{{"{{account}}", ofAccount("patches_ready")}},
	},
	{
		title: "Bird houses ready", view: figure, width: 4, empty: "No bird houses seen yet",
		about:   "Bird houses that are full.",
		queries: []query{{"{{account}}", ofAccount("birdhouses_ready")}},
	},
}}

var experience = row{"Experience", []panel{
	{
		title: "XP per hour, by skill", view: lines, width: 16, unit: units.Short, empty: noXP,
		about:   "XP gained in the hour before each point. XP from play without a link counts when a link next sees it.",
		queries: []query{{"{{skill}}", xpGained("1h", "skill") + " > 0"}},
	},
	{
		title: "XP in this period", view: ranking, width: 8, unit: units.Short, empty: noXP,
		about:   "The eight skills that gained most.",
		queries: []query{{"{{skill}}", "sort_desc(topk(8, " + xpGained(wholePeriod, "skill") + " > 0))"}},
	},
}}

var wealth = row{"Bank and farming", []panel{
	{
		title: "Bank value", view: trend, width: 12, unit: units.Short, empty: noBank,
		about:   "The bank as it was last opened, at the prices that a tool such as osrs_bank_snapshot last fetched.",
		queries: []query{{"{{account}}", ofAccount("bank_value_coins")}},
	},
	{
		title: "Ready to collect", view: steps, width: 12, empty: noPatches,
		about: "Grown patches and full bird houses.",
		queries: []query{
			{"{{account}} patches", ofAccount("patches_ready")},
			{"{{account}} bird houses", ofAccount("birdhouses_ready")},
		},
	},
}}

var links = row{"Link freshness", []panel{
	{
		title: "Links reporting", view: figure, width: 8,
		about:   "Gaming PCs on which osrs-link runs. None is normal while they are off.",
		queries: []query{{"links", `max(waygate_osrs_links)`}},
	},
	{
		title: "Since the last report", view: figure, width: 8, unit: units.Seconds, empty: "No link in this period",
		about:   "Of any link. It includes up to 15 seconds since Prometheus last looked.",
		queries: []query{{"age", `time() - max(max_over_time(waygate_osrs_link_last_report_timestamp_seconds[$__range]))`}},
	},
	{
		title: "Since the player was seen", view: figure, width: 8, unit: units.Seconds, empty: noAccount,
		about:   "Answers about the account are this old.",
		queries: []query{{"{{account}}", "time() - " + ofAccount("last_seen_timestamp_seconds")}},
	},
	{
		title: "Sessions", view: timeline, width: 24, empty: noAccount,
		about:   "When each account was played.",
		states:  []state{{0, "logged out", "transparent"}, {1, "playing", green}},
		queries: []query{{"{{account}}", ofAccount("online")}},
	},
}}

func ofAccount(gauge string) string {
	return fmt.Sprintf(`max by (account) (waygate_osrs_%s{account=~"$account"})`, gauge)
}

// xpGained returns a query for the XP gained in a period, as its maximum minus its minimum. That is
// exact because XP only rises, whereas increase() would extrapolate.
func xpGained(period, by string) string {
	xp := fmt.Sprintf(`waygate_osrs_xp{account=~"$account"}[%s]`, period)
	return fmt.Sprintf("sum by (%s) (max_over_time(%s) - min_over_time(%[2]s))", by, xp)
}
