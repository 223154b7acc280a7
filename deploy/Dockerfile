# The image `waygate` holds every program. Build it from the top of the checkout:
#
#   docker build -f deploy/Dockerfile --target waygate -t waygate .
#
# It uses nothing that only BuildKit has, since Debian's Docker comes without buildx.

FROM golang:1.26.8-alpine3.24 AS build
ENV CGO_ENABLED=0 GOWORK=off
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
RUN mkdir -p /out/usr/share/zoneinfo /out/etc/ssl/certs \
 && cp /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ \
 && unzip -q /usr/local/go/lib/time/zoneinfo.zip -d /out/usr/share/zoneinfo
# A new volume takes its owner from the folder that it is mounted on.
RUN mkdir -p /owned/data/cache /owned/data/memory /owned/data/snapshots /owned/minecraft
COPY . .
ARG VERSION
ENV LDFLAGS="-s -w -X github.com/waygate/waygate/internal/version.stamped=$VERSION"
RUN go build -trimpath -ldflags "$LDFLAGS" -o /out/bin/ ./services/waygate ./services/*/cmd/* \
 && go build -trimpath -ldflags "$LDFLAGS" -o /out/bin/waygate-container ./cmd/container

FROM scratch AS waygate
COPY --from=build /out/ /
COPY --from=build --chown=1000:1000 /owned/ /
ENV PATH=/bin WAYGATE_DATA=/data WAYGATE_ADDR=0.0.0.0:8770 WAYGATE_HUB_ADDR=0.0.0.0:8772
USER 1000:1000
EXPOSE 8770 8772
CMD ["waygate", "up"]

FROM build AS build-demo
RUN go build -trimpath -ldflags "$LDFLAGS" -o /out/bin/waygate-demo ./cmd/demo

FROM scratch AS demo
COPY --from=build-demo /out/bin/waygate-demo /bin/
USER 1000:1000
CMD ["/bin/waygate-demo"]

# The runner needs a system around it: its sandboxes get their tools from /usr.
# Bun and the engines have the versions of e2e/node/package.json.
FROM node:24.22.3-bookworm-slim AS rsbot
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates chromium ffmpeg fonts-dejavu-core ripgrep \
 && rm -rf /var/lib/apt/lists/*
RUN npm install --global --cache /tmp/npm bun@1.5.0 opencode-ai@1.19.5 @anthropic-ai/claude-code@2.1.358 \
 && rm -rf /tmp/npm
COPY --from=build /out/bin/rsbot-runner /out/bin/waygate-container /usr/local/bin/
ENV HOME=/tmp WAYGATE_DATA=/data RSBOT_ADDR=0.0.0.0:8771
USER 1000:1000
EXPOSE 8771
ENTRYPOINT ["waygate-container", "rsbot-runner"]
