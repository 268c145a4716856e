// A persistent world. Players gather what grows there, and trade it by dropping it. Their bags live in the back end's
// database: each change is reported, and comes back with the player's next arrival.
import { array, defineGame, defineSchema, fixed, int, moving, NO_PLAYER, playerRef, predicted } from 'roomkeep/game';
import type { Player, WorldOf } from 'roomkeep/game';

export const about = {
  title: 'Realm',
  description: 'Gather wood, stone and gems. Your bag is yours for good, and the valley stays as you left it.',
  controls: 'Arrows or WASD to walk; 1, 2 or 3 to drop an item',
  touchControls: 'Walk with the stick; tap an item of your bag to drop it',
};

export const KINDS = ['wood', 'stone', 'gem'] as const;
export const SIZE = 24;
const MAX_CARRIED = 9999;
const SPEED = 6;
const REACH = 0.7;
const GROW_TICKS = 15;
/** Nothing grows while this many lie about. The rest of the entities are for what players drop. */
const GROWN_ITEMS = 30;
const MAX_ITEMS = 200;
const MAX_PLAYERS = 16;

const kind = int(0, KINDS.length - 1);
const bag = array(int(0, MAX_CARRIED), KINDS.length);
const along = moving(fixed(0, SIZE, 1 / 64));
const schema = defineSchema({
  players: { min: 1, max: MAX_PLAYERS },
  tickRate: 30,
  // Twice what can be alive, since a despawned entity's number is not free until the next tick. No spawn then fails.
  maxEntities: 2 * (MAX_ITEMS + MAX_PLAYERS),
  persistent: true,
  input: { dx: int(-1, 1), dy: int(-1, 1) },
  commands: { drop: { kind } },
  arrival: { wood: int(0, MAX_CARRIED), stone: int(0, MAX_CARRIED), gem: int(0, MAX_CARRIED) },
  serverCommands: { deliver: { to: playerRef(), kind } },
  reports: { bagChanged: { kind, by: int(-1, 1) } },
  // `made` is every item that has ever grown or been delivered; `owed`, the deliveries that wait for a place.
  match: { made: int(0, 1e9), owed: array(int(0, 1e9), KINDS.length) },
  player: { bag },
  // `droppedBy` keeps an item from going straight back into the bag that it came from.
  components: { Position: { x: along, y: along }, Walker: {}, Item: { kind, droppedBy: playerRef() } },
});
export type Schema = typeof schema;
type World = WorldOf<Schema>;

const anywhere = (w: World) => ({ x: 1 + w.random() * (SIZE - 2), y: 1 + w.random() * (SIZE - 2) });
const walkerOf = (w: World, player: Player) => [...w.query(w.Walker)].find((walker) => w.owner(walker) === player);

/** The only way in which a bag changes, so the database hears of every change. Returns false if it cannot. */
function changeBag(w: World, player: Player, kind: number, by: 1 | -1): boolean {
  const count = w.player.bag[player][kind] + by;
  if (count < 0 || count > MAX_CARRIED) return false;
  w.player.bag[player][kind] = count;
  w.report.bagChanged({ kind, by }, { about: player });
  return true;
}

function walk(w: World): void {
  for (const walker of w.query(w.Walker)) {
    const { dx, dy } = w.input(w.owner(walker));
    w.Position.x[walker] = Math.min(Math.max(w.Position.x[walker] + dx * SPEED * w.dt, 0), SIZE);
    w.Position.y[walker] = Math.min(Math.max(w.Position.y[walker] + dy * SPEED * w.dt, 0), SIZE);
  }
}

function gather(w: World): void {
  const { x, y } = w.Position;
  for (const walker of w.query(w.Walker)) {
    const player = w.owner(walker);
    for (const item of w.query(w.Item)) {
      const [dx, dy] = [x[item] - x[walker], y[item] - y[walker]];
      const isNear = dx * dx + dy * dy < REACH * REACH;
      if (w.Item.droppedBy[item] === player) {
        if (!isNear) w.Item.droppedBy[item] = NO_PLAYER;
      } else if (isNear && changeBag(w, player, w.Item.kind[item], 1)) {
        w.despawn(item);
      }
    }
  }
}

function drop(w: World): void {
  for (const { player, kind } of w.commands) {
    const walker = walkerOf(w, player);
    if (!walker || w.count(w.Item) >= MAX_ITEMS || !changeBag(w, player, kind, -1)) continue;
    w.spawn({ Item: { kind, droppedBy: player }, Position: { x: w.Position.x[walker], y: w.Position.y[walker] } });
  }
}

/** What the back end's shop sends. If its buyer has gone, it is left in the valley. */
function deliver(w: World): void {
  for (const { to, kind } of w.serverCommands) {
    if (to && changeBag(w, to, kind, 1)) w.match.made++;
    else w.match.owed[kind]++;
  }
  for (let kind = 0; kind < KINDS.length; kind++) {
    if (w.match.owed[kind] === 0 || w.count(w.Item) >= MAX_ITEMS) continue;
    w.match.owed[kind]--;
    leaveLying(w, kind);
  }
}

function grow(w: World): void {
  if (w.tick % GROW_TICKS === 0 && w.count(w.Item) < GROWN_ITEMS)
    leaveLying(w, Math.floor(w.random() * w.random() * KINDS.length));
}

function leaveLying(w: World, kind: number): void {
  w.spawn({ Item: { kind }, Position: anywhere(w) });
  w.match.made++;
}

export default defineGame(schema, {
  join(w, player, arrival) {
    KINDS.forEach((name, kind) => (w.player.bag[player][kind] = arrival[name]));
    w.spawn({ Walker: {}, Position: anywhere(w) }, player);
  },
  systems: [predicted(walk), drop, gather, deliver, grow],
});
