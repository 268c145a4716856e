// A client written from docs/protocol.md alone. It imports nothing of the project, so it fails if the page is wrong.
import { createDecipheriv } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const vectors = JSON.parse(readFileSync(new URL('../../../../docs/protocol-vectors.json', import.meta.url), 'utf8'));
const { layout, player } = vectors;
const ticket = Buffer.from(vectors.ticket, 'base64');

const width = (most) => (most === 0 ? 0 : most.toString(2).length);
const mod = (value, size) => ((value % size) + size) % size;
const asSigned = (value, bits) => mod(value + 2 ** (bits - 1), 2 ** bits) - 2 ** (bits - 1);
const times = (count, read) => Array.from({ length: count }, read);
const utf8 = (bytes) => Buffer.from(bytes).toString();

function reader(bytes) {
  let at = 0;
  const u = (bits) => {
    if (at + bits > bytes.length * 8) throw new Error('read past the end');
    let value = 0;
    for (let bit = 0; bit < bits; bit++, at++) value += ((bytes[at >> 3] >> (at & 7)) & 1) * 2 ** bit;
    return value;
  };
  const unary = () => (u(1) ? 0 : 1 + unary());
  const golomb = (k, p = unary()) => (2 ** p + u(p) - 1) * 2 ** k + u(k);
  const signed = (k, value = golomb(k)) => (value % 2 ? -(value + 1) / 2 : value / 2);
  const near = (x) => x + asSigned(u(16) - x, 16);
  const code = (field) => field.minCode + u(width(field.maxCode - field.minCode));
  const value = ({ shape, scalar, maxBytes, maxLength, item }) => {
    if (shape === 'scalar') return code(scalar) * scalar.quantum;
    if (shape === 'text') return utf8(times(u(width(maxBytes)), () => u(8)));
    return times(u(width(maxLength)), () => code(item) * item.quantum);
  };
  const typed = (types) => {
    const { name, fields } = types[u(width(types.length - 1))];
    return { name, values: Object.fromEntries(fields.map((field) => [field.name, value(field.value)])) };
  };
  return { u, flag: () => u(1) === 1, unary, golomb, signed, near, code, typed, left: () => bytes.length * 8 - at };
}

/** One direction of a connection: the seal, the acks and the stream. */
function direction(key, headerBytes) {
  const stream = [];
  let [highest, newestData, lastAck, received, consumed] = [0, 0, 0, 0, 0];
  return {
    open(datagram) {
      const counter = reader(datagram.subarray(headerBytes - 2)).near(highest);
      const nonce = Buffer.alloc(12);
      nonce.writeUInt32LE(counter);
      const cipher = createDecipheriv('chacha20-poly1305', key, nonce, { authTagLength: 16 });
      cipher.setAAD(datagram.subarray(0, headerBytes)).setAuthTag(datagram.subarray(-16));
      const bits = reader(Buffer.concat([cipher.update(datagram.subarray(headerBytes, -16)), cipher.final()]));
      highest = Math.max(highest, counter);
      return { type: datagram[0], counter, bits };
    },
    data(bits, counter) {
      const late = counter < newestData;
      newestData = Math.max(newestData, counter);
      lastAck = bits.near(lastAck);
      if (bits.flag()) bits.u(8);
      while (bits.flag()) {
        const offset = bits.near(received);
        times(bits.golomb(4), (_, index) => (stream[offset + index] = bits.u(8)));
        while (stream[received] !== undefined) received++;
      }
      return { late, ack: lastAck, hasBody: bits.flag() };
    },
    *messages() {
      for (;;) {
        let [at, head] = [consumed, 0];
        do head += (stream[at] & 127) * 128 ** (at - consumed);
        while (stream[at++] & 128);
        if (at + (head >> 2) > received) return;
        consumed = at + (head >> 2);
        yield { kind: head & 3, bytes: Uint8Array.from(stream.slice(at, consumed)) };
      }
    },
  };
}

const visible = (column, own) => column.visibility === 'everyone' || (own && column.visibility === 'owner');
const componentsOf = (entity) => layout.components.filter((_, index) => (entity.mask >>> index) & 1);

function form(column, own) {
  const span = column.maxCode - column.minCode;
  const shift = own || span >= 2 ** 31 ? 0 : column.fineBits;
  const margin = 2 ** shift - 1;
  return { column, shift, bits: Math.max(shift + 1, width(span + 2 * margin)), floor: column.minCode - margin };
}

function fieldsOf(entity) {
  const own = entity.owner === player;
  const columns = componentsOf(entity).flatMap((component) => component.columns);
  return columns.filter((column) => visible(column, own)).map((column) => form(column, own));
}

function readEntities(bits, tick, tables) {
  const table = new Map(tables.get(Math.max(...tables.keys())));
  const complete = bits.flag();
  const mentioned = new Set();
  const count = bits.golomb(3);
  if (count > 0) {
    const gapOrder = bits.u(4);
    const age = bits.flag() ? bits.golomb(3) : NaN;
    const lagged = bits.flag();
    const readOrders = (own) => {
      const moving = layout.columns.filter((column) => column.moving && visible(column, own));
      return new Map(moving.map((column) => [column.index, [bits.u(4), bits.u(4)]]));
    };
    const [othersOrders, ownOrders] = [readOrders(false), bits.flag() && readOrders(true)];
    for (let read = 0, id = 0; read < count; read++) {
      id += 1 + bits.golomb(gapOrder);
      mentioned.add(id);
      const back = age + (lagged ? bits.golomb(0) : 0);
      const op = bits.unary();
      if (op === 4 || op === 5) table.delete(id);
      if (op === 6 && tick - bits.golomb(2) <= table.get(id)?.trueAt) table.set(id, { ...table.get(id), trueAt: tick });
      if (op >= 3) continue;
      const entity = op === 2 ? readHead(bits) : structuredClone(tables.get(tick - back).get(id));
      for (const { column, shift, bits: size } of fieldsOf(entity)) {
        const set = (steps, slope) => {
          const origin = mod((steps - (Math.imul(slope, tick) >>> shift)) << shift, 2 ** size);
          entity.lines[column.index] = { origin, slope };
        };
        const n = size - shift;
        const { origin, slope } = entity.lines[column.index] ?? {};
        if (op === 2) {
          const first = column.moving && bits.flag() ? bits.signed(4 + column.fineBits) : 0;
          set(bits.u(n), first);
        } else if (op === 0 ? !column.moving : !bits.flag()) continue;
        else if (column.moving) {
          const [turnOrder, errorOrder] = (entity.owner === player ? ownOrders : othersOrders).get(column.index);
          const turn = bits.signed(turnOrder);
          const expected = (origin + Math.imul(slope, tick) + (Math.imul(turn, back + 1) >> 1)) >>> shift;
          set(expected + bits.signed(errorOrder), asSigned(slope + turn, size));
        } else set(n >= 6 && bits.flag() ? (origin >>> shift) + asSigned(bits.u(n >> 1), n >> 1) : bits.u(n), 0);
      }
      table.set(id, { ...entity, trueAt: tick });
    }
  }
  if (complete) for (const [id, entity] of table) if (!mentioned.has(id)) table.set(id, { ...entity, trueAt: tick });
  tables.set(tick, table);
  for (const old of [...tables.keys()].slice(0, -Math.max(8, Math.ceil(layout.sendRate * 0.55)))) tables.delete(old);
}

function readHead(bits) {
  const owner = bits.flag() ? bits.u(width(layout.maxPlayers)) : 0;
  const head = { owner, generation: bits.u(6), teleports: bits.golomb(0), mask: bits.u(layout.components.length) };
  return { ...head, birth: owner === player && bits.flag() ? bits.u(32) : 0, lines: [] };
}

function describeEntity([id, entity]) {
  const own = entity.owner === player;
  const valueOf = (column) => {
    const { bits, floor } = form(column, own);
    const { origin, slope } = entity.lines[column.index];
    const code = floor + mod(origin + slope * entity.trueAt - floor, 2 ** bits);
    return [column.name, Math.min(column.maxCode, Math.max(column.minCode, code)) * column.quantum];
  };
  const components = componentsOf(entity).map(({ name, columns }) => [
    name,
    Object.fromEntries(columns.filter((column) => visible(column, own)).map(valueOf)),
  ]);
  return { id, owner: entity.owner, components: Object.fromEntries(components) };
}

const cellFields = [layout.match, ...times(layout.maxPlayers, () => layout.player)].flatMap(({ fields }) =>
  fields.flatMap((field) => times(field.cellCount, () => field.cell)),
);

function readCells(bits, cells) {
  let cell = -1;
  while (bits.flag()) {
    cell = cell < 0 ? bits.u(width(cells.length - 1)) : (cell + 1 + bits.golomb(0)) % cells.length;
    const field = cellFields[cell];
    cells[cell] = (field.minCode > 0 || field.maxCode < 0) && bits.flag() ? 0 : bits.code(field);
  }
  const complete = cell < 0 || bits.flag();
  return complete || (bits.flag(), bits.flag());
}

function readBacklog(bits) {
  [8, 8, 0].forEach((order) => bits.golomb(order));
  bits.flag();
  return times(bits.golomb(0), () => (bits.golomb(0), bits.unary(), bits.typed(layout.events)));
}

function describeRow({ fields }, first, own, cells, completeCells) {
  const valueOf = ({ name, shape, cell, firstCell, cellCount }) => {
    const codes = (shape === 'text' ? completeCells : cells).slice(first + firstCell, first + firstCell + cellCount);
    if (shape === 'text') return [name, utf8(codes).replace(/\0+$/, '')];
    return [name, shape === 'scalar' ? codes[0] * cell.quantum : codes.map((code) => code * cell.quantum)];
  };
  return Object.fromEntries(fields.filter((field) => visible(field, own)).map(valueOf));
}

test('the room’s datagrams in the vectors decode, by the document alone, to each step’s state and events', () => {
  const room = direction(ticket.subarray(35), 3);
  const [tables, roster, controls] = [new Map(), new Map(), []];
  const cells = cellFields.map(() => 0);
  let [tick, completeCells] = [0, [...cells]];
  const readEvent = (bits) => (bits.near(tick), bits.unary(), bits.typed(layout.events));
  for (const [index, step] of vectors.steps.entries()) {
    if (step.from !== 'room') continue;
    const { type, counter, bits } = room.open(Buffer.from(step.datagram, 'hex'));
    const events = [];
    const { late, hasBody } = type === 1 && room.data(bits, counter);
    for (const { kind, bytes } of room.messages()) {
      if (kind === 2) events.push(readEvent(reader(bytes)));
      if (kind === 3 && bytes[0] === 0) expect(readBacklog(reader(bytes.subarray(1)))).toEqual([]);
      if (kind !== 0) continue;
      const control = JSON.parse(utf8(bytes));
      controls.push(control.type);
      for (const member of control.roster ?? (control.member ? [control.member] : [])) roster.set(member.id, member);
      if (control.type === 'gone') roster.delete(control.id);
    }
    if (hasBody) {
      const at = bits.flag() ? bits.near(tick) : (expect(bits.u(2)).toBe(0), bits.u(32));
      tick = Math.max(tick, at);
      bits.flag();
      if (bits.flag()) bits.signed(2);
      while (bits.flag()) events.push(readEvent(bits));
      if (!late) {
        if (readCells(bits, cells)) completeCells = [...cells];
        readEntities(bits, tick, tables);
        expect(bits.left(), `step ${index}`).toBeLessThan(8);
      }
    }
    const players = [...roster.values()].filter((member) => member.player).sort((a, b) => a.player - b.player);
    const firstCell = (number) => layout.match.cellCount + (number - 1) * layout.player.cellCount;
    const state = {
      tick,
      match: describeRow(layout.match, 0, false, cells, completeCells),
      players: players.map((member) => ({
        player: member.player,
        name: member.name,
        ...describeRow(layout.player, firstCell(member.player), member.player === player, cells, completeCells),
      })),
      entities: [...(tables.get(tick) ?? [])].sort(([a], [b]) => a - b).map(describeEntity),
    };
    expect({ state, events }, `step ${index}`).toEqual({ state: step.state, events: step.events });
  }
  expect([controls[0], controls.at(-1)]).toEqual(['welcome', 'goodbye']);
});

test('the client’s datagrams in the vectors decode, by the document alone, to the last bit', () => {
  const client = direction(ticket.subarray(3, 35), 5);
  const room = direction(ticket.subarray(35), 3);
  const lag = { name: 'lag', minCode: 0, maxCode: 16 * layout.rewindTicks, initialCode: 0 };
  const [tokens, sent, said, inputs] = [[], [0], [], new Map()];
  for (const step of vectors.steps) {
    const datagram = Buffer.from(step.datagram, 'hex');
    const { type, counter, bits } = (step.from === 'room' ? room : client).open(datagram);
    if (step.from === 'room') {
      if (type === 3) tokens.push(bits.u(32));
      else sent.push(counter);
      continue;
    }
    expect(datagram.readUInt16LE(1)).toBe(ticket.readUInt16LE(1));
    if (type === 2) expect(times(9, () => bits.u(32))).toEqual(times(9, () => 0));
    if (type === 4) expect([tokens.includes(bits.u(32)), bits.u(32), bits.u(32)]).toEqual([true, layout.hash, 0]);
    if (type === 1) {
      const { ack, hasBody } = client.data(bits, counter);
      expect(sent).toContain(ack);
      const count = hasBody ? (bits.u(5), bits.golomb(0)) : 0;
      const lastTick = count && bits.u(16);
      const fields = [...layout.input, lag];
      let codes = fields.map((field) => field.initialCode);
      times(count, () => {
        const begins = lastTick - bits.golomb(2);
        const isSent = (field) => width(field.maxCode - field.minCode) <= 1 || bits.flag();
        codes = fields.map((field, index) => (isSent(field) ? bits.code(field) : codes[index]));
        inputs.set(begins, codes);
      });
    }
    expect(bits.left()).toBeLessThan(8);
    for (const { kind, bytes } of client.messages()) {
      said.push(kind === 0 ? JSON.parse(utf8(bytes)) : reader(bytes).typed(layout.commands));
    }
  }
  expect(said).toEqual([
    { name: 'say', values: { count: 0, about: 2 } },
    { type: 'chat', text: 'hello' },
  ]);
  expect([...new Set([...inputs.values()].map(String))]).toEqual(['0,0,0', '-2,1,0']);
});
