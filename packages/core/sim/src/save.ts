// A world as bytes. docs/formats.md describes them. Each `write` here is followed by the `read` that undoes it.
import { SaveError } from './errors.js';
import { maxRole } from './frame.js';
import { type FieldHistory, History } from './history.js';
import type { Column, Layout, RowLayout, Scalar } from './layout.js';
import { fitsLayout } from './layout-hash.js';
import { RANDOM_WORDS, SFC32_WORDS } from './random.js';
import { ABSENT, CONNECTED, LATEST_EDITION, WorldState } from './state.js';
import { damaged, VarintReader, VarintWriter, within } from './varints.js';

/** The eras and the edition share a number, which leaves room for this many. */
const EDITIONS = 64;
const MAX_INT32 = 0x7fff_ffff;
/** Added to `finished`, which in format 1 is 0 or 1. */
const FORMAT_2 = 2;

export interface SavedWorld {
  readonly state: WorldState;
  readonly history: History;
  readonly attachment: Uint8Array | undefined;
}

export function saveWorld({ state, history, attachment }: SavedWorld): Uint8Array {
  const writer = new VarintWriter();
  writer.write(state.layout.stateHash);
  writer.write(state.tick);
  writer.write(FORMAT_2 + Number(state.finished));
  writeMatch(writer, state);
  writeSlots(writer, state);
  writeColumns(writer, state);
  writeAdditions(writer, state);
  for (const field of history.fields) writeHistory(writer, state, field);
  writeStrays(writer, state);
  if (attachment) writer.writeBytes(attachment);
  return writer.written().slice();
}

export function loadWorld(layout: Layout, bytes: Uint8Array): SavedWorld {
  const reader = new VarintReader(bytes);
  if (!fitsLayout(layout, reader.read())) throw new SaveError('the saved world belongs to another schema');
  const state = new WorldState(layout);
  const history = new History(layout);
  state.tick = reader.read(MAX_INT32);
  const flags = reader.read(FORMAT_2 + 1);
  state.finished = flags % 2 === 1;
  readMatch(reader, state);
  readSlots(reader, state);
  if (flags < FORMAT_2) {
    readColumnsOfFormat1(reader, state, history);
    state.edition = 1;
  } else {
    readColumns(reader, state);
    readAdditions(reader, state);
    history.restart(state);
    for (const field of history.fields) readHistory(reader, state, field);
    readStrays(reader, state);
  }
  const attachment = reader.atEnd ? undefined : reader.readBytes();
  if (!reader.atEnd) throw damaged('bytes follow its end');
  state.expandColumns();
  state.expandCells();
  return { state, history, attachment };
}

const readCode = (reader: VarintReader, scalar: Scalar): number => reader.readSigned(scalar.minCode, scalar.maxCode);

function writeMatch(writer: VarintWriter, state: WorldState): void {
  const { layout } = state;
  writer.write(Number(state.joinable));
  for (let word = 0; word < SFC32_WORDS; word++) writer.write(state.random[word]);
  for (const code of state.optionCodes) writer.writeSigned(code);
  writeRow(writer, layout.match, state.cells, 0);
  for (let player = 1; player <= layout.maxPlayers; player++) {
    writer.write(state.presence[player]);
    if (state.presence[player] === ABSENT) continue;
    writer.write(state.commandCount[player]);
    writeRow(writer, layout.player, state.cells, state.rowOffset(player));
  }
}

function readMatch(reader: VarintReader, state: WorldState): void {
  const { layout } = state;
  state.joinable = reader.read(1) === 1;
  for (let word = 0; word < SFC32_WORDS; word++) state.random[word] = reader.read();
  state.optionCodes.set(layout.options.map((option) => readCode(reader, option)));
  for (let at = layout.options.length; at < state.optionCodes.length; at++)
    state.optionCodes[at] = reader.readSigned(0, 255);
  readRow(reader, layout.match, state.cells, 0);
  for (let player = 1; player <= layout.maxPlayers; player++) {
    state.presence[player] = reader.read(CONNECTED);
    if (state.presence[player] === ABSENT) continue;
    state.commandCount[player] = reader.read();
    readRow(reader, layout.player, state.cells, state.rowOffset(player));
  }
}

/** In runs of equal cells, since grids and texts are mostly those. */
function writeRow(writer: VarintWriter, row: RowLayout, cells: Int32Array, offset: number): void {
  for (const { firstCell, cellCount } of row.fields) {
    const end = offset + firstCell + cellCount;
    for (let cell = offset + firstCell; cell < end;) {
      const first = cell;
      while (cell < end && cells[cell] === cells[first]) cell++;
      writer.writeSigned(cells[first]);
      if (first + 1 < end) writer.write(cell - first - 1);
    }
  }
}

function readRow(reader: VarintReader, row: RowLayout, cells: Int32Array, offset: number): void {
  for (const field of row.fields) {
    const end = offset + field.firstCell + field.cellCount;
    for (let cell = offset + field.firstCell; cell < end;) {
      const code = readCode(reader, field.cell);
      const length = 1 + (cell + 1 < end ? reader.read(end - cell - 1) : 0);
      cells.fill(code, cell, (cell += length));
    }
  }
}

function writeSlots(writer: VarintWriter, state: WorldState): void {
  const { generation, tick } = state;
  let used = generation.length - 1;
  while (used > state.highWater && generation[used] === 0) used--;
  writer.write(used);
  for (let entity = 1; entity <= used; entity++) {
    writer.write((generation[entity] << 1) | state.alive[entity]);
    if (!state.alive[entity]) continue;
    writer.write(state.mask[entity]);
    writer.write(state.owner[entity]);
    writer.write(tick - state.bornTick[entity]);
    writer.write(state.jumpTick[entity] - state.bornTick[entity]);
    writer.write((state.spawnOrder[entity] << 8) | state.teleports[entity]);
  }
}

function readSlots(reader: VarintReader, state: WorldState): void {
  const { layout, tick } = state;
  const fullMask = layout.components.reduce((mask, { bit }) => mask | bit, 0) >>> 0;
  const used = reader.read(layout.maxEntities);
  for (let entity = 1; entity <= used; entity++) {
    const slot = reader.read(0x1_ffff);
    state.generation[entity] = slot >> 1;
    if ((slot & 1) === 0) continue;
    state.place(entity, reader.read(fullMask) | 0, reader.read(layout.maxPlayers));
    const age = reader.read(tick);
    state.bornTick[entity] = tick - age;
    state.jumpTick[entity] = tick - age + reader.read(age);
    const counts = reader.read(0xff_ffff);
    state.spawnOrder[entity] = counts >> 8;
    state.teleports[entity] = counts;
  }
}

function writeColumns(writer: VarintWriter, state: WorldState): void {
  const { mask, highWater } = state;
  for (const { bit, columns } of state.layout.components) {
    for (const column of columns) {
      const codes = state.codes[column.index];
      for (let entity = 1; entity <= highWater; entity++) if (mask[entity] & bit) writer.writeSigned(codes[entity]);
    }
  }
}

function readColumns(
  reader: VarintReader,
  state: WorldState,
  afterCode?: (column: Column, entity: number) => void,
): void {
  const { mask, highWater } = state;
  for (const { bit, columns } of state.layout.components) {
    for (const column of columns) {
      const codes = state.codes[column.index];
      for (let entity = 1; entity <= highWater; entity++) {
        if ((mask[entity] & bit) === 0) continue;
        codes[entity] = readCode(reader, column);
        afterCode?.(column, entity);
      }
    }
  }
}

/** The first tick of an entity's history that a rewind can still reach. */
const oldestTick = (state: WorldState, entity: number): number =>
  Math.max(state.jumpTick[entity], state.tick - state.layout.rewindTicks + 1);

/** Only the entities whose past differs from their present, so that equal worlds give equal bytes. */
function writeHistory(writer: VarintWriter, state: WorldState, field: FieldHistory): void {
  const { mask, highWater, tick: now } = state;
  for (let entity = 1, previous = 0; entity <= highWater; entity++) {
    if (!field.hasTrack(entity) || (mask[entity] & field.bit) === 0) continue;
    const oldest = oldestTick(state, entity);
    let stillSince = now;
    while (stillSince > oldest && field.codeAt(entity, stillSince - 1) === field.codeAt(entity, now)) stillSince--;
    if (stillSince === oldest) continue;
    writer.write(entity - previous);
    previous = entity;
    // Most things move steadily, so a step is much like the one after it.
    for (let tick = now - 1, laterStep = 0; tick >= oldest; tick--) {
      const step = (field.codeAt(entity, tick) - field.codeAt(entity, tick + 1)) | 0;
      writer.writeSigned((step - laterStep) | 0);
      laterStep = step;
    }
  }
  writer.write(0);
}

function readHistory(reader: VarintReader, state: WorldState, field: FieldHistory): void {
  const { minCode, maxCode } = field.column;
  const { highWater, tick: now } = state;
  for (let entity = 0, distance; (distance = reader.read(highWater - entity)) > 0;) {
    entity += distance;
    for (let tick = now - 1, step = 0; tick >= oldestTick(state, entity); tick--) {
      step = (step + reader.readSigned(-MAX_INT32 - 1, MAX_INT32)) | 0;
      const code = (field.codeAt(entity, tick + 1) + step) | 0;
      field.setCodeAt(entity, tick, within(code, minCode, maxCode), now);
    }
  }
}

/** The two halves of each value's bits, since a stray one has no code. */
const wordsOf = (values: Float64Array): Int32Array =>
  new Int32Array(values.buffer, values.byteOffset, 2 * values.length);

/** What rules wrote far above the highest live entity, which the end of a tick does not clear. Normally nothing. */
function writeStrays(writer: VarintWriter, state: WorldState): void {
  for (const [column, values] of state.values.entries()) {
    const words = wordsOf(values);
    for (let entity = state.highWater + 1; entity < values.length; entity++) {
      if ((words[2 * entity] | words[2 * entity + 1]) === 0) continue;
      for (const word of [entity, column, words[2 * entity], words[2 * entity + 1]]) writer.write(word);
    }
  }
  writer.write(0);
}

function readStrays(reader: VarintReader, state: WorldState): void {
  const { maxEntities, columns } = state.layout;
  for (let entity; (entity = reader.read(maxEntities)) > 0;) {
    within(entity, state.highWater + 1, maxEntities);
    wordsOf(state.values[reader.read(columns.length - 1)]).set([reader.read(), reader.read()], 2 * entity);
  }
}

/** There every moving code is followed by all of its past, oldest first. */
function readColumnsOfFormat1(reader: VarintReader, state: WorldState, history: History): void {
  const changes: [field: FieldHistory, entity: number, tick: number, code: number][] = [];
  readColumns(reader, state, (column, entity) => {
    const field = history.fields.find((one) => one.column === column);
    for (let tick = oldestTick(state, entity); field && tick < state.tick; tick++) {
      const code = readCode(reader, column);
      if (code !== state.codes[column.index][entity]) changes.push([field, entity, tick, code]);
    }
  });
  history.restart(state);
  for (const [field, entity, tick, code] of changes) field.setCodeAt(entity, tick, code, state.tick);
}

/** What format 2 added. */
function writeAdditions(writer: VarintWriter, state: WorldState): void {
  writer.write(state.eras * EDITIONS + state.edition);
  for (let word = SFC32_WORDS; word < RANDOM_WORDS; word++) writer.write(state.random[word]);
  for (let player = 1; player <= state.layout.maxPlayers; player++) {
    writer.write(state.roles[player]);
    writer.write(state.leftTick[player]);
  }
}

function readAdditions(reader: VarintReader, state: WorldState): void {
  const age = reader.read(MAX_INT32);
  state.eras = Math.floor(age / EDITIONS);
  state.edition = within(age % EDITIONS, 1, LATEST_EDITION);
  for (let word = SFC32_WORDS; word < RANDOM_WORDS; word++) state.random[word] = reader.read();
  for (let player = 1; player <= state.layout.maxPlayers; player++) {
    state.roles[player] = reader.read(maxRole(state.layout));
    state.leftTick[player] = reader.read(state.tick);
  }
}
