import { ROLE_TEAM_SHIFT, type SeatRole, unpackRole } from './frame.js';
import type { Layout, RowField } from './layout.js';
import { RANDOM_WORDS } from './random.js';

/** The values of `WorldState.presence`. */
export const ABSENT = 0;
export const HELD = 1;
export const CONNECTED = 2;

/** The bits of `WorldState.touched`: a field has changed; or its life, owner or components have. */
export const ALTERED = 1;
export const RESHAPED = 2;

/**
 * A match keeps the meaning of the rules' API that it began with, so that it goes on and replays as it did. In edition 1
 * the generator is sfc32, a leaver's entities and references pass to the next in their seat, `seenBy` without `rewindMs`
 * is the present, and writes above the highest live entity linger.
 */
export const LATEST_EDITION = 2;

/**
 * Ticks are held and sent in 31 bits, which last 414 days at 60 Hz. So `Simulation.startEra` takes this many off a world's.
 * Every whole number up to 16 divides it, and so does 3,600: a rule that runs on every nth tick keeps its beat.
 */
export const ERA_TICKS = 720_720 * 1_280;

const TICK = 0;
const HIGH_WATER = 1;
const ENTITY_COUNT = 2;
const FINISHED = 3;
const CLOSED_TO_JOINS = 4;
const EDITION = 5;
const ERAS = 6;
const HEADER_WORDS = 7;

interface ArrayType<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}
type Numbers = Uint8Array | Uint16Array | Int32Array | Float64Array;
type Allocate = <T>(type: ArrayType<T>, length: number) => T;

function carve(layout: Layout, allocate: Allocate) {
  const slots = layout.maxEntities + 1;
  const rows = layout.maxPlayers + 1;
  return {
    header: allocate(Int32Array, HEADER_WORDS),
    random: allocate(Int32Array, RANDOM_WORDS),
    optionCodes: allocate(
      Int32Array,
      layout.textOptions.reduce((sum, { maxBytes }) => sum + maxBytes, layout.options.length),
    ),
    presence: allocate(Uint8Array, rows),
    commandCount: allocate(Int32Array, rows),
    roles: allocate(Uint16Array, rows),
    leftTick: allocate(Int32Array, rows),
    cells: allocate(Int32Array, layout.match.cellCount + layout.maxPlayers * layout.player.cellCount),
    matchValues: layout.match.fields.map((field) => allocate(Float64Array, field.cellCount)),
    playerValues: layout.player.fields.map((field) => allocate(Float64Array, rows * field.cellCount)),
    generation: allocate(Uint16Array, slots),
    // `copyFrom` copies all of the above as one piece.
    alive: allocate(Uint8Array, slots),
    mask: allocate(Int32Array, slots),
    owner: allocate(Uint8Array, slots),
    bornTick: allocate(Int32Array, slots),
    spawnOrder: allocate(Uint16Array, slots),
    teleports: allocate(Uint8Array, slots),
    jumpTick: allocate(Int32Array, slots),
    touched: allocate(Uint8Array, slots),
    codes: layout.columns.map(() => allocate(Int32Array, slots)),
    values: layout.columns.map(() => allocate(Float64Array, slots)),
  };
}

/**
 * A whole world, as views over one buffer. Each field is held twice: as a value, which rules compute with, and as a
 * code, which is sent, hashed and saved. The two agree between ticks. What belongs to nothing is zero.
 */
export class WorldState {
  declare readonly random: Int32Array;
  /** The numbers, and then the bytes of each text. */
  declare readonly optionCodes: Int32Array;

  /** By player: `ABSENT`, `HELD` or `CONNECTED`. */
  declare readonly presence: Uint8Array;
  /** By player: the commands applied since they took the seat. */
  declare readonly commandCount: Int32Array;
  /** By player, as `packRole` makes them. */
  declare readonly roles: Uint16Array;
  /** By player: the last tick on which someone left that seat, or 0. */
  declare readonly leftTick: Int32Array;

  // By entity.
  declare readonly alive: Uint8Array;
  /** The bits of its components. */
  declare readonly mask: Int32Array;
  declare readonly owner: Uint8Array;
  /** Counts the spawns in this slot, and outlives them. */
  declare readonly generation: Uint16Array;
  declare readonly bornTick: Int32Array;
  /** Its place, from 1, among what predicted systems spawned for its owner on that tick; otherwise 0. */
  declare readonly spawnOrder: Uint16Array;
  /** Counts its teleports, and wraps. */
  declare readonly teleports: Uint8Array;
  /** The last tick on which it appeared, teleported or gained a moving field: no rewind goes further back. */
  declare readonly jumpTick: Int32Array;
  /** `ALTERED` or `RESHAPED` once a tick has changed it, for a publisher to clear. No save or hash has this. */
  declare readonly touched: Uint8Array;

  /** By column, then by entity. */
  declare readonly codes: readonly Int32Array[];
  declare readonly values: readonly Float64Array[];

  /** The codes of the match's row, then of player 1's, player 2's and so on. */
  declare readonly cells: Int32Array;
  /** By field, then by cell. */
  declare readonly matchValues: readonly Float64Array[];
  /** By field, then at `player * cellCount + cell`. */
  declare readonly playerValues: readonly Float64Array[];

  declare private readonly header: Int32Array;
  private readonly bytes: Uint8Array;
  /** The arrays that are zero above `highWater`, and the bytes of the others. */
  private readonly byEntity: readonly Numbers[];
  private readonly wholes: Uint8Array;
  /** `byEntity` up to `highWater`, as at the last copy. Making these views costs more than the copy itself. */
  private liveParts: readonly Numbers[] = [];

  constructor(readonly layout: Layout) {
    let size = 0;
    const reserve = (bytes: number): number => (size += Math.ceil(bytes / 8) * 8) - Math.ceil(bytes / 8) * 8;
    // Once to measure, and once to place.
    carve(layout, (type, length) => reserve(length * type.BYTES_PER_ELEMENT) as never);
    const buffer = new ArrayBuffer(size);
    size = 0;
    const views = carve(layout, (type, length) => new type(buffer, reserve(length * type.BYTES_PER_ELEMENT), length));
    for (const [name, value] of Object.entries(views)) Object.defineProperty(this, name, { value, enumerable: true });
    this.bytes = new Uint8Array(buffer);
    const { alive, mask, owner, bornTick, spawnOrder, teleports, jumpTick, codes, values } = views;
    this.byEntity = [alive, mask, owner, bornTick, spawnOrder, teleports, jumpTick, ...codes, ...values];
    this.wholes = this.bytes.subarray(0, views.generation.byteOffset + views.generation.byteLength);
    this.edition = LATEST_EDITION;
  }

  /** The last tick that ran, or the one that is running, less `eras` times `ERA_TICKS`. */
  get tick(): number {
    return this.header[TICK];
  }
  set tick(tick: number) {
    this.header[TICK] = tick;
  }

  /** The highest live entity. */
  get highWater(): number {
    return this.header[HIGH_WATER];
  }

  get entityCount(): number {
    return this.header[ENTITY_COUNT];
  }

  get finished(): boolean {
    return this.header[FINISHED] === 1;
  }
  set finished(finished: boolean) {
    this.header[FINISHED] = Number(finished);
  }

  get joinable(): boolean {
    return this.header[CLOSED_TO_JOINS] === 0;
  }
  set joinable(joinable: boolean) {
    this.header[CLOSED_TO_JOINS] = Number(!joinable);
  }

  get eras(): number {
    return this.header[ERAS];
  }
  set eras(eras: number) {
    this.header[ERAS] = eras;
  }

  /** The tick as rules, replays and hosts count it. */
  get totalTick(): number {
    return this.eras * ERA_TICKS + this.tick;
  }

  get edition(): number {
    return this.header[EDITION];
  }
  set edition(edition: number) {
    this.header[EDITION] = edition;
  }

  roleOf(player: number): SeatRole {
    return unpackRole(this.roles[player]);
  }

  /** 0 for no team, and for anything that is not a player. */
  teamOf(player: number): number {
    // One negative index, as for a spectator, would make V8 slow down this read for good.
    return player > 0 ? this.roles[player] >> ROLE_TEAM_SHIFT : 0;
  }

  areTeammates(player: number, other: number): boolean {
    return this.teamOf(player) !== 0 && this.teamOf(player) === this.teamOf(other);
  }

  /** Where a player's row begins in `cells`. */
  rowOffset(player: number): number {
    return this.layout.match.cellCount + (player - 1) * this.layout.player.cellCount;
  }

  /** Makes an entity live, or changes a live one. The fields of components that it loses become zero. */
  place(entity: number, mask: number, owner: number): void {
    if (!this.alive[entity]) {
      this.alive[entity] = 1;
      this.header[ENTITY_COUNT]++;
      if (entity > this.highWater) this.header[HIGH_WATER] = entity;
    }
    const lost = this.mask[entity] & ~mask;
    if (lost !== 0) this.zeroFields(entity, lost);
    this.mask[entity] = mask;
    this.owner[entity] = owner;
  }

  /** Takes an entity out of every query, but leaves it readable until it is unplaced. */
  retire(entity: number): void {
    this.header[ENTITY_COUNT] -= this.alive[entity];
    this.alive[entity] = 0;
    this.mask[entity] = 0;
  }

  /** Frees an entity's slot. Only its generation stays. */
  unplace(entity: number): void {
    this.retire(entity);
    this.zeroFields(entity, ~0);
    this.owner[entity] = this.bornTick[entity] = this.spawnOrder[entity] = 0;
    this.teleports[entity] = this.jumpTick[entity] = 0;
    while (this.highWater > 0 && !this.alive[this.highWater]) this.header[HIGH_WATER]--;
  }

  /** Unplaces every entity. The tick, the rows and the seats stay as they are. */
  clear(): void {
    for (const column of this.byEntity) column.fill(0, 0, this.highWater + 1);
    this.header[HIGH_WATER] = this.header[ENTITY_COUNT] = 0;
  }

  /** Copies a world, at a cost that follows the live entities. This world may have more slots. */
  copyFrom(other: WorldState): void {
    const { byEntity, highWater } = this;
    const end = other.highWater + 1;
    if (other.liveParts[0]?.length !== end) other.liveParts = other.byEntity.map((column) => column.subarray(0, end));
    for (let index = 0; index < byEntity.length; index++) {
      byEntity[index].set(other.liveParts[index]);
      for (let entity = end; entity <= highWater; entity++) byEntity[index][entity] = 0;
    }
    this.bytes.set(other.wholes);
  }

  /** Copies every byte of a world that has the same layout. */
  overwriteWith(other: WorldState): void {
    this.bytes.set(other.bytes);
  }

  /** Sets one entity's values from its codes. */
  expandEntity(entity: number): void {
    for (const { index, quantum } of this.layout.columns) {
      this.values[index][entity] = this.codes[index][entity] * quantum;
    }
  }

  /** Sets every entity's values from its codes. */
  expandColumns(): void {
    const { highWater } = this;
    for (const { index, quantum } of this.layout.columns) {
      const codes = this.codes[index];
      const values = this.values[index];
      for (let entity = 1; entity <= highWater; entity++) values[entity] = codes[entity] * quantum;
    }
  }

  /** Sets the values of `match` and `player` from `cells`. */
  expandCells(): void {
    const { match, player, maxPlayers } = this.layout;
    match.fields.forEach((field, index) => this.expandField(field, 0, this.matchValues[index], 0));
    player.fields.forEach((field, index) => {
      for (let row = 1; row <= maxPlayers; row++) {
        this.expandField(field, this.rowOffset(row), this.playerValues[index], row * field.cellCount);
      }
    });
  }

  private expandField(field: RowField, rowOffset: number, values: Float64Array, firstValue: number): void {
    const { cells } = this;
    const firstCell = rowOffset + field.firstCell;
    const { quantum } = field.cell;
    for (let cell = 0; cell < field.cellCount; cell++) values[firstValue + cell] = cells[firstCell + cell] * quantum;
  }

  private zeroFields(entity: number, mask: number): void {
    for (const { bit, columns } of this.layout.components) {
      if (mask & bit) for (const { index } of columns) this.values[index][entity] = this.codes[index][entity] = 0;
    }
  }
}
