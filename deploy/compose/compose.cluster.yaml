# Two nodes on PostgreSQL, in place of compose.yaml's one. Either port reaches every world.
name: gameserver-cluster

services:
  one: &node
    extends: {file: compose.yaml, service: gameserver}
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      STORE_URL: &store postgres://gameserver:${POSTGRES_PASSWORD:?put a long random text of letters and digits in .env}@postgres/gameserver
      ADVERTISE: one:7400
    volumes: !override
      - ./gameserver.cluster.yaml:/game/gameserver.yaml:ro
      - recordings-one:/game/recordings
      - voice-recordings-one:/game/voice-recordings

  two:
    <<: *node
    environment:
      STORE_URL: *store
      ADVERTISE: two:7400
    ports: !override
      - 7410:7400
      - 127.0.0.1:7411:7401
    volumes: !override
      - ./gameserver.cluster.yaml:/game/gameserver.yaml:ro
      - recordings-two:/game/recordings
      - voice-recordings-two:/game/voice-recordings

  postgres:
    image: docker.io/library/postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: gameserver
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, as a new database answers on its socket before it is set up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gameserver]
      interval: 2s
      start_period: 1m

  prometheus:
    extends: {file: compose.yaml, service: prometheus}
  grafana:
    extends: {file: compose.yaml, service: grafana}

secrets:
  metrics_token: {environment: METRICS_TOKEN}

volumes:
  postgres:
  recordings-one:
  recordings-two:
  voice-recordings-one:
  voice-recordings-two:
  prometheus:
