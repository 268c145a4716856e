// The vectors in docs/ are what other clients are written against. If this fails, the protocol has changed.
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { encodeTicket } from '#core/wire';
import { ordersGame } from '../../lockstep/test/support.js';
import { churnGame } from '../../snapshot/test/churn.js';

const hex = (bytes) => Buffer.from(bytes).toString('hex');

/** Notes what one client sends and decodes while `play` runs, until it has left. */
function vectorsOf(room, joining, play) {
  const steps = [];
  let ticket;
  const ticketFor = room.ticketFor.bind(room);
  room.ticketFor = (member) => {
    const credentials = ticketFor(member);
    ticket = encodeTicket(credentials);
    return credentials;
  };

  const client = room.join({ name: 'Zoë', ...joining });
  const [receive, transmit] = [client.receive.bind(client), client.transmit.bind(client)];
  let events = [];
  client.on('event', (name, values) => events.push({ name, values }));
  client.transmit = (datagram) => transmit(datagram, steps.push({ from: 'client', datagram: hex(datagram) }));
  client.receive = (datagram) => {
    const step = { from: 'room', datagram: hex(datagram) };
    steps.push(step);
    events = [];
    receive(datagram);
    Object.assign(step, { events, state: client.state() });
  };

  play(client);
  client.leave();
  room.runUntil(() => client.status === 'closed');

  const lines = steps.map((step) => `    ${JSON.stringify(step)}`).join(',\n');
  const head = Object.entries({ ticket, player: client.player, layout: room.simulation.layout });
  return `{\n${head.map(([name, value]) => `  "${name}": ${JSON.stringify(value)},\n`).join('')}  "steps": [\n${lines}\n  ]\n}\n`;
}

const link = { latencyMs: 60, loss: 0.1 };

it('the test vectors are what the code sends and decodes', async () => {
  const game = { ...churnGame, schema: { ...churnGame.schema, tickRate: 60, sendRate: 10, bytesPerSecond: 1500 } };
  const room = new TestRoom(game, { seed: 5, options: { crowd: 14 }, link });
  const vectors = vectorsOf(room, { rules: false }, (client) => {
    room.run(1000);
    const [owned] = room.world.query(room.world.Body);
    room.world.setOwner(owned, client.player);
    room.world.add(owned, { Look: { size: 2.3, fuel: 7 }, Secret: { code: 1234 } });
    client.setInput({ steer: -2, jump: true });
    client.command('say', { count: 0, about: client.state().entities[0].id });
    client.chat('hello');
    room.run(2500);
  });
  await expect(vectors).toMatchFileSnapshot('../../../../docs/protocol-vectors.json');
});

it('so are those of lockstep', async () => {
  const room = new TestRoom(ordersGame(), { seed: 5, link });
  const vectors = vectorsOf(room, {}, (client) => {
    room.run(800);
    client.command('add');
    client.command('say', { id: 7, padding: Array.from({ length: 60 }, (_, index) => index) });
    room.run(1700);
    expect(client.state().match.orders).toBe(2);
  });
  await expect(vectors).toMatchFileSnapshot('../../../../docs/lockstep-vectors.json');
});
