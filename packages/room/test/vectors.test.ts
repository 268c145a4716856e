// docs/protocol-vectors.json is what other clients are written against. If this fails, the protocol has changed.
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { encodeTicket } from '#wire';
import { churnGame } from '../../sync/test/churn.js';

const hex = (bytes) => Buffer.from(bytes).toString('hex');

it('the test vectors are what the code sends and decodes', async () => {
  const game = { ...churnGame, schema: { ...churnGame.schema, tickRate: 60, sendRate: 10, bytesPerSecond: 1500 } };
  const room = new TestRoom(game, { seed: 5, options: { crowd: 14 }, link: { latencyMs: 60, loss: 0.1 } });
  const steps = [];
  let ticket;
  const ticketFor = room.ticketFor.bind(room);
  room.ticketFor = (member) => {
    const credentials = ticketFor(member);
    ticket = encodeTicket(credentials);
    return credentials;
  };

  const client = room.join({ name: 'Zoë', rules: false });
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

  room.run(1000);
  const [owned] = room.world.query(room.world.Body);
  room.world.setOwner(owned, client.player);
  room.world.add(owned, { Look: { size: 2.3, fuel: 7 }, Secret: { code: 1234 } });
  client.setInput({ steer: -2, jump: true });
  client.command('say', { count: 0, about: client.state().entities[0].id });
  client.chat('hello');
  room.run(2500);
  client.leave();
  room.runUntil(() => client.status === 'closed');

  const lines = steps.map((step) => `    ${JSON.stringify(step)}`).join(',\n');
  const head = Object.entries({ ticket, player: client.player, layout: room.simulation.layout });
  const text = `{\n${head.map(([name, value]) => `  "${name}": ${JSON.stringify(value)},\n`).join('')}  "steps": [\n${lines}\n  ]\n}\n`;
  await expect(text).toMatchFileSnapshot('../../../docs/protocol-vectors.json');
});
