// The player's selection and chosen tool, and the commands that come of them. Points are on the land.
import { NO_ENTITY } from 'roomkeep/game';
import type { Entity } from 'roomkeep/game';
import type { Scene, ViewContext } from 'roomkeep/client';
import { isTroop, KINDS, MINE } from '../kinds.js';
import { distance } from '../map.js';
import type { Point } from '../map.js';
import { buildingRefusal, keepOf, nearestVein, placeOf, rollOf, trainingRefusal, troopsOf } from '../realm.js';
import type { Siege } from '../schema.js';
import { SOUNDS } from './effects.js';
import type { Effects } from './effects.js';

/** What the next click does: place a building of that kind, march past enemies, or set the rally point. */
export type Tool = number | 'march' | 'rally';

/** How far beside a body a click still hits it. */
const AIM = 22;
/** A figure's middle is this far above where it stands. */
const FIGURE_RISE = 14;
const FELLOWS_RADIUS = 450;
const VEIN_SNAP = 220;

export class Commander {
  tool: Tool | undefined;
  /** Keys, since an entity's number is reused. */
  private selection = new Set<number>();

  constructor(
    private readonly context: ViewContext<Siege>,
    private readonly scene: Scene<Siege>,
    private readonly effects: Effects,
    private readonly explain: (refusal: string) => void,
  ) {}

  /** NO_ENTITY for one who only watches. */
  get keep(): Entity {
    return this.context.playing ? keepOf(this.scene, this.context.player) : NO_ENTITY;
  }

  get army(): Entity[] {
    return this.keep ? troopsOf(this.scene, this.context.player) : [];
  }

  get selected(): Entity[] {
    return this.army.filter((troop) => this.isSelected(troop));
  }

  isSelected(troop: Entity): boolean {
    return this.selection.has(this.scene.key(troop));
  }

  select(troops: Entity[], add = false): void {
    const all = add ? [...this.selected, ...troops] : troops;
    this.selection = new Set(all.map((troop) => this.scene.key(troop)));
    this.tool = undefined;
    if (all.length > 0) this.context.command('select', { roll: rollOf(this.scene, all) });
  }

  toggleArmy(): void {
    this.select(this.selected.length < this.army.length ? this.army : []);
  }

  enclose(a: Point, b: Point, add: boolean): void {
    const between = (value: number, one: number, other: number) =>
      value >= Math.min(one, other) - AIM && value <= Math.max(one, other) + AIM;
    const { x, y } = this.scene.Position;
    const inside = (troop: Entity) => between(x[troop], a.x, b.x) && between(y[troop] - FIGURE_RISE, a.y, b.y);
    this.select(this.army.filter(inside), add);
  }

  point(at: Point, how: { shift: boolean; touch: boolean; double: boolean }): void {
    if (this.tool !== undefined) return this.useTool(this.tool, at, how.shift);
    const { kind } = this.scene.Body;
    const body = this.bodyAt(at);
    if (this.army.includes(body)) {
      const fellow = (troop: Entity) =>
        kind[troop] === kind[body] && distance(placeOf(this.scene, troop), at) < FELLOWS_RADIUS;
      this.select(how.touch || how.double ? this.army.filter(fellow) : [body], how.shift);
    } else if (how.touch) this.order(at);
    else if (!how.shift) this.select([]);
  }

  order(at: Point, march = false): void {
    if (this.selected.length === 0) return;
    const body = this.bodyAt(at);
    const target = !march && this.scene.owner(body) !== this.context.player ? body : NO_ENTITY;
    if (march) this.context.command('move', at);
    else this.context.command('attack', { ...at, target });
    this.effects.acknowledge(target ? placeOf(this.scene, target) : at, target ? 0xff4030 : 0xffffff);
  }

  halt(): void {
    if (this.selected.length > 0) this.context.command('halt');
  }

  /** Trains a kind of troop; takes up any other tool, or puts it down again. */
  choose(tool: Tool): void {
    if (!this.keep) return;
    if (typeof tool !== 'number' || !isTroop(tool)) this.tool = this.tool === tool ? undefined : tool;
    else if (this.allowed(trainingRefusal(this.scene, this.keep, tool))) {
      this.context.command('train', { kind: tool });
      this.effects.play(SOUNDS.order);
    }
  }

  /** Returns whether there was a tool to put down. */
  cancelTool(): boolean {
    const hadTool = this.tool !== undefined;
    this.tool = undefined;
    return hadTool;
  }

  /** Where a building would stand for a click at that point. */
  siteFor(kind: number, at: Point): Point {
    const vein = nearestVein(at);
    return kind === MINE && distance(vein, at) < VEIN_SNAP ? vein : { x: Math.round(at.x), y: Math.round(at.y) };
  }

  private useTool(tool: Tool, at: Point, keepTool: boolean): void {
    if (tool === 'march') this.order(at, true);
    else if (tool === 'rally') {
      this.context.command('rally', at);
      this.effects.acknowledge(at, 0xffffff);
    } else {
      const site = this.siteFor(tool, at);
      if (!this.allowed(buildingRefusal(this.scene, this.keep, tool, site))) return;
      this.context.command('build', { ...site, kind: tool });
      this.effects.acknowledge(site, 0xffd447);
    }
    if (!keepTool) this.tool = undefined;
  }

  private allowed(refusal: string | undefined): boolean {
    if (!refusal) return true;
    this.explain(refusal);
    this.effects.play(SOUNDS.refusal);
    return false;
  }

  private bodyAt({ x, y }: Point): Entity {
    let nearest = NO_ENTITY;
    let least = AIM;
    for (const body of this.scene.query(this.scene.Body)) {
      const gap =
        distance(placeOf(this.scene, body), { x, y: y + FIGURE_RISE }) - KINDS[this.scene.Body.kind[body]].radius;
      if (gap < least) [nearest, least] = [body, gap];
    }
    return nearest;
  }
}
