# docker compose up -d                        starts Waygate
# docker compose run --rm secrets             shows the admin token and the Grafana password
# docker compose run --rm waygate COMMAND     runs the CLI
# docker compose up demo                      runs the demo instead
#
# Settings go in .env: see .env.example and docs/guides/deploy.md. A name without a
# value below is passed on from there, so each container gets only its own.

name: waygate

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  target: waygate
  args:
    VERSION: ${WAYGATE_VERSION:-}

x-image: &image
  <<: *confined
  image: waygate:local
  pull_policy: never # hub builds it

x-health: &health
  test: [CMD, waygate-container, health, "http://127.0.0.1:9090/readyz"]
  interval: 15s
  timeout: 10s
  start_period: 2m

x-settings: &settings
  WAYGATE_METRICS_ADDR: ":9090"
  WAYGATE_GAMES:
  WAYGATE_LOG_LEVEL:
  WAYGATE_LOG_FORMAT:
  TZ:

x-service: &service
  <<: *image
  restart: unless-stopped
  stop_grace_period: 20s # running calls get to finish
  healthcheck: *health
  working_dir: /login # its .env has this service's NATS_URL
  depends_on:
    setup: {condition: service_completed_successfully}

# These never run as root. Their entry point is root only to become the owner of
# the folder that they are given, or user 1000 if root owns it.
x-as-owner: &as-owner
  user: "0:0"
  cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETUID]

# These run for a moment, on volumes that have various owners. The hub's own
# credential is for its loopback address.
x-operator: &operator
  <<: *image
  user: "0:0"
  cap_add: [DAC_OVERRIDE]
  network_mode: service:hub
  depends_on:
    hub: {condition: service_healthy}

services:
  hub:
    <<: *image
    build: *build
    entrypoint: [waygate-container, hub]
    restart: unless-stopped
    stop_grace_period: 1m
    healthcheck: *health
    environment:
      <<: *settings
      WAYGATE_BIND: ${WAYGATE_BIND:-127.0.0.1}
      WAYGATE_HUB_PORT: ${WAYGATE_HUB_PORT:-8772}
      WAYGATE_HUB_PUBLIC_ADDR:
      WAYGATE_STORAGE_GB:
    extra_hosts: ["host.docker.internal:host-gateway"]
    networks:
      default:
        aliases: [waygate-hub]
      rsbot-database: # for `waygate backup`, which runs in this container's network
    ports: ["${WAYGATE_BIND:-127.0.0.1}:${WAYGATE_HUB_PORT:-8772}:8772"]
    volumes: ["hub:/data"]

  # Makes the secrets that are missing, and exits.
  setup:
    <<: *operator
    entrypoint: [waygate-container, setup]
    depends_on:
      hub: {condition: service_started}
    volumes:
      - hub:/data:ro
      - grafana-password:/secrets/grafana
      - mcp-front-login:/logins/mcp-front
      - osrs-state-login:/logins/osrs-state
      - mc-rcon-login:/logins/mc-rcon.${MC_NAME:-default}
      - mc-chat-agent-login:/logins/mc-chat-agent.${MC_NAME:-default}

  mcp-front:
    <<: *service
    entrypoint: [mcp-front]
    hostname: mcp-front # the CLI finds it by this name
    healthcheck:
      <<: *health
      test: [CMD, waygate-container, health, "http://127.0.0.1:8770/readyz"]
    environment:
      <<: *settings
      WAYGATE_HOSTS:
      WAYGATE_NOTIFY:
      WAYGATE_NOTIFY_KINDS:
      WAYGATE_NOTIFY_QUIET:
      WAYGATE_PUBLIC_URL:
    ports: ["${WAYGATE_BIND:-127.0.0.1}:${WAYGATE_PORT:-8770}:8770"]
    volumes: ["mcp-front-login:/login:ro"]

  osrs-state:
    <<: *service
    entrypoint: [osrs-state]
    environment:
      <<: *settings
      OSRS_HISCORES_URL:
      OSRS_PRICES_URL:
      OSRS_QUESTS_URL:
      OSRS_WOM_URL:
      OSRS_COMBAT_URL:
      OSRS_WIKI_URL:
    volumes:
      - osrs-state-login:/login:ro
      - osrs-cache:/data/cache

  mc-rcon:
    <<: [*as-owner, *service]
    entrypoint: [waygate-container, mc-rcon]
    environment:
      <<: *settings
      EULA:
      MC_DIR:
      MC_NAME:
      MC_CHAT_PATTERN:
      MC_CHAT_SEARCH:
      MC_PROXY_ONLINE_MODE:
      MC_SAMPLE_POSITIONS:
      MC_SNAPSHOT_EVERY:
      MC_SNAPSHOT_MAX_GB:
      MC_READ_COMMANDS:
      MC_WRITE_COMMANDS:
      MC_ADMIN_COMMANDS:
      RCON_HOST:
      RCON_PORT:
      RCON_PASSWORD:
    extra_hosts: ["host.docker.internal:host-gateway"]
    networks: [default, minecraft]
    volumes:
      - mc-rcon-login:/login:ro
      - mc-rcon:/data/mc/${MC_NAME:-default}
      - mc-rcon-cache:/data/cache
      - ${MC_SNAPSHOT_DIR:-mc-snapshots}:/data/snapshots
      - ${MC_DIR:-minecraft-data}:/minecraft

  mc-chat-agent:
    <<: [*as-owner, *service]
    entrypoint: [waygate-container, mc-chat-agent]
    environment:
      <<: *settings
      MC_NAME:
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      AI_API:
      AI_CHAT_ENABLED:
      AI_CONTEXT_TOKENS:
      AI_DAILY_TOKENS:
      AI_EXTRA_TOOLS:
      AI_MAX_CONTEXT:
      AI_MAX_TOKENS:
      AI_MEMORY_ENABLED:
      AI_MODEL:
      AI_OP_ROLE:
      AI_PLAYER_ROLE:
      AI_PLAYER_SHARE:
      AI_PREFIX:
      AI_QUESTIONS_PER_MINUTE:
      AI_REPLY_TO:
      AI_SYSTEM_PROMPT:
      AI_SYSTEM_PROMPT_EXTRA:
      AI_TIMEOUT:
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes:
      - mc-chat-agent-login:/login:ro
      - chat-notes:/data/mc/${MC_NAME:-default}/notes
      - ${MEMORY_DIR:-chat-memory}:/data/memory

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.13.2
    user: "65534:65534"
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=1y
      - --storage.tsdb.retention.size=2GB
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro,z
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:13.3.1
    user: "472:0"
    restart: unless-stopped
    depends_on:
      setup: {condition: service_completed_successfully}
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      # On a read-only file system, updating the bundled Prometheus plugin unloads it.
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:3000/api/health"]
    ports: ["${WAYGATE_BIND:-127.0.0.1}:${GRAFANA_PORT:-3000}:3000"]
    tmpfs: [/tmp]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro,z
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro,z
      - grafana-password:/secrets:ro
      - grafana:/var/lib/grafana

  # It makes a new RCON password at each start, and mc-rcon reads that from the volume.
  minecraft:
    <<: *confined
    profiles: [minecraft]
    image: itzg/minecraft-server:2026.8.1-java25
    user: "1000:1000"
    entrypoint: [sh, /minecraft-start.sh, /image/scripts/start] # the script keeps the world's version
    restart: unless-stopped
    stop_grace_period: 2m # it saves the world
    environment:
      EULA:
      TZ:
      VERSION: ${MC_VERSION:-}
      ENABLE_WHITELIST: ${MC_ENABLE_WHITELIST:-true}
      WHITELIST: ${MC_WHITELIST:-}
      OPS: ${MC_OPS:-}
      MEMORY: ${MC_MEMORY:-2G}
      BROADCAST_RCON_TO_OPS: "false"
    networks: [minecraft]
    ports: ["${WAYGATE_BIND:-127.0.0.1}:${MC_PORT:-25565}:25565"]
    tmpfs: ["/tmp:exec"] # Java unpacks native libraries here
    volumes:
      - minecraft-data:/data:nocopy # Waygate's image gives a new one to user 1000
      - ./deploy/compose/minecraft-start.sh:/minecraft-start.sh:ro,z

  # With any arguments, such as `avatars invite sam`, this is the runner's command line.
  rsbot-runner:
    <<: *service
    profiles: [rsbot]
    image: waygate-rsbot:local
    build:
      <<: *build
      target: rsbot
    user: &rsbot-user ${RSBOT_USER:-1000:1000} # never root, because of the options below
    init: true
    stop_grace_period: 3m # avatars log out, and then the world saves them
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined # Docker's filter forbids the user namespaces that sandboxes are made of
      - systempaths=unconfined # a sandbox cannot mount its /proc while Docker masks parts of this one
    depends_on:
      rsbot-setup: {condition: service_completed_successfully}
      rsbot-database: {condition: service_healthy}
    environment:
      <<: *settings
      WAYGATE_BIND: ${WAYGATE_BIND:-127.0.0.1}
      WAYGATE_PORT: ${WAYGATE_PORT:-8770}
      WAYGATE_HUB_PUBLIC_ADDR:
      WAYGATE_PUBLIC_URL:
      RSBOT_PORT: ${RSBOT_PORT:-8771}
      RSSDK_DIR:
      DATABASE_URL:
      DISCORD_ALLOWED_GUILDS:
      DISCORD_ALLOWED_USERS:
      DISCORD_CLIENT_ID:
      DISCORD_CLIENT_SECRET:
      DISCORD_OPERATORS:
      DISCORD_URL:
      RSBOT_ANTHROPIC_URL:
      RSBOT_AVATARS_PER_OWNER:
      RSBOT_DISK_MB:
      RSBOT_EGRESS:
      RSBOT_GATEWAY_URL:
      RSBOT_LEASE:
      RSBOT_MAX_AVATARS:
      RSBOT_MAX_STREAMS:
      RSBOT_MCP_URL:
      RSBOT_MEMORY_MB:
      RSBOT_PRICES:
      RSBOT_PRIVATE_PROVIDERS:
      RSBOT_PROCESSES:
      RSBOT_PUBLIC_URL:
      RSBOT_SESSION_TURNS:
      RSBOT_TRUSTED_PROXIES:
      RSBOT_TURN_PAUSE:
      RSBOT_TURN_TIMEOUT:
      RSBOT_WORLD_URL:
    extra_hosts: ["host.docker.internal:host-gateway"]
    networks: [default, rsbot-database]
    ports: ["${WAYGATE_BIND:-127.0.0.1}:${RSBOT_PORT:-8771}:8771"]
    tmpfs: [/tmp]
    volumes:
      - rsbot-runner-login:/login:ro
      - rsbot-database-password:/secrets/database:ro
      - rsbot:/data/rsbot
      - type: bind
        source: ${RSSDK_DIR:-/dev/null}
        target: /rs-sdk
        bind: {create_host_path: false}

  rsbot-database:
    <<: *confined
    profiles: [rsbot]
    image: postgres:18.6-alpine3.24
    user: "70:70"
    restart: unless-stopped
    stop_grace_period: 1m
    depends_on:
      rsbot-setup: {condition: service_completed_successfully}
    environment:
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    healthcheck:
      <<: *health
      # Over TCP, since the server that only makes the database has a socket too.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 5s
    networks: [rsbot-database]
    tmpfs: [/tmp, "/var/run/postgresql:uid=70,gid=70"]
    volumes:
      - rsbot-database-password:/secrets/database:ro
      - rsbot-database:/var/lib/postgresql

  # Makes the profile's secrets, gives the runner its volume, and exits.
  rsbot-setup:
    <<: *operator
    profiles: [rsbot]
    entrypoint: [waygate-container, rsbot-setup]
    cap_add: [CHOWN, DAC_OVERRIDE]
    depends_on:
      hub: {condition: service_started}
    environment:
      RSBOT_USER: *rsbot-user
    volumes:
      - hub:/data:ro
      - rsbot-runner-login:/logins/rsbot-runner
      - rsbot-database-password:/secrets/database
      - rsbot:/rsbot

  # The rest run only when they are named.

  waygate:
    <<: *operator
    profiles: [commands]
    entrypoint: [waygate-container, waygate]
    logging: {driver: none} # it prints secrets
    environment:
      WAYGATE_COMPOSE: "1"
      DATABASE_URL:
      MC_NAME:
    tmpfs: [/tmp]
    volumes: &stored # the data folder of `waygate up`, and the way into the avatars' database
      - hub:/data
      - mc-rcon:/data/mc/${MC_NAME:-default}
      - ${MC_SNAPSHOT_DIR:-mc-snapshots}:/data/snapshots
      - chat-notes:/data/mc/${MC_NAME:-default}/notes
      - ${MEMORY_DIR:-chat-memory}:/data/memory
      - rsbot:/data/rsbot
      - rsbot-database-password:/secrets/database:ro

  secrets:
    <<: *operator
    profiles: [commands]
    entrypoint: [waygate-container, secrets]
    logging: {driver: none}
    environment:
      WAYGATE_BIND: ${WAYGATE_BIND:-127.0.0.1}
      WAYGATE_PORT: ${WAYGATE_PORT:-8770}
      GRAFANA_PORT: ${GRAFANA_PORT:-3000}
    volumes:
      - hub:/data:ro
      - admin-token:/secrets/admin
      - grafana-password:/secrets/grafana:ro

  # This is apart from the CLI, which would start the hub.
  restore:
    <<: *image
    profiles: [commands]
    build: *build
    entrypoint: [waygate-container, restore]
    user: "0:0"
    cap_add: [CHOWN, DAC_OVERRIDE]
    network_mode: none
    volumes: *stored

  demo:
    <<: *confined
    profiles: [demo]
    build:
      <<: *build
      target: demo
    environment:
      WAYGATE_ADDR: 0.0.0.0:8773
    networks: [demo]
    ports: ["127.0.0.1:8773:8773"]
    tmpfs: [/tmp]

networks:
  minecraft: # a server's plugins reach only mc-rcon
  rsbot-database: {internal: true}
  demo:

volumes:
  hub:
  mc-rcon:
  mc-rcon-cache:
  mc-snapshots:
  chat-memory:
  chat-notes:
  osrs-cache:
  prometheus:
  grafana:
  minecraft-data:
  rsbot:
  rsbot-database:
  # Secrets
  admin-token:
  grafana-password:
  mcp-front-login:
  osrs-state-login:
  mc-rcon-login:
  mc-chat-agent-login:
  rsbot-runner-login:
  rsbot-database-password:
