// One end of a live connection sends mutants of its own packets and messages, each under a valid seal.
import assert from 'node:assert/strict';
import { TestRoom } from 'roomkeep/testing';
import { CONTROL_MESSAGE, encodeControl, MAX_DATAGRAM_BYTES, PacketType, sealingBytes } from '#core/wire';
import { LOCKSTEP_LINK, lockstepGame, snapshotGame, worldGame } from './games.js';

const GAMES = [
  snapshotGame({ tickRate: 10 }, true),
  worldGame,
  // A first snapshot then has no room for every entity.
  snapshotGame({ tickRate: 10, bytesPerSecond: 1000 }, false),
  lockstepGame,
];
const CONNECTIONS = 12;
/** An attack is over before its baselines are too old, and within a connection's allowance of packets. */
const ROUNDS = 8;
const MUTANTS_PER_PACKET = 48;
const ROUND_MS = 100;

/** `role` is the end that lies. Returns how many mutated datagrams the other end was given. */
export function fuzzPackets(role, chance) {
  const game = chance.pick(GAMES);
  const lockstep = game.schema.lockstep && LOCKSTEP_LINK;
  const room = new TestRoom(game, {
    seed: chance.below(1e6),
    link: { latencyMs: 10 },
    options: { crowd: chance.pick([4, 24]) },
    lockstep,
  });
  const witness = room.join({ rules: false });
  let [client, inputs, excusedDrops] = [undefined, 0, 0];
  witness.on('status', (status) => assert(status === 'connected' || excusedDrops-- > 0, 'another player is dropped'));
  const act = () => {
    if (client.player === 0) return;
    if (!lockstep)
      client.setInput({ steer: chance.below(7) - 3, jump: chance.below(2), target: chance.below(5), friend: 1 });
    client.command('say', { about: [1 + chance.below(4)], words: 'né', to: 1 });
    if (chance.below(4) === 0) client.chat('hello', { team: chance.oneIn(2) });
    if (chance.oneIn(4)) room.send('gift', { to: client.member.id, note: 'é' });
  };

  for (let connection = 0; connection < CONNECTIONS; connection++) {
    // The next connection then begins with the events that it missed, and goes on from the world that it has.
    if (chance.oneIn(6) && witness.status === 'connected') {
      room.move();
      excusedDrops++;
    }
    if (connection % 4 === 0 || client.status === 'closed') {
      if (client) room.kick(room.clients.pop());
      client = room.join({ spectator: chance.below(8) === 0 });
    } else client.rejoin();
    if (client.status === 'closed') continue;
    const roomsEnd = [...room.instance.connections.byId.values()].at(-1);
    const liar = role === 'room' ? roomsEnd : client.connection;
    const { sealer } = liar;
    if (chance.below(3) === 0) mutateMessages(liar, chance);
    room.run(chance.pick([1, 6, 6]) * ROUND_MS);

    const mutants = [];
    const seal = sealer.seal.bind(sealer);
    sealer.seal = (type, payload) => {
      const honest = seal(type, payload).slice();
      for (let count = 0; count < MUTANTS_PER_PACKET && mutants.length < MUTANTS_PER_PACKET; count++) {
        const mutant = chance.mutate(payload, MAX_DATAGRAM_BYTES - sealingBytes(role));
        mutants.push(seal(chance.below(32) === 0 ? chance.pick(Object.values(PacketType)) : type, mutant).slice());
      }
      return honest;
    };
    for (let round = 0; round < ROUNDS; round++) {
      act();
      // The mutants arrive ahead of their original, so that what they carry is news.
      const endMs = room.nowMs + ROUND_MS;
      room.runUntil(() => mutants.length > 0 || room.nowMs >= endMs);
      const { flood, connection: unknown } = room.counters.dropped;
      for (const mutant of mutants.splice(0)) {
        if (role === 'client') room.instance.receive(mutant, client.address, room.nowMs);
        else if (client.connection?.sealer.credentials.connectionId === roomsEnd.id) client.receive(mutant);
        else break;
        inputs++;
      }
      inputs -= room.counters.dropped.flood - flood + room.counters.dropped.connection - unknown;
      if (role === 'room') void [client.scene(), client.state()];
    }
    sealer.seal = seal;
  }

  // Long enough for a handshake after a last move.
  room.run(10 * ROUND_MS);
  assert.deepEqual([room.end, witness.status], [undefined, 'connected']);
  assert.equal(room.counters.skippedTicks, 0);
  return inputs;
}

/** A mutated packet seldom leaves the stream's framing whole, so some connections spoil messages before they are framed. */
function mutateMessages(end, chance) {
  const establish = end.establish.bind(end);
  end.establish = (...given) => {
    const channel = establish(...given);
    const send = channel.send.bind(channel);
    channel.send = (kind, message) => {
      const json = kind === CONTROL_MESSAGE && chance.oneIn(2) && JSON.parse(Buffer.from(message).toString());
      const mutant = json ? encodeControl(chance.mutateJson(json)) : chance.mutate(message);
      send(chance.oneIn(8) ? chance.below(4) : kind, mutant);
      send(kind, message);
    };
    return channel;
  };
}
