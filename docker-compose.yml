# A cluster on one machine: docker compose up --scale host=3. See docs/operating.md.

x-service: &service
  restart: unless-stopped
  security_opt: ['no-new-privileges:true']
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: '5' }

x-node: &node
  <<: *service
  build: { context: ., dockerfile: infra/Dockerfile }
  init: true
  read_only: true
  cap_drop: [ALL]
  tmpfs: [/tmp]
  volumes:
    # With Redis, a node keeps only its games' builds here and takes no lock, so all of them can share it.
    - builds:/data
    - redis-socket:/sockets
  depends_on:
    redis: { condition: service_healthy }
  # Longer than ROOMKEEP_DRAIN_TIMEOUT.
  stop_grace_period: 45s

# A name with no value is passed on from the shell or from .env, if it is set there.
x-settings: &settings
  ROOMKEEP_REDIS: /sockets/redis.sock
  ROOMKEEP_DRAIN_TIMEOUT: 30
  ROOMKEEP_LOG_LEVEL:
  ROOMKEEP_NO_WEBRTC:

services:
  lobby: &lobby
    <<: *node
    # By this name Prometheus finds the lobbies and the gateway.
    networks: { default: { aliases: [lobbies] } }
    ports:
      - '${LOBBY_PORT:-8080}:8080'
      # For WebRTC. The gateway tells browsers its port, so that is the same inside and outside.
      - '${ROOMKEEP_WEBRTC_PORT:-8080}:${ROOMKEEP_WEBRTC_PORT:-8080}/udp'
    environment:
      <<: *settings
      ROOMKEEP_ROLE: lobby
      ROOMKEEP_WEBRTC_PORT:
      ROOMKEEP_PUBLIC_HOST:
      ROOMKEEP_ADMIN_TOKEN:
      ROOMKEEP_NO_RATE_LIMIT:
      ROOMKEEP_TRUST_PROXY:
      ROOMKEEP_JWT_SECRET:
      ROOMKEEP_JWKS_URL:
      ROOMKEEP_JWT_ISSUER:
      ROOMKEEP_JWT_AUDIENCE:

  # Several lobbies cannot share a UDP port, so the TLS file runs this one more for WebRTC's offers and datagrams.
  gateway:
    <<: *lobby
    ports: []
    deploy: { replicas: 0 }

  host:
    <<: *node
    environment:
      <<: *settings
      ROOMKEEP_ROLE: host
      ROOMKEEP_MAX_ROOMS:
      ROOMKEEP_UDP_PORTS:
      ROOMKEEP_MATCHES_PER_THREAD:
      ROOMKEEP_SEAT_TIMEOUT:
      ROOMKEEP_REJOIN_TIMEOUT:
      ROOMKEEP_EMPTY_TIMEOUT:
      ROOMKEEP_KEEP_DAYS:
      ROOMKEEP_KEEP_MEGABYTES:
      ROOMKEEP_WEBHOOK_URL:
      ROOMKEEP_WEBHOOK_SECRET:

  # It has no network, and so needs no password: only containers that mount its socket can reach it.
  redis:
    <<: *service
    image: redis:7.4.7-alpine
    # With no replica, a write outlasts a power cut only if it is flushed before it is answered.
    command:
      [
        redis-server,
        --unixsocket,
        /sockets/redis.sock,
        --unixsocketperm,
        '666',
        --appendonly,
        'yes',
        --appendfsync,
        always,
        --save,
        '',
      ]
    network_mode: none
    volumes:
      - redis:/data
      - redis-socket:/sockets
    healthcheck:
      test: redis-cli -s /sockets/redis.sock ping | grep -q PONG
      interval: 2s
      start_period: 60s

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=5GB
    ports: ['127.0.0.1:${PROMETHEUS_PORT:-9090}:9090']
    volumes:
      - ./infra/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, promtool, query, instant, 'http://127.0.0.1:9090', '1']
      interval: 10s
      start_period: 60s

  # Anyone who can reach it may look, and there is no account with which to change it.
  grafana:
    <<: *service
    image: grafana/grafana:12.2.1
    ports: ['127.0.0.1:${GRAFANA_PORT:-3000}:3000']
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_DISABLE_LOGIN_FORM: 'true'
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true'
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/cluster.json
    volumes:
      - ./infra/grafana/datasources.yml:/etc/grafana/provisioning/datasources/roomkeep.yml:ro
      - ./infra/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/roomkeep.yml:ro
      - ./infra/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:3000/api/health']
      interval: 10s
      start_period: 60s

volumes:
  builds:
  redis:
  prometheus:
  grafana:
  # A plain volume would belong to root, and Redis does not run as root.
  redis-socket:
    driver_opts: { type: tmpfs, device: tmpfs, o: 'size=64k,mode=1777' }
