package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

const (
	noServer    = "No server set up"
	noAnswer    = "No answer from RCON"
	noQuestions = "No questions in this period"
)

var minecraft = board{
	name: "minecraft", title: "Minecraft", period: "24h",
	about: "Minecraft servers and their chat agents.",
	picker: &picker{
		title: "Server", metric: "waygate_mc_usable", label: "game_instance",
		about: "The servers whose mc-rcon Prometheus scrapes, by MC_NAME.",
	},
	rows: []row{server, chatAgent},
}

var server = row{"Server", []panel{
	{
		title: "Players online", view: figure, width: 6, empty: noAnswer,
		about:   "As the command `list` counts them.",
		queries: []query{{"{{game_instance}}", ofServer("waygate_mc_players_online")}},
	},
	{
		title: "Most players", view: figure, width: 6, empty: noAnswer,
		about:   "The most who were online at once in this period.",
		queries: []query{{"{{game_instance}}", "max by (game_instance) (max_over_time(" + picked("waygate_mc_players_online") + "[$__range]))"}},
	},
	{
		title: "Auto-pause", view: tiles, width: 4, empty: noServer,
		about:   "The server's image pauses it while nobody plays. A player or a tool wakes it.",
		states:  []state{{0, "not paused", green}, {1, "paused", blue}},
		queries: []query{{"{{game_instance}}", ofServer("waygate_mc_paused")}},
	},
	{
		title: "Ways into the server", view: tiles, width: 8, empty: noServer,
		about:   "RCON runs commands, the log gives events, and the world is searched. `waygate doctor` names the fix for a broken one.",
		states:  []state{{0, "broken", red}, {1, "works", green}},
		queries: []query{{"{{game_instance}} {{part}}", "min by (game_instance, part) (" + picked("waygate_mc_usable") + ")"}},
	},
	{
		title: "Players", view: steps, width: 12, empty: noAnswer,
		about:   "A gap is a time when the server did not answer.",
		queries: []query{{"{{game_instance}}", ofServer("waygate_mc_players_online")}},
	},
	{
		title: "RCON latency", view: lines, width: 12, unit: units.Seconds, empty: noAnswer,
		about:   "From sending a command to having its whole output. It rises when the server lags.",
		queries: typicalAndSlow("waygate_mc_rcon_latency_seconds_bucket"),
	},
	{
		title: "Ticks per second", view: lines, width: 8, empty: noAnswer,
		about:   "20 is full speed. The tool mc_server_health lists the most crowded chunks.",
		queries: []query{{"{{game_instance}}", ofServer("waygate_mc_tps")}},
	},
	{
		title: "Tick time", view: lines, width: 8, unit: units.Seconds, empty: "Not reported",
		about:   "The average. Above 50 ms the server falls behind. Vanilla and Fabric report it from 1.20.3.",
		queries: []query{{"{{game_instance}}", ofServer("waygate_mc_tick_seconds")}},
	},
	{
		title: "Deaths", view: bars, width: 8, unit: units.Short, empty: "No deaths in this period",
		about:   "The tool mc_history tells who died, and how.",
		queries: []query{{"{{game_instance}}", perStep(picked("waygate_mc_deaths_total"), "game_instance")}},
	},
}}

var chatAgent = row{"Chat agent", []panel{
	{
		title: "Questions", view: figure, width: 6, unit: units.Short,
		about:   "Asked in this period, answered or not.",
		queries: []query{{"questions", total(picked("waygate_chat_questions_total"))}},
	},
	{
		title: "Refusals", view: figure, width: 6, unit: units.Short,
		about:   "Questions and tool calls that were refused in this period.",
		queries: []query{{"refusals", total(picked("waygate_chat_refusals_total"))}},
	},
	{
		title: "Tokens", view: figure, width: 6, unit: units.Short,
		about:   "Of every kind, in this period.",
		queries: []query{{"tokens", total(picked("waygate_chat_tokens_total"))}},
	},
	{
		title: "Today's budget used", view: figure, width: 6, unit: units.PercentUnit, empty: "No budget",
		about:  "Of AI_DAILY_TOKENS, since midnight UTC. The agent stops a little short of 100%.",
		levels: []level{{0.8, orange}, {0.95, red}},
		queries: []query{{
			"{{game_instance}}",
			ofServer("waygate_chat_budget_used_tokens") + " / (" + ofServer("waygate_chat_budget_limit_tokens") + " > 0)",
		}},
	},
	{
		title: "Questions by outcome", view: bars, width: 8, unit: units.Short, empty: noQuestions,
		about:   "The tool mc_get_ai_chat_status has the last error.",
		queries: []query{{"{{outcome}}", perStep(picked("waygate_chat_questions_total"), "outcome")}},
	},
	{
		title: "Refusals by reason", view: bars, width: 8, unit: units.Short, empty: "No refusals in this period",
		about:   "role is a tool call above the asker's role, and model is the model's own refusal.",
		queries: []query{{"{{reason}}", perStep(picked("waygate_chat_refusals_total"), "reason")}},
	},
	{
		title: "Tokens by kind", view: bars, width: 8, unit: units.Short, empty: noQuestions,
		about:   "As the model API reports them.",
		queries: []query{{"{{kind}}", perStep(picked("waygate_chat_tokens_total"), "kind")}},
	},
	{
		title: "Time to answer", view: dots, width: 12, unit: units.Seconds, empty: noQuestions,
		about:   "From a question to its answer in chat, tools included.",
		queries: typicalAndSlow("waygate_chat_answer_duration_seconds_bucket"),
	},
	{
		title: "Tools used since the agent started", view: ranking, width: 12, unit: units.Short, empty: "No tool calls yet",
		about: "The model's eight most frequent tool calls, and how they ended.",
		queries: []query{{
			"{{tool}}: {{outcome}}",
			"sort_desc(topk(8, sum by (tool, outcome) (" + picked("waygate_chat_tool_calls_total") + ")))",
		}},
	},
}}

// picked selects a metric of the servers that are chosen in the menu.
func picked(metric string) string { return metric + `{game_instance=~"$game_instance"}` }

func ofServer(gauge string) string { return fmt.Sprintf("max by (game_instance) (%s)", picked(gauge)) }

// typicalAndSlow is each server's median and 95th percentile.
func typicalAndSlow(buckets string) []query {
	return []query{
		{"{{game_instance}} median", quantile(0.5, picked(buckets), eachStep, "game_instance")},
		{"{{game_instance}} 95%", quantile(0.95, picked(buckets), eachStep, "game_instance")},
	}
}
