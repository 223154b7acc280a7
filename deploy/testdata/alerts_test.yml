# For `promtool test rules`. A series has one sample a minute: 0x30 is 31 zeros, and 0+2x30 rises by 2.
rule_files:
  - ../prometheus/alerts.yml

tests:
  - name: a working Waygate with games that are not set up is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="waygate", instance="mc-rcon:9090"}', values: 1x60}
      - {series: 'up{job="something else"}', values: 0x60}
      - {series: 'waygate_spoke_up{game="mc", game_instance="default", service="mc-rcon"}', values: 1x60}
      - {series: 'waygate_spoke_state{game="mc", game_instance="default", service="mc-rcon", state="needs_setup"}', values: 1x60}
      - {series: 'waygate_front_calls_total{game="mc", tool="run_command", outcome="not_configured"}', values: 0+9x60}
      - {series: 'waygate_front_calls_total{game="mc", tool="run_command", outcome="failed"}', values: 0x60}
      - {series: 'waygate_chat_budget_used_tokens{game_instance="default"}', values: 0x60}
      - {series: 'waygate_chat_budget_limit_tokens{game_instance="default"}', values: 1000x60}
      - {series: 'waygate_hub_connections{instance="hub:9090"}', values: 5x60}
      - {series: 'waygate_hub_storage_limit_bytes{instance="hub:9090"}', values: 1073741824x60}
      - {series: 'waygate_hub_disk_free_bytes{instance="hub:9090"}', values: 1073741824x60}
    promql_expr_test: &never
      - {expr: 'count_over_time(ALERTS[1h])', eval_time: 1h, exp_samples: []}

  - name: a Minecraft server that has paused itself raises nothing
    interval: 1m
    input_series:
      - {series: 'waygate_spoke_up{game="mc", game_instance="default", service="mc-rcon"}', values: 1x60}
      - {series: 'waygate_spoke_state{game="mc", game_instance="default", service="mc-rcon", state="paused"}', values: 1x60}
      - {series: 'waygate_mc_usable{game_instance="default", part="rcon"}', values: 1x60}
      - {series: 'waygate_mc_paused{game_instance="default"}', values: 1x60}
    promql_expr_test: *never

  - name: a player who closes the game and switches the PC off raises nothing
    interval: 1m
    input_series:
      - {series: 'waygate_spoke_up{game="osrs", game_instance="default", service="osrs-state"}', values: 1x60}
      - {series: 'waygate_spoke_state{game="osrs", game_instance="default", service="osrs-state", state="ready"}', values: 1x60}
      - {series: 'waygate_osrs_online{account="a1"}', values: 1x5 0x55}
      - {series: waygate_osrs_links, values: 1x10 0x50}
      - {series: waygate_osrs_link_last_report_timestamp_seconds, values: 0+60x10 stale}
      - {series: 'waygate_front_calls_total{game="osrs", tool="bank_snapshot", outcome="unavailable"}', values: 0+9x60}
    promql_expr_test: *never

  - name: a process that stays down
    interval: 1m
    input_series:
      - {series: 'up{job="waygate", instance="hub:9090"}', values: 1 0x10}
      - {series: 'up{job="waygate", instance="mcp-front:9090"}', values: 1 1 1 0 0 1x6}
    alert_rule_test:
      - {alertname: WaygateProcessDown, eval_time: 5m, exp_alerts: []}
      - alertname: WaygateProcessDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: waygate, instance: "hub:9090"}
            exp_annotations:
              summary: Prometheus cannot reach hub:9090
              description: Check that it runs, and read its log.

  - name: a spoke is down when no front hears it
    interval: 1m
    input_series:
      - {series: 'waygate_spoke_up{instance="a", game="mc", game_instance="creative", service="mc-rcon"}', values: 1 0x7 1x3}
      - {series: 'waygate_spoke_up{instance="a", game="mc", game_instance="default", service="mc-rcon"}', values: 0x12}
      - {series: 'waygate_spoke_up{instance="b", game="mc", game_instance="default", service="mc-rcon"}', values: 1x12}
    alert_rule_test:
      - {alertname: WaygateSpokeDown, eval_time: 5m, exp_alerts: []}
      - alertname: WaygateSpokeDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, game: mc, game_instance: creative, service: mc-rcon}
            exp_annotations:
              summary: mc-rcon (creative) is offline
              description: Start it, or if it is retired run `waygate forget mc creative`.
      - {alertname: WaygateSpokeDown, eval_time: 9m, exp_alerts: []}

  - name: a stopped server raises one alert, whether or not its mc-rcon is scraped
    interval: 1m
    input_series:
      - {series: 'waygate_mc_usable{game_instance="near", part="rcon"}', values: 0x20}
      - {series: 'waygate_spoke_state{game="mc", game_instance="near", service="mc-rcon", state="degraded"}', values: 1x20}
      - {series: 'waygate_spoke_state{game="mc", game_instance="far", service="mc-rcon", state="degraded"}', values: 1x20}
      - {series: 'waygate_mc_usable{game_instance="restarted", part="rcon"}', values: 1 1 1 0 0 0 1x14}
      - {series: 'waygate_mc_usable{game_instance="restarted", part="log"}', values: 0x10 1x9}
    alert_rule_test:
      - {alertname: WaygateGameUnreachable, eval_time: 4m, exp_alerts: []}
      - alertname: WaygateGameUnreachable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, game_instance: near}
            exp_annotations:
              summary: The Minecraft server near does not answer RCON
              description: Start the server. If it runs, `waygate doctor` names the fix.
      - {alertname: WaygateSpokeDegraded, eval_time: 14m, exp_alerts: []}
      - alertname: WaygateSpokeDegraded
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, game: mc, game_instance: far, service: mc-rcon}
            exp_annotations:
              summary: mc-rcon (far) cannot do all of its work
              description: The status page and `waygate doctor` say why.

  - name: failures count when they are both many and a large share
    interval: 1m
    input_series:
      - {series: 'waygate_front_calls_total{game="mc", tool="run_command", outcome="ok"}', values: 0+6x40}
      - {series: 'waygate_front_calls_total{game="mc", tool="run_command", outcome="outcome_unknown"}', values: 0+1x40}
      - {series: 'waygate_front_calls_total{game="mc", tool="run_script", outcome="failed"}', values: 0+1x40}
      - {series: 'waygate_front_calls_total{game="busy", tool="a", outcome="ok"}', values: 0+100x40}
      - {series: 'waygate_front_calls_total{game="busy", tool="a", outcome="failed"}', values: 0+5x40}
      - {series: 'waygate_front_calls_total{game="quiet", tool="a", outcome="failed"}', values: 0x20 3x20}
      - {series: 'waygate_front_calls_total{game="misused", tool="a", outcome="invalid_arguments"}', values: 0+9x40}
      - {series: 'waygate_front_calls_total{game="misused", tool="a", outcome="forbidden"}', values: 0+9x40}
    alert_rule_test:
      - {alertname: WaygateErrorRate, eval_time: 6m, exp_alerts: []}
      - alertname: WaygateErrorRate
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, game: mc}
            exp_annotations:
              summary: 25% of calls to mc fail
              description: The Overview dashboard shows the tools and codes, and the service's log the causes.

  - name: the token budget runs low, is spent, and starts again
    interval: 1m
    input_series:
      - {series: 'waygate_chat_budget_used_tokens{game_instance="default"}', values: 790 850 970 970 0x70}
      - {series: 'waygate_chat_budget_limit_tokens{game_instance="default"}', values: 1000x70}
      - {series: 'waygate_chat_refusals_total{game_instance="default", reason="budget"}', values: 0 0 0 1x70}
      - {series: 'waygate_chat_budget_used_tokens{game_instance="unlimited"}', values: 5000x70}
      - {series: 'waygate_chat_budget_limit_tokens{game_instance="unlimited"}', values: 0x70}
      - {series: 'waygate_chat_refusals_total{game_instance="unlimited", reason="rate_limit"}', values: 0+1x70}
    alert_rule_test:
      - {alertname: WaygateTokenBudgetLow, eval_time: 0m, exp_alerts: []}
      - alertname: WaygateTokenBudgetLow
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, game_instance: default}
            exp_annotations:
              summary: The chat agent of default has used 85% of today's tokens
              description: Raise AI_DAILY_TOKENS, or it may have to wait for midnight UTC.
      - {alertname: WaygateTokenBudgetLow, eval_time: 4m, exp_alerts: []}
      - {alertname: WaygateTokenBudgetSpent, eval_time: 2m, exp_alerts: []}
      - alertname: WaygateTokenBudgetSpent
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, game_instance: default}
            exp_annotations:
              summary: The chat agent of default has turned players away for lack of tokens
              description: It answers again at midnight UTC, or once AI_DAILY_TOKENS is raised.
      - {alertname: WaygateTokenBudgetSpent, eval_time: 65m, exp_alerts: []}

  - name: only a store that would refuse data may not fill
    interval: 1m
    input_series:
      - {series: 'waygate_hub_store_used_bytes{store="KV_osrs", when_full="refuses"}', values: 90x20}
      - {series: 'waygate_hub_store_limit_bytes{store="KV_osrs", when_full="refuses"}', values: 100x20}
      - {series: 'waygate_hub_store_used_bytes{store="KV_tokens", when_full="refuses"}', values: 79x20}
      - {series: 'waygate_hub_store_limit_bytes{store="KV_tokens", when_full="refuses"}', values: 100x20}
      - {series: 'waygate_hub_store_used_bytes{store="WG_EVENTS", when_full="drops_oldest"}', values: 100x20}
      - {series: 'waygate_hub_store_limit_bytes{store="WG_EVENTS", when_full="drops_oldest"}', values: 100x20}
    alert_rule_test:
      - {alertname: WaygateStoreFilling, eval_time: 14m, exp_alerts: []}
      - alertname: WaygateStoreFilling
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, store: KV_osrs}
            exp_annotations:
              summary: The store KV_osrs is 90% full
              description: It refuses new data at 100%. Raise WAYGATE_STORAGE_GB, and restart the hub.

  - name: the disk fills, and the hub then gives up its storage
    interval: 1m
    input_series:
      - {series: 'waygate_hub_disk_free_bytes{instance="hub:9090"}', values: 104857600x30}
      - {series: 'waygate_hub_connections{instance="hub:9090"}', values: 5x30}
      - {series: 'waygate_hub_storage_limit_bytes{instance="hub:9090"}', values: 1073741824x19 stale}
    alert_rule_test:
      - {alertname: WaygateDiskFilling, eval_time: 14m, exp_alerts: []}
      - alertname: WaygateDiskFilling
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: "hub:9090"}
            exp_annotations:
              summary: The hub's disk has 100MiB free
              description: Make room. On a full disk the hub stores nothing more, and calls that write are refused.
      - {alertname: WaygateStorageStopped, eval_time: 24m, exp_alerts: []}
      - alertname: WaygateStorageStopped
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, instance: "hub:9090"}
            exp_annotations:
              summary: The hub runs without its storage
              description: Its log says why; a full disk is the usual cause. Fix that, and the hub opens its storage again by itself.

  - name: a runner's world goes down, which is one alert
    interval: 1m
    input_series:
      - {series: 'waygate_rsbot_up{part="world"}', values: 1x9 0x30}
      - {series: 'waygate_rsbot_up{part="database"}', values: 1x40}
      - {series: 'waygate_spoke_state{game="rsbot", game_instance="default", service="rsbot-runner", state="degraded"}', values: _x10 1x30}
    alert_rule_test:
      - {alertname: WaygateAvatarsHeldUp, eval_time: 14m, exp_alerts: []}
      - alertname: WaygateAvatarsHeldUp
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, part: world}
            exp_annotations:
              summary: Avatars cannot play, because a runner cannot use its world
              description: The status page says why, and `rsbot-runner doctor` names the fix.
      - {alertname: WaygateSpokeDegraded, eval_time: 35m, exp_alerts: []}

  - name: one server has a spike and then lags for long, and another is slowed on purpose
    interval: 1m
    input_series:
      - {series: 'waygate_mc_tps{game_instance="survival"}', values: 20 9x2 20x5 12x10}
      - {series: 'waygate_mc_tps_target{game_instance="survival"}', values: 20x20}
      - {series: 'waygate_mc_tps{game_instance="creative"}', values: 5x20}
      - {series: 'waygate_mc_tps_target{game_instance="creative"}', values: 5x20}
    alert_rule_test:
      - {alertname: WaygateGameLagging, eval_time: 3m, exp_alerts: []}
      - {alertname: WaygateGameLagging, eval_time: 14m, exp_alerts: []}
      - alertname: WaygateGameLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, game_instance: survival}
            exp_annotations:
              summary: The Minecraft server survival runs at 12 ticks per second
              description: The tool mc_server_health lists the chunks with the most entities, hoppers and spawners.

  - name: the rsbot profile is off
    interval: 1m
    input_series:
      - {series: 'up{job="waygate-rsbot", instance="rsbot-runner:9090"}', values: 0x30}
    alert_rule_test:
      - {alertname: WaygateProcessDown, eval_time: 20m, exp_alerts: []}

  - name: turns fail for an owner's rate limit, and later for the engine
    interval: 1m
    input_series:
      - {series: 'waygate_rsbot_turns_total{outcome="played"}', values: 0x60}
      - {series: 'waygate_rsbot_turns_total{outcome="rate_limited"}', values: 0+1x10 10x49}
      - {series: 'waygate_rsbot_turns_total{outcome="crashed"}', values: 0x19 0+2x15 30x24}
    alert_rule_test:
      - {alertname: WaygateAvatarTurnsFailing, eval_time: 19m, exp_alerts: []}
      - alertname: WaygateAvatarTurnsFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 75% of avatars' turns fail
              description: The Avatars dashboard shows how they end, and each avatar's feed why.
