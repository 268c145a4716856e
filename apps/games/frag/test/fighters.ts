/** Seats a player at each point, and runs until every client knows. */
export function seat(room, points) {
  const players = points.map(() => room.join());
  room.run(1500);
  const fighters = players.map((player, index) => {
    const fighter = room.world.player.eye[player.player];
    place(room.world, fighter, ...points[index]);
    return Object.assign(player, { fighter });
  });
  room.run(1000);
  return fighters;
}

export function place(w, fighter, x, y) {
  w.Position.x[fighter] = x;
  w.Position.y[fighter] = y;
}

/** A click that is over within one frame. */
export function click(player, aim) {
  player.setInput({ aim, fire: true });
  player.setInput({ aim });
}
