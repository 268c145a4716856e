// Mutants of tickets, and of saved worlds, checkpoints and replays with their checksums made right again.
import assert from 'node:assert/strict';
import { TestRoom } from 'roomkeep/testing';
import { decodeCheckpoint, describeReplay, encodeCheckpoint, verifyReplay } from '#core/record';
import { Frame, Simulation } from '#core/sim';
import { decodeTicket, encodeTicket, newCredentials } from '#core/wire';
import { blockLength, ENVELOPE_BYTES, writeBlock } from '../../packages/core/record/src/block.js';
import { LOCKSTEP_LINK, lockstepGame, snapshotGame } from './games.js';

const GAMES = [snapshotGame({ tickRate: 10 }, true, true), lockstepGame];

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
  const client = room.join({ rules: false });
  repeat(4, (count) => {
    room.run(300);
    client.command('say', { count, about: [1], words: 'né' });
    if (!game.schema.lockstep) client.setInput({ steer: count });
    if (count === 2) room.save();
  });
  room.run(100);
  return { game, room };
}

const mutatedBlock = (kind, block, chance) => writeBlock(kind, chance.mutate(block.subarray(ENVELOPE_BYTES)));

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
  const { game, room } = shortMatch(chance);
  const save = room.simulation.save();
  const simulation = new Simulation(game, { seed: 1 });
  const frame = new Frame(simulation.layout);
  return repeat(1000, () => {
    const mutant = chance.mutate(save);
    if (unlessRefused(['SaveError'], () => simulation.restore(mutant) ?? true)) simulation.step(frame);
  });
}

export function fuzzCheckpoints(chance) {
  const { room } = shortMatch(chance);
  // Events that a client lacks are in the room's part, and for a move so is what it has of the world.
  room.clients[0].link.loss = 1;
  room.run(700);
  const { checkpoint } = chance.below(2) === 0 ? room.save() : room.instance.suspend();
  const decoded = decodeCheckpoint(checkpoint);
  assert.deepEqual(encodeCheckpoint(decoded), checkpoint);
  return repeat(4000, (count) => {
    if (count % 100 !== 0)
      return unlessRefused(['RecordError'], () => decodeCheckpoint(mutatedBlock('checkpoint', checkpoint, chance)));
    // The room's own part is read only by a room.
    const mutant = encodeCheckpoint({ ...decoded, room: chance.mutate(decoded.room) });
    unlessRefused(['RecordError'], () => room.restore({ checkpoint: mutant }));
    room.instance.advance(room.nowMs + 3000);
  });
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
    const file = Buffer.concat(blocks.with(index, mutatedBlock(index ? 'chunk' : 'replay', blocks[index], chance)));
    unlessRefused(['RecordError'], () => (count % 8 === 0 ? verifyReplay(file, () => game) : describeReplay(file)));
  });
}
