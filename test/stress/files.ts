// Mutants of tickets, offers and all that is stored, with any checksums made right again.
import assert from 'node:assert/strict';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { TestRoom } from 'roomkeep/testing';
import { decodeCheckpoint, describeReplay, dropOldestParts, encodeCheckpoint, encodeIncrement } from '#core/record';
import { notesOf, replayChunksOf, verifyReplay } from '#core/record';
import { GameInstance, undeliveredReports } from '#core/room';
import { Frame, Simulation } from '#core/sim';
import { decodeTicket, encodeTicket, newCredentials } from '#core/wire';
import { BuildStore, packageFolder } from '#server/builds';
import { openDirectory, StoredRecord } from '#server/cluster';
import { sanitizeOffer } from '#server/gateway';
import { blockLength, bytesOf, ENVELOPE_BYTES, writeBlock, writeJson } from '../../packages/core/record/src/block.js';
import { scriptName } from '../../packages/server/builds/src/load.js';
import { decodeChunk, encodeChunk } from '../../packages/core/record/src/chunk.js';
import frozenGame from '../../packages/core/record/test/frozen/rules.js';
import { loadRatings } from '../../packages/server/cluster/src/directory/folder/rating-file.js';
import { encodeLogEntry, framesInLog } from '../../packages/server/cluster/src/directory/log-entry.js';
import { ended, keepAll, room as storedRoom } from '../../packages/server/cluster/test/records.js';
import { findResumePoint } from '../../packages/server/host/src/resume-point.js';
import { LOCKSTEP_LINK, lockstepGame, snapshotGame, worldGame } from './games.js';

const GAMES = [snapshotGame({ tickRate: 10 }, true), worldGame, worldGame, lockstepGame];
const FROZEN_CHECKPOINT = 'packages/core/record/test/frozen/match.checkpoint';

/** The files of a data folder of version 1 whose paths match, as pairs of path and bytes. */
function frozenFiles(paths) {
  const { files } = JSON.parse(readFileSync(join(packageFolder(), 'test/durability/frozen/folder.json'), 'utf8'));
  return Object.entries(files).flatMap(([path, text]) =>
    paths.test(path) ? [[path, Buffer.from(text, 'base64')]] : [],
  );
}

/** Each has the `record` of a room that was waiting, running or ended. */
export const roomFilesOfVersion1 = () => frozenFiles(/^rooms.*json$/).map(([, bytes]) => JSON.parse(bytes));

/** What `action` returns, or undefined if it throws an error of one of these names. */
function unlessRefused(names, action) {
  try {
    return action();
  } catch (error) {
    if (!names.includes(error.name)) throw error;
  }
}

function repeat(count, action) {
  for (let done = 0; done < count; done++) action(done);
  return count;
}

function shortMatch(chance) {
  const game = chance.pick(GAMES);
  const room = new TestRoom(game, { seed: chance.below(1e6), lockstep: game.schema.lockstep && LOCKSTEP_LINK });
  const client = room.join({ rules: false, arrival: game.schema.arrival && { coins: 3, title: 'é' } });
  repeat(4, (count) => {
    room.run(300);
    client.command('say', { count, about: [1], words: 'né' });
    if (!game.schema.lockstep) client.setInput({ steer: count });
    room.send('gift', { to: client.member.id, note: 'é' });
    // A world's replay begins a part here.
    if (count === 1) room.move();
    if (count === 2) room.save();
  });
  room.run(100);
  return { game, room };
}

const mutatedBlock = (kind, block, chance) => writeBlock(kind, chance.mutate(block.subarray(ENVELOPE_BYTES)));

/** Mutated in its bytes, or in the values of its description, which has the schema and the back end's notes. */
export function mutatedCheckpoint(checkpoint, chance) {
  if (chance.oneIn(4)) return mutatedBlock('checkpoint', checkpoint, chance);
  const { world, room, replayBytes, ...described } = decodeCheckpoint(checkpoint);
  const part = chance.pick(Object.keys(described));
  const start = bytesOf((writer) => {
    writer.write(replayBytes, 32);
    writeJson(writer, { ...described, [part]: chance.mutateJson(described[part]), worldBytes: world.length });
  });
  return writeBlock('checkpoint', start, world, room);
}

/** A match that has reports to deliver, and events that its client lacks. For a move, what the client has is saved too. */
function matchWithBacklogs(chance) {
  const { room } = shortMatch(chance);
  room.clients[0].link.loss = 1;
  room.instance.match.backEnd.markDelivered = () => {};
  room.send('gift', { to: 0, note: '' });
  room.run(700);
  return room;
}

/** All that a host and a match's thread do with what was stored. Only the thread may refuse what the host has passed. */
function resume(room, stored) {
  const point = unlessRefused(['RecordError'], () => findResumePoint(stored, () => {}));
  if (!point) return;
  const { checkpoint, increments } = point;
  for (const { number, name } of undeliveredReports(checkpoint, increments))
    assert(Number.isInteger(number) && typeof name === 'string');
  replayChunksOf(increments);
  const config = { ...room.instance.config, checkpoint, increments, notify() {}, ended() {} };
  const instance = unlessRefused(['RecordError', 'SaveError'], () => new GameInstance(config, 0));
  instance?.advance(3000);
  instance?.advance(3200);
  instance?.match.save();
}

export function fuzzTickets(chance) {
  const randomBytes = (length) => Uint8Array.from({ length }, () => chance.below(256));
  const credentials = newCredentials(randomBytes, 1 + chance.below(0xffff));
  const ticket = encodeTicket(credentials);
  assert.deepEqual(decodeTicket(ticket), credentials);
  const forms = { latin1: new Uint8Array(Buffer.from(ticket)), base64: new Uint8Array(Buffer.from(ticket, 'base64')) };
  return repeat(2000, (count) => {
    const form = count % 2 === 0 ? 'latin1' : 'base64';
    const mutant = Buffer.from(chance.mutate(forms[form])).toString(form);
    const decoded = unlessRefused(['MalformedError'], () => decodeTicket(mutant));
    assert(!decoded || (decoded.clientKey.length === 32 && decoded.serverKey.length === 32));
  });
}

export function fuzzWorlds(chance) {
  const match = shortMatch(chance);
  const inFormat1 = decodeCheckpoint(readFileSync(join(packageFolder(), FROZEN_CHECKPOINT)));
  const [game, save] = chance.oneIn(5)
    ? [frozenGame, Uint8Array.from(inFormat1.world)]
    : [match.game, match.room.simulation.save()];
  const simulation = new Simulation(game, { seed: 1 });
  const frame = new Frame(simulation.layout);
  frame.viewLag.fill(40);
  return repeat(1000, () => {
    const mutant = chance.mutate(save);
    if (!unlessRefused(['SaveError'], () => simulation.restore(mutant) ?? true)) return;
    simulation.step(frame);
    simulation.restore(simulation.save());
  });
}

export function fuzzCheckpoints(chance) {
  const room = matchWithBacklogs(chance);
  const { checkpoint } = chance.below(2) === 0 ? room.save() : room.instance.suspend();
  const decoded = decodeCheckpoint(checkpoint);
  assert.deepEqual(encodeCheckpoint(decoded), checkpoint);
  return repeat(4000, (count) => {
    if (count % 50 !== 0)
      return unlessRefused(['RecordError'], () => decodeCheckpoint(mutatedBlock('checkpoint', checkpoint, chance)));
    const mutant = chance.oneIn(2)
      ? encodeCheckpoint({ ...decoded, room: chance.mutate(decoded.room) })
      : mutatedCheckpoint(checkpoint, chance);
    resume(room, { checkpoints: [mutant], frames: new Uint8Array() });
  });
}

/** In a host's log, beside another room's. */
export function fuzzIncrements(chance) {
  const room = matchWithBacklogs(chance);
  const { checkpoint } = room.save();
  const increments = [0, 1, 2].map(() => {
    room.send('gift', { to: 1, note: 'é' });
    room.run(200);
    return room.instance.match.increment().bytes;
  });
  const [record, other] = [1, 2].map((epoch) => ({ id: 'room', epoch }));
  const entryOf = (frames) => encodeLogEntry([other, record].map((record) => ({ record, frames })));
  const entries = increments.map((frames) => new Uint8Array(entryOf(frames)));
  assert.deepEqual(
    findResumePoint({ checkpoints: [checkpoint], frames: framesInLog(entries, record) }).increments,
    increments,
  );
  return repeat(200, () => {
    const index = chance.below(entries.length);
    const payload = increments[index].subarray(ENVELOPE_BYTES);
    const [chunk, rest] = [payload.subarray(0, blockLength(payload)), payload.subarray(blockLength(payload))];
    const notes = notesOf(checkpoint, [increments[index]]).at(-1) ?? {};
    const mutate = chance.pick([
      () => chance.mutate(entries[index]),
      () => entryOf(writeBlock('increment', mutatedChunk(chunk, chance), rest)),
      () => entryOf(writeBlock('increment', chunk, chance.mutate(rest))),
      () => entryOf(encodeIncrement(chunk, decodeCheckpoint(checkpoint).room, chance.mutateJson(notes))),
    ]);
    resume(room, { checkpoints: [checkpoint], frames: framesInLog(entries.with(index, mutate()), record) });
  });
}

function mutatedChunk(block, chance) {
  const chunk = decodeChunk(block);
  const { names, builds } = chance.mutateJson({ names: chunk.names, builds: chunk.builds }) ?? {};
  // The encoder, which makes the mutant, compares each one's length with 0.
  const canBeEncoded = (notes) => notes && typeof notes.length !== 'object';
  return canBeEncoded(names) && canBeEncoded(builds) && chance.oneIn(4)
    ? encodeChunk({ ...chunk, names, builds })
    : mutatedBlock('chunk', block, chance);
}

export function fuzzReplays(chance) {
  const { game, room } = shortMatch(chance);
  room.close();
  const blocks = [];
  for (let rest = room.replay(); rest.length > 0; rest = rest.subarray(blockLength(rest)))
    blocks.push(rest.subarray(0, blockLength(rest)));
  assert(verifyReplay(Buffer.concat(blocks), () => game).ok);
  return repeat(1000, (count) => {
    const index = chance.below(blocks.length);
    const mutant = index ? mutatedChunk(blocks[index], chance) : mutatedBlock('replay', blocks[0], chance);
    const file = Buffer.concat(blocks.with(index, mutant));
    unlessRefused(['RecordError'], () => {
      const kept = count % 3 === 0 ? dropOldestParts(file, 0) : file;
      return count % 8 === 0 ? verifyReplay(kept, () => game) : describeReplay(kept);
    });
  });
}

export async function fuzzRatings(chance) {
  const rows = { 'guest:b0': { name: 'Bo', skill: -1.5, certainty: 0.125, matches: 1 } };
  const line = { version: 2, room: 'room', table: '["duel","ranked"]', rows };
  const folder = await mkdtemp(join(tmpdir(), 'roomkeep-'));
  const path = join(folder, 'ratings.jsonl');
  const honest = `${JSON.stringify({ ...line, room: 'other', table: 'honest' })}\n`;
  try {
    for (let count = 0; count < 50; count++) {
      const mutant = chance.oneIn(2)
        ? Buffer.from(JSON.stringify(chance.mutateJson(line)))
        : chance.mutate(new TextEncoder().encode(JSON.stringify(line)));
      await writeFile(path, Buffer.concat([Buffer.from(honest), mutant]));
      // A refusal names the file.
      const tables = await loadRatings(path, () => false).catch((error) => assert(error.message.includes(path), error));
      if (tables) assert.deepEqual(Object.fromEntries(tables.get('honest').rows), rows);
      for (const { name, ...numbers } of [...(tables?.values() ?? [])].flatMap((table) => [...table.rows.values()])) {
        assert(typeof name === 'string' && Object.values(numbers).every(Number.isFinite), `${mutant} is let in`);
        const departed = [{ id: 1, player: 1, team: 0, name, reason: 'left', standing: numbers }];
        assert(StoredRecord.safeParse(storedRoom('room', { departed })).success, `${mutant} would spoil a record`);
      }
    }
    return 50;
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** One file of a data folder is mutated. The store opens with the other room whole, and names what it cannot read. */
export async function fuzzFolders(chance) {
  const folder = await mkdtemp(join(tmpdir(), 'roomkeep-'));
  const [other, record] = [storedRoom('other'), chance.pick([(open) => open, ended])(storedRoom('room'))];
  const entry = encodeLogEntry([other, record].map((record) => ({ record, frames: Buffer.from(record.id) })));
  const old = chance.oneIn(3) && chance.pick(roomFilesOfVersion1());
  const files = {
    'rooms/room.json': old
      ? { ...old, record: { ...old.record, id: record.id } }
      : { record, stage: record.end ? 'undelivered' : 'listed' },
    'values.json': old ? { token: 'hush' } : { version: 2, values: { token: 'hush' } },
  };
  const oldCheckpoints = old ? frozenFiles(new RegExp(`${old.record.id}.checkpoint`)) : [];
  try {
    for (const name of ['rooms', 'frames']) await mkdir(join(folder, name));
    await writeFile(join(folder, 'rooms/other.json'), JSON.stringify({ record: other, stage: 'listed' }));
    for (let count = 0; count < 10; count++) {
      const damaged = chance.oneIn(4) ? 'values.json' : 'rooms/room.json';
      for (const [name, value] of Object.entries(files))
        await writeFile(join(folder, name), name === damaged ? chance.mutateJsonText(value) : JSON.stringify(value));
      for (const [path, bytes] of oldCheckpoints)
        await writeFile(join(folder, path.replace(old.record.id, record.id)), chance.mutate(bytes));
      await writeFile(join(folder, 'frames/b.1'), Buffer.concat([entry, chance.mutate(entry)]));
      await rm(join(folder, 'rooms/other.frames'), { force: true });

      const named = [];
      const directory = await openDirectory({ dataDir: folder, log: { warn: ({ path }) => named.push(path) } }).catch(
        (error) => assert(damaged === 'values.json' && error.message.includes(folder), error),
      );
      if (!directory) continue;
      try {
        assert((await directory.room('room')) || named.includes(join(folder, damaged)), 'a room is lost unnamed');
        await directory.takeResults(10, 0);
        await directory.prune({ ...keepAll, maxRooms: 0 });
        assert.deepEqual(await directory.roomByCode(other.code), other);
        assert((await directory.listRooms('live', { limit: 9 })).rooms.some(({ id }) => id === other.id));
        assert.match(Buffer.from((await directory.store.readMatch(other.id)).frames).toString(), /^other/);
      } finally {
        await directory.close();
      }
    }
    return 10;
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** One file of a build that is no longer served is mutated. Its rules are the stored ones or none. */
export async function fuzzBuilds(chance) {
  const folder = await mkdtemp(join(tmpdir(), 'roomkeep-'));
  const build = '1cbd03090b8f840d';
  const store = new BuildStore(join(folder, 'builds'));
  const stored = frozenFiles(new RegExp(`${build}/(rules|browser)`)).map(([path, bytes]) => [
    join(folder, path),
    bytes,
  ]);
  const [view, rules] = stored;
  const map = { version: 3, sources: ['rules.ts', 'a%20b.ts'], names: [], mappings: 'AAAA,ICCI;AACA' };
  const isRefused = (error) => assert(error.name === 'BuildError', error);
  const inBuild = (name) => join(dirname(rules[0]), name);

  async function readRules() {
    const mutant = Buffer.from(chance.mutate(rules[1]));
    await writeFile(rules[0], mutant);
    const games = [await store.rules(build).catch(isRefused), (await store.earlier({}, build))?.game];
    for (const game of games) assert.equal(!!game, mutant.equals(rules[1]));
  }
  async function readMap() {
    await writeFile(inBuild('rules.map'), chance.mutateJsonText(map));
    const frames = await store.authorsFrames(build, `Error\n    at step (${scriptName(build)}#0:1:9)`);
    assert.match(frames.join(), /^ {4}at step \(/);
  }
  async function readCheck() {
    await store.notePassedCheck(build, chance.mutateJsonText(0.125));
    const tickMs = await store.checkedTickMs(build);
    assert(tickMs === undefined || (tickMs > 0 && Number.isFinite(tickMs)), `a tick takes ${tickMs} ms`);
  }
  async function readView() {
    await writeFile(view[0], chance.mutate(view[1]));
    await store.browserModule('relics', build).then(({ code }) => assert.equal(typeof code, 'string'), isRefused);
  }

  try {
    await mkdir(inBuild(''), { recursive: true });
    // A view that still parses is linked, which takes as long as hundreds of the others.
    for (let count = 0; count < 50; count++)
      await chance.weighted([
        [33, readRules],
        [33, readMap],
        [33, readCheck],
        [1, readView],
      ])();
    return 50;
  } finally {
    await rm(folder, { recursive: true });
  }
}

export const OFFER = `v=0
m=application 9 UDP/DTLS/SCTP webrtc-datachannel
c=IN IP4 192.0.2.7
a=candidate:1 1 udp 2113937151 192.0.2.7 4000 typ host
a=ice-ufrag:Ab+d
a=ice-pwd:${'p/'.repeat(12)}
a=fingerprint:sha-256 ${Array(32).fill('A0').join(':')}
a=mid:0
`.replaceAll('\n', '\r\n');

/** What reaches the native library is the same lines of plain text, with no address of the client's. */
export function fuzzOffers(chance) {
  const namesIn = (sdp) => sdp.split('\r\n').map((line) => line.split(':')[0]);
  const names = namesIn(sanitizeOffer(OFFER));
  return repeat(2000, () => {
    const mutant = Buffer.from(chance.mutate(new TextEncoder().encode(OFFER))).toString();
    const passed = unlessRefused(['ApiError'], () => sanitizeOffer(mutant));
    if (!passed) return;
    assert.deepEqual(namesIn(passed), names);
    assert.match(passed.replaceAll('0.0.0.0', ''), /^([\w =:+/-]+\r\n)+$/);
  });
}
