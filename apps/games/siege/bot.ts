// Digs, builds, trains what beats the enemy's army, defends its home, takes veins, and besieges when it is strong.
import { NO_ENTITY } from 'roomkeep/game';
import type { Entity, Player } from 'roomkeep/game';
import type { Bot, BotContext } from 'roomkeep/client';
import { BARRACKS, CATAPULT, KINDS, MINE, TICK_RATE, TOWER } from './kinds.js';
import { distance, homeOf, VEINS } from './map.js';
import type { Point } from './map.js';
import {
  buildingRefusal,
  buildingsOf,
  HOME_RADIUS,
  keepOf,
  phaseOf,
  placeOf,
  QUEUES,
  rollOf,
  trainingRefusal,
  troopsOf,
} from './realm.js';
import { BATTLE, SET_UP } from './schema.js';
import type { Land, Siege } from './schema.js';

/** Long enough for the last order to have taken effect. */
const THINK_TICKS = TICK_RATE;
/** Leaves time for others to take the free seats. */
const READY_AFTER_TICKS = 5 * TICK_RATE;
const COMMAND_ARMY_EVERY = 3;
const SITES_TRIED = 12;
const SMALLEST_ATTACK = 20;
const LARGEST_ATTACK = 110;

/**
 * Against people, a bot keeps no more than this share of the largest army of theirs, so that a beginner is not
 * overrun. It may always have a few troops, and more as the minutes pass, so that an idle player still loses.
 */
const ARMY_AGAINST_PEOPLE = { share: 0.7, least: 12, moreEachMinute: 2 };

const nearest = <T extends Point>(points: readonly T[], to: Point): T | undefined =>
  [...points].sort((a, b) => distance(a, to) - distance(b, to))[0];

class General {
  private nextTick = 0;
  private turns = 0;
  private besieging = false;
  private readonly home: Point;
  /** The army with which it sets out. It grows with each defeat. */
  private attackSize: number;

  constructor(private readonly seat: BotContext<Siege>) {
    this.home = homeOf(seat.player);
    this.attackSize = 40 + seat.random() * 40;
  }

  think(w: Land): void {
    const keep = keepOf(w, this.seat.player);
    if (!keep || w.tick < this.nextTick) return;
    this.nextTick = w.tick + THINK_TICKS;
    this.turns++;

    const phase = phaseOf(w);
    if (phase === SET_UP && !w.Realm.ready[keep] && this.turns * THINK_TICKS > READY_AFTER_TICKS) {
      this.seat.command('ready', { ready: 1 });
    } else if (phase === BATTLE && this.turns % COMMAND_ARMY_EVERY === 0) this.commandArmy(w);
    else if (!this.build(w, keep)) this.train(w, keep);
  }

  private build(w: Land, keep: Entity): boolean {
    const buildings = buildingsOf(w, this.seat.player);
    const count = (kind: number) => buildings.filter((building) => w.Body.kind[building] === kind).length;
    const place = (kind: number, sites: readonly Point[]) => {
      const site = sites.find((at) => !buildingRefusal(w, keep, kind, at));
      if (site) this.seat.command('build', { kind, ...site });
      return site !== undefined;
    };
    const around = (centre: number) => Math.round(centre + (this.seat.random() - 0.5) * HOME_RADIUS);
    const atHome = Array.from({ length: SITES_TRIED }, () => ({ x: around(this.home.x), y: around(this.home.y) }));
    const { mines, towers } = this.limits(w);
    const rich = w.Realm.gold[keep] > 3 * KINDS[BARRACKS].gold;
    return (
      (count(MINE) < mines && place(MINE, VEINS)) ||
      ((count(BARRACKS) < count(MINE) / 2 || (rich && count(BARRACKS) < Math.min(6, mines - 1))) &&
        place(BARRACKS, atHome)) ||
      (count(TOWER) < Math.min(towers, count(MINE) - 2) && place(TOWER, atHome))
    );
  }

  private train(w: Land, keep: Entity): void {
    if (troopsOf(w, this.seat.player).length >= this.limits(w).troops) return;
    const waiting = QUEUES.reduce((sum, queue) => sum + w.Realm[queue][keep], 0);
    // Keeps the price of a mine in hand for as long as the army is out to take one.
    const reserve = !this.besieging && phaseOf(w) === BATTLE && this.freeVein(w) ? KINDS[MINE].gold : 0;
    if (waiting > 1 || w.Realm.gold[keep] < reserve + KINDS[CATAPULT].gold) return;

    const enemies = this.enemies(w);
    const feared = w.Body.kind[enemies[Math.floor(this.seat.random() * enemies.length)] ?? NO_ENTITY];
    const counter = KINDS.findIndex(({ beats }) => beats === feared);
    const kind = counter < 0 || this.seat.random() < 0.2 ? CATAPULT : counter;
    if (!trainingRefusal(w, keep, kind)) this.seat.command('train', { kind });
  }

  private commandArmy(w: Land): void {
    const army = troopsOf(w, this.seat.player);
    if (!this.besieging)
      this.besieging = army.length >= Math.min(this.attackSize, Math.max(SMALLEST_ATTACK, this.limits(w).troops));
    else if (army.length < Math.min(this.attackSize, this.limits(w).troops) / 4) {
      this.besieging = false;
      this.attackSize = Math.min(this.attackSize * 1.4, LARGEST_ATTACK);
    }
    const intruder = this.enemies(w)
      .map((enemy) => placeOf(w, enemy))
      .find((at) => distance(at, this.home) < HOME_RADIUS);
    const rivals = [...w.query(w.Realm)]
      .filter((keep) => w.owner(keep) !== this.seat.player)
      .map((keep) => placeOf(w, keep));
    const goal = intruder ?? (this.besieging ? nearest(rivals, this.home) : this.freeVein(w)) ?? this.home;

    if (army.some((troop) => !w.Troop.selected[troop])) this.seat.command('select', { roll: rollOf(w, army) });
    this.seat.command('attack', { ...goal, target: NO_ENTITY });
  }

  private limits(w: Land): { troops: number; mines: number; towers: number } {
    const people = w.players().filter((player) => !w.isBot(player) && keepOf(w, player));
    if (!w.isBot(this.seat.player) || people.length === 0)
      return { troops: Infinity, mines: Infinity, towers: Infinity };
    const most = (count: (player: Player) => number) => Math.max(...people.map(count));
    const built = (kind: number) =>
      most((player) => buildingsOf(w, player).filter((each) => w.Body.kind[each] === kind).length);
    const { share, least, moreEachMinute } = ARMY_AGAINST_PEOPLE;
    const minutes = w.tick / TICK_RATE / 60;
    return {
      troops: Math.max(share * most((player) => troopsOf(w, player).length), least + moreEachMinute * minutes),
      mines: Math.max(2, built(MINE)),
      towers: built(TOWER) + 1,
    };
  }

  private enemies(w: Land): Entity[] {
    return [...w.query(w.Troop)].filter((troop) => w.owner(troop) !== this.seat.player);
  }

  private freeVein(w: Land): Point | undefined {
    const taken = [...w.query(w.Building)].map((building) => placeOf(w, building));
    const free = VEINS.filter(
      (vein) => distance(vein, this.home) < 2.5 * HOME_RADIUS && taken.every((at) => distance(at, vein) > 0),
    );
    return nearest(free, this.home);
  }
}

const bot: Bot<Siege> = (seat) => {
  const general = new General(seat);
  return (w) => general.think(w);
};
export default bot;
