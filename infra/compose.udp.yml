# Runs the hosts on the machine's own network, so that native clients and browsers reach them directly. Linux only.
#   ROOMKEEP_PUBLIC_HOST=play.example.com docker compose -f docker-compose.yml -f infra/compose.udp.yml up --scale host=3

# The machine, as its containers reach it: the address of Docker's bridge.
x-machine: &machine
  extra_hosts: ['host.docker.internal:host-gateway']

services:
  host:
    <<: *machine
    network_mode: host
    environment:
      ROOMKEEP_PUBLIC_HOST: ${ROOMKEEP_PUBLIC_HOST:?set it to the name or address at which players reach this machine}
      # Each host takes a free port for its internal API, on an address that is not public, and tells the lobbies.
      ROOMKEEP_BIND: host.docker.internal
      ROOMKEEP_PORT: 0
      # The hosts share one range, and each skips the ports that another has.
      ROOMKEEP_UDP_BIND: '${ROOMKEEP_UDP_BIND:-::}'
      ROOMKEEP_UDP_PORTS: ${ROOMKEEP_UDP_PORTS:-8081-9080}
      ROOMKEEP_WEBRTC_PORT: ${HOST_WEBRTC_PORTS:-9100-9131}
  lobby: *machine
  gateway: *machine
  prometheus: *machine
