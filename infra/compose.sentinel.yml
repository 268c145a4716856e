# Three Redis servers and three Sentinels, so that the loss of any one container costs a few seconds of saving.
#   REDIS_PASSWORD=$(openssl rand -hex 16) docker compose -f docker-compose.yml -f infra/compose.sentinel.yml up --scale host=3
# Keep the password in .env: the Sentinels remember it. `redis` stays the first primary, so its data carries over.
# Addresses are fixed because a stopped container's name leaves Docker's DNS, and a Sentinel stalls on such a name.

x-service: &service
  image: redis:7.4.7-alpine
  restart: unless-stopped
  security_opt: ['no-new-privileges:true']
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: '5' }

x-password: &password
  REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to a long password of letters and digits}

# Each writes its configuration once. An election rewrites that file, so a restart keeps its outcome.
x-redis: &redis
  <<: *service
  user: redis
  command:
    - sh
    - -c
    - |
      [ -f /data/redis.conf ] || echo "$$ROLE" >/data/redis.conf
      exec redis-server /data/redis.conf --dir /data --appendonly yes --appendfsync always --save '' \
        --repl-diskless-sync-delay 0 --min-replicas-to-write 1 \
        --requirepass "$$REDISCLI_AUTH" --masterauth "$$REDISCLI_AUTH"
  healthcheck:
    test: redis-cli info replication | grep -qE 'state=online|master_link_status:up'
    interval: 2s
    start_period: 60s

x-replica: &replica
  <<: *redis
  environment:
    <<: *password
    ROLE: replicaof ${REDIS_NETWORK:-172.29.0}.11 6379

x-sentinel: &sentinel
  <<: *service
  user: redis
  environment: *password
  command:
    - sh
    - -c
    - |
      [ -f /data/sentinel.conf ] || printf '%s\n' >/data/sentinel.conf \
        "requirepass $$REDISCLI_AUTH" \
        'sentinel monitor roomkeep ${REDIS_NETWORK:-172.29.0}.11 6379 2' \
        "sentinel auth-pass roomkeep $$REDISCLI_AUTH" \
        'sentinel down-after-milliseconds roomkeep 2000' \
        'sentinel failover-timeout roomkeep 10000'
      exec redis-server /data/sentinel.conf --sentinel
  depends_on:
    redis: { condition: service_healthy }
  healthcheck:
    test: redis-cli -p 26379 sentinel ckquorum roomkeep | grep -q OK
    interval: 2s
    start_period: 60s

x-node: &node
  environment:
    ROOMKEEP_REDIS: redis+sentinel://:${REDIS_PASSWORD}@${REDIS_NETWORK:-172.29.0}.21,${REDIS_NETWORK:-172.29.0}.22,${REDIS_NETWORK:-172.29.0}.23/roomkeep?sentinelPassword=${REDIS_PASSWORD}
  depends_on:
    sentinel-1: { condition: service_healthy }

services:
  lobby: *node
  gateway: *node
  host: *node

  redis:
    <<: *redis
    environment: *password
    network_mode: !reset null
    networks: { default: { ipv4_address: '${REDIS_NETWORK:-172.29.0}.11' } }
  redis-2:
    <<: *replica
    volumes: ['redis-2:/data']
    networks: { default: { ipv4_address: '${REDIS_NETWORK:-172.29.0}.12' } }
  redis-3:
    <<: *replica
    volumes: ['redis-3:/data']
    networks: { default: { ipv4_address: '${REDIS_NETWORK:-172.29.0}.13' } }
  sentinel-1:
    <<: *sentinel
    volumes: ['sentinel-1:/data']
    networks: { default: { ipv4_address: '${REDIS_NETWORK:-172.29.0}.21' } }
  sentinel-2:
    <<: *sentinel
    volumes: ['sentinel-2:/data']
    networks: { default: { ipv4_address: '${REDIS_NETWORK:-172.29.0}.22' } }
  sentinel-3:
    <<: *sentinel
    volumes: ['sentinel-3:/data']
    networks: { default: { ipv4_address: '${REDIS_NETWORK:-172.29.0}.23' } }

networks:
  default:
    ipam:
      config:
        - subnet: ${REDIS_NETWORK:-172.29.0}.0/24
          ip_range: ${REDIS_NETWORK:-172.29.0}.128/25

volumes:
  redis-2:
  redis-3:
  sentinel-1:
  sentinel-2:
  sentinel-3:
