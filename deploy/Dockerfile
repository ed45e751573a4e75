# An image of gameserver, or of a game's own program: see docs/deploying.md.
# The context is the Go module's folder.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
ARG TARGETARCH
# The server's main package.
ARG PACKAGE=./cmd/gameserver
# The main packages of plugins that run as children. Each becomes /game/bin/NAME.
ARG PLUGINS=""
# Files and folders that the config names, such as "web levels". They keep their paths under /game.
ARG FILES=""
ENV CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    mkdir -p /out/root/game /out/root/etc/ssl/certs /out/empty && \
    go build -trimpath -ldflags="-s -w" -o /out/root/bin/gameserver $PACKAGE && \
    if [ -n "$PLUGINS" ]; then go build -trimpath -ldflags="-s -w" -o /out/root/game/bin/ $PLUGINS; fi && \
    if [ -n "$FILES" ]; then cp -RL --parents $FILES /out/root/game; fi && \
    cp /etc/ssl/certs/ca-certificates.crt /out/root/etc/ssl/certs/ && \
    chmod -R a+rX /out/root && \
    mkdir -m 1777 /out/root/tmp

FROM scratch
COPY --from=build /out/root /
COPY --from=build --chown=65532:65532 /out/empty /game/data
COPY --from=build --chown=65532:65532 /out/empty /game/recordings
COPY --from=build --chown=65532:65532 /out/empty /game/voice-recordings
USER 65532:65532
WORKDIR /game
EXPOSE 7400 7401
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m CMD ["/bin/gameserver", "ready"]
ENTRYPOINT ["/bin/gameserver"]
CMD ["serve", "--config", "/game/gameserver.yaml", "--listen", ":7400", "--admin-listen", ":7401"]
