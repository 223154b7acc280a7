# Adds a second Minecraft server, as the instance "creative". Put this in .env:
#
#   COMPOSE_FILE=docker-compose.yml:deploy/compose/creative.yml
#   CREATIVE_MC_DIR=/srv/creative
#   CREATIVE_RCON_HOST=localhost
#
# For another name, or a third server, copy this file and replace "creative" and "CREATIVE".

services:
  mc-rcon-creative:
    extends: {file: docker-compose.yml, service: mc-rcon}
    environment:
      MC_NAME: creative
      MC_DIR: /minecraft
      MC_PROXY_ONLINE_MODE: ${CREATIVE_MC_PROXY_ONLINE_MODE:-} # the first server's proxy says nothing of this one
      RCON_HOST: ${CREATIVE_RCON_HOST:-}
      RCON_PORT: ${CREATIVE_RCON_PORT:-}
      RCON_PASSWORD: ${CREATIVE_RCON_PASSWORD:-}
    volumes: !override
      - mc-rcon-creative-login:/login:ro
      - mc-rcon-creative:/data/mc/creative
      - mc-rcon-creative-cache:/data/cache
      - ${MC_SNAPSHOT_DIR:-mc-snapshots}:/data/snapshots
      - ${CREATIVE_MC_DIR:?set it to the folder of the second server}:/minecraft

  mc-chat-agent-creative:
    extends: {file: docker-compose.yml, service: mc-chat-agent}
    environment:
      MC_NAME: creative
    volumes: !override
      - mc-chat-agent-creative-login:/login:ro
      - chat-notes-creative:/data/mc/creative/notes
      - ${MEMORY_DIR:-chat-memory}:/data/memory

  setup:
    volumes:
      - mc-rcon-creative-login:/logins/mc-rcon.creative
      - mc-chat-agent-creative-login:/logins/mc-chat-agent.creative

  waygate:
    volumes: &stored
      - mc-rcon-creative:/data/mc/creative
      - chat-notes-creative:/data/mc/creative/notes

  restore:
    volumes: *stored

volumes:
  mc-rcon-creative:
  mc-rcon-creative-cache:
  chat-notes-creative:
  mc-rcon-creative-login:
  mc-chat-agent-creative-login:
