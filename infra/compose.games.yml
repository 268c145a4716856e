# Serves every folder in GAMES as a game, in place of the bundled ones.
#   GAMES=/srv/games docker compose -f docker-compose.yml -f infra/compose.games.yml up --scale host=3

x-games: &games
  command: [sh, -c, exec roomkeep serve /games/*/]
  volumes: ['${GAMES:?set it to the folder that holds your games}:/games:ro']

services:
  lobby: *games
  gateway: *games
  host: *games
