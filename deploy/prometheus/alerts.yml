# docs/guides/monitoring.md explains each rule, and deploy/testdata/alerts_test.yml tests it.
groups:
  - name: waygate
    rules:
      - alert: WaygateProcessDown
        expr: up{job="waygate"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot reach {{ $labels.instance }}
          description: Check that it runs, and read its log.

      # The front hears every spoke, also those on machines that Prometheus cannot reach.
      # An OSRS link is no spoke, so a gaming PC may be switched off.
      - alert: WaygateSpokeDown
        expr: max by (game, game_instance, service) (waygate_spoke_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.service }} ({{ $labels.game_instance }}) is offline"
          description: Start it, or if it is retired run `waygate forget {{ $labels.game }} {{ $labels.game_instance }}`.

      # The gauge is absent where RCON is not set up.
      - alert: WaygateGameUnreachable
        expr: max by (game_instance) (waygate_mc_usable{part="rcon"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The Minecraft server {{ $labels.game_instance }} does not answer RCON
          description: Start the server. If it runs, `waygate doctor` names the fix.

      # The gauges are absent while the server is stopped or paused.
      - alert: WaygateGameLagging
        expr: max by (game_instance) (waygate_mc_tps) < 0.75 * max by (game_instance) (waygate_mc_tps_target)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The Minecraft server {{ $labels.game_instance }} runs at {{ $value }} ticks per second
          description: The tool mc_server_health lists the chunks with the most entities, hoppers and spawners.

      - alert: WaygateSpokeDegraded
        expr: |
          max by (game, game_instance, service) (waygate_spoke_state{state="degraded"})
            unless on (game_instance, service)
          label_replace(waygate_mc_usable{part="rcon"} == 0, "service", "mc-rcon", "", "")
            unless on (service)
          label_replace(min(waygate_rsbot_up) == 0, "service", "rsbot-runner", "", "")
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.service }} ({{ $labels.game_instance }}) cannot do all of its work"
          description: The status page and `waygate doctor` say why.

      # Only Waygate's and the game's failures count: not a client's mistake, a game that is
      # not set up, or one that is switched off. The floor of five is for a quiet Waygate.
      - alert: WaygateErrorRate
        expr: |
          (
            sum by (game) (increase(waygate_front_calls_total{outcome=~"failed|internal|outcome_unknown|deadline_exceeded|busy"}[15m])) >= 5
          ) / sum by (game) (increase(waygate_front_calls_total[15m])) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.game }} fail"
          description: The Overview dashboard shows the tools and codes, and the service's log the causes.

      - alert: WaygateTokenBudgetLow
        expr: max by (game_instance) (waygate_chat_budget_used_tokens / (waygate_chat_budget_limit_tokens > 0)) >= 0.8
        labels:
          severity: warning
        annotations:
          summary: The chat agent of {{ $labels.game_instance }} has used {{ $value | humanizePercentage }} of today's tokens
          description: Raise AI_DAILY_TOKENS, or it may have to wait for midnight UTC.

      # The agent sends no request that might overspend, so its use never reaches 100%.
      - alert: WaygateTokenBudgetSpent
        expr: sum by (game_instance) (increase(waygate_chat_refusals_total{reason="budget"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: The chat agent of {{ $labels.game_instance }} has turned players away for lack of tokens
          description: It answers again at midnight UTC, or once AI_DAILY_TOKENS is raised.

      # The gauge is absent where RSSDK_DIR is not set.
      - alert: WaygateAvatarsHeldUp
        expr: min by (part) (waygate_rsbot_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Avatars cannot play, because a runner cannot use its {{ $labels.part }}
          description: The status page says why, and `rsbot-runner doctor` names the fix.

      # An owner's key, credit and limits are the owner's to mend. A failing avatar slows to two turns an hour.
      - alert: WaygateAvatarTurnsFailing
        expr: |
          (
            sum(increase(waygate_rsbot_turns_total{outcome=~"crashed|hung|over_limit|runner_fault"}[3h])) >= 5
          ) / sum(increase(waygate_rsbot_turns_total[3h])) > 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of avatars' turns fail"
          description: The Avatars dashboard shows how they end, and each avatar's feed why.

      # A store that drops its oldest data is meant to be full.
      - alert: WaygateStoreFilling
        expr: max by (store) (waygate_hub_store_used_bytes{when_full="refuses"} / waygate_hub_store_limit_bytes) > 0.8
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The store {{ $labels.store }} is {{ $value | humanizePercentage }} full
          description: It refuses new data at 100%. Raise WAYGATE_STORAGE_GB, and restart the hub.

      - alert: WaygateDiskFilling
        expr: waygate_hub_disk_free_bytes < 512 * 1024 * 1024
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The hub's disk has {{ $value | humanize1024 }}B free
          description: Make room. On a full disk the hub stores nothing more, and calls that write are refused.

      - alert: WaygateStorageStopped
        expr: waygate_hub_connections unless waygate_hub_storage_limit_bytes
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The hub runs without its storage
          description: Its log says why; a full disk is the usual cause. Fix that, and the hub opens its storage again by itself.
