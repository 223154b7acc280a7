# Follows RuneLite's folder on the machine that runs Docker. Put this in .env:
#
#   COMPOSE_FILE=docker-compose.yml:deploy/compose/runelite.yml
#   RUNELITE_DIR=/home/you/.runelite
#
# The link runs as the folder's owner, and cannot write there.

services:
  osrs-link:
    extends: {file: docker-compose.yml, service: osrs-state}
    entrypoint: [waygate-container, osrs-link]
    user: "0:0" # only to become the folder's owner
    cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETUID]
    environment:
      RUNELITE_DIR: /runelite
      RUNELITE_BRIDGE_HOST: "off" # the MCP Server plugin listens on the host's loopback only
    volumes: !override
      - osrs-link-login:/login:ro
      - osrs-link:/data/osrs-link
      - type: bind
        source: ${RUNELITE_DIR:?set it to the .runelite folder}
        target: /runelite
        read_only: true
        bind: {create_host_path: false}

  setup:
    volumes:
      - osrs-link-login:/logins/osrs-link

volumes:
  osrs-link:
  osrs-link-login:
