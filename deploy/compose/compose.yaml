# One node on a volume. The profile "monitoring" adds Prometheus and Grafana. See docs/deploying.md.
name: gameserver

services:
  gameserver:
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    environment:
      JWT_SECRET: ${JWT_SECRET:?put a long random text in .env}
      ADMIN_TOKEN: ${ADMIN_TOKEN:?put a long random text in .env}
      METRICS_TOKEN: ${METRICS_TOKEN:?put a long random text in .env}
    ports:
      - 7400:7400
      - 127.0.0.1:7401:7401
    networks:
      default: {aliases: [nodes]} # Prometheus finds every node by this name
    volumes:
      - ./gameserver.yaml:/game/gameserver.yaml:ro
      - data:/game/data
      - recordings:/game/recordings
      - voice-recordings:/game/voice-recordings
    tmpfs: ["/tmp:exec,mode=1777"] # a reload runs a child's kept copy from here
    stop_grace_period: 40s # longer than the config's shutdown_timeout
    ulimits: {nofile: 65536}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: {driver: local} # which rotates

  prometheus:
    profiles: [monitoring]
    image: docker.io/prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    secrets: [metrics_token]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../chart/monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    profiles: [monitoring]
    image: docker.io/grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${METRICS_TOKEN:?put a long random text in .env}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/gameserver.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/gameserver.yaml:ro
      - ../chart/monitoring/dashboard.json:/etc/grafana/dashboards/gameserver.json:ro

secrets:
  metrics_token: {environment: METRICS_TOKEN}

volumes:
  data:
  recordings:
  voice-recordings:
  prometheus:
