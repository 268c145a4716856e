# Puts Caddy in front of the lobbies, with a certificate for DOMAIN. Needs Compose 2.24 or later.
#   DOMAIN=play.example.com docker compose -f docker-compose.yml -f infra/compose.tls.yml up --scale lobby=2

services:
  lobby:
    ports: !reset []
    environment:
      # Only this cluster's containers can reach a lobby now.
      ROOMKEEP_TRUST_PROXY: private
      ROOMKEEP_NO_WEBRTC: 'true'

  gateway:
    deploy: { replicas: 1 }
    ports: ['${ROOMKEEP_WEBRTC_PORT:-8080}:${ROOMKEEP_WEBRTC_PORT:-8080}/udp']
    environment:
      ROOMKEEP_TRUST_PROXY: private

  caddy:
    image: caddy:2.10.2-alpine
    restart: unless-stopped
    security_opt: ['no-new-privileges:true']
    logging:
      driver: json-file
      options: { max-size: 10m, max-file: '5' }
    ports: ['80:80', '443:443', '127.0.0.1:${LOBBY_PORT:-8080}:8080']
    environment:
      DOMAIN: ${DOMAIN:?set it to the name that players will use}
    volumes:
      - ./infra/Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:2019/config/']
      interval: 10s

volumes:
  caddy:
