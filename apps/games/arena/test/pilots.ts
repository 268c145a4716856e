/** Seats a pilot for each model, and runs until all have their ships. */
export function launch(room, models) {
  const pilots = models.map(() => room.join());
  room.run(300);
  pilots.forEach((pilot, index) => pilot.command('choose', { model: models[index] }));
  room.run(300);
  return pilots.map((pilot) => Object.assign(pilot, { ship: room.world.player.eye[pilot.player] }));
}

/** It points to the right. */
export function place(w, ship, x, y) {
  w.Position.x[ship] = x;
  w.Position.y[ship] = y;
  w.Position.heading[ship] = 0;
}
