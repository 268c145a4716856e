// A manager with real threads and sockets, and just enough around it for the SDK to enter its matches.
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { connect } from 'roomkeep/client';
import { expect, onTestFinished } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { buildGame } from '#server/builds';
import { GameInstanceManager } from '#server/runtime';
import { applyCommand, NO_MEMBERS, seatingOf } from '#core/seats';
import { encodeTicket, newCredentials } from '#core/wire';
import { FAULTS } from '../../../../test/games/faulty/rules.js';
import { someUdpPorts } from '../../../../test/support/ports.js';

const NEVER = { seatTimeoutMs: Infinity, rejoinTimeoutMs: Infinity, emptyTimeoutMs: Infinity };

export const faulty = await buildGame('test/games/faulty');
export const fault = (name, others = {}) => ({ options: { fault: FAULTS.indexOf(name), ...others } });

export async function bindUdp(port = 0) {
  const socket = createSocket('udp4');
  await once(socket.bind(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void socket.close());
  return socket;
}

export async function startRig({ ports = 200, ...options } = {}) {
  const registry = new Registry();
  const udpPorts = someUdpPorts(ports);
  const manager = new GameInstanceManager({
    udpPorts,
    maxRooms: 100,
    registry,
    log: pino({ enabled: false }),
    ...options,
  });
  const matches = new Map();
  const connections = new Set();
  let serial = 0;

  const http = createServer((_, response) => response.writeHead(503).end());
  const relay = new WebSocketServer({ server: http, maxPayload: 4096 });
  relay.on('connection', (socket, { url }) => matches.get(url.split('/')[3]).attach(socket));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${http.address().port}`;
  onTestFinished(async () => {
    for (const connection of connections) connection.disconnect();
    await manager.close();
    for (const socket of relay.clients) socket.terminate();
    http.close().closeAllConnections();
  });

  async function start({ game = faulty, holdStart = false, seats = undefined, ...setup } = {}, readied = undefined) {
    const id = `room${++serial}`;
    const heard = { commands: [], saves: [] };
    const gate = holdStart ? { waitsFor: 'creator' } : undefined;
    const fresh = { ...NO_MEMBERS, ...seatingOf(game.layout, {}), maxPlayers: 255, settings: {}, gate };
    let { room: state, lineup } = applyCommand(seats ?? fresh, { type: 'resume' }, 0, NEVER);
    function apply(command) {
      ({ room: state, lineup } = applyCommand(state, command, 0, NEVER));
      match.tell({ type: 'follow', lineup });
    }
    let settle;
    const outcome = new Promise((resolve) => (settle = resolve));
    const listener = {
      command: (command) => apply(heard.commands[heard.commands.push(command) - 1]),
      save: (save) => heard.saves.push(save),
      increment() {},
      ended: (end, lastSave) => settle({ ...end, lastSave }),
      interrupted: () => settle({ reason: 'interrupted' }),
    };
    const match = readied ?? (await manager.reserve({ id, game }));
    await match.start({ seed: 1, options: {}, lineup, ...setup }, listener);
    matches.set(id, match);
    void match.closed.then(() => matches.delete(id));

    function admit() {
      const tokenHash = `token${state.lastMemberId + 1}`;
      apply({ type: 'join', party: [{ name: `P${state.lastMemberId + 1}`, tokenHash }] });
      const credentials = newCredentials(randomBytes, state.lastMemberId);
      match.tell({ type: 'admit', admission: { tokenHash, credentials } });
      return { member: state.members.at(-1), credentials };
    }
    async function join(transport = 'udp', { host = '127.0.0.1', port = match.udpPort } = {}) {
      const { member, credentials } = admit();
      const room = { id, game: game.id, build: game.build };
      const seat = {
        room,
        player: member.player,
        token: 'token',
        udp: { host, port },
        ticket: encodeTicket(credentials),
      };
      const connection = await connect(address).enter(seat, { game: game.game, transport });
      connections.add(connection);
      connection.on('status', (status) => status === 'closed' && connections.delete(connection));
      return connection;
    }
    async function openSocket() {
      const socket = new WebSocket(`ws://${address}/api/rooms/${id}/relay`);
      await once(socket, 'open');
      onTestFinished(() => socket.terminate());
      return socket;
    }
    return {
      id,
      match,
      ...heard,
      outcome,
      apply,
      close: () => apply({ type: 'close', by: 'operator' }),
      seats: () => state,
      admit,
      join,
      openSocket,
    };
  }

  /** Starts a match and sets it going with one player, who may not last long enough to be welcomed. */
  async function play(setup) {
    const room = await start(setup);
    await Promise.race([room.join(), room.outcome]);
    return room;
  }

  async function metric(name, labels = {}) {
    const series = (await registry.getMetricsAsJSON()).flatMap((family) =>
      family.values.map((sample) => ({ metricName: family.name, ...sample })),
    );
    return series
      .filter((one) => one.metricName === name && Object.entries(labels).every(([key, is]) => one.labels[key] === is))
      .reduce((sum, { value }) => sum + value, 0);
  }

  const holdings = async () => ({
    rooms: await metric('roomkeep_rooms'),
    ports: await metric('roomkeep_udp_ports_in_use'),
    busy: await metric('roomkeep_threads', { state: 'busy' }),
  });
  const emptied = () => expect.poll(holdings).toEqual({ rooms: 0, ports: 0, busy: 0 });

  await manager.warm();
  return { manager, registry, relay, udpPorts, start, play, metric, emptied };
}

/**
 * Ticks run, less those that the clock says are due at 60 Hz: it stays level while a room keeps its rate.
 * The best of many looks is taken, since a look on a busy machine can only come out low.
 */
export async function tickLead(match) {
  let lead = -Infinity;
  for (const endMs = performance.now() + 500; performance.now() < endMs; await sleep(3)) {
    const { ticks } = match.stats();
    lead = Math.max(lead, ticks - performance.now() * 0.06);
  }
  return lead;
}

export async function expectTicking(match) {
  const { ticks } = match.stats();
  await expect.poll(() => match.stats().ticks).toBeGreaterThan(ticks + 5);
}

export async function expectHeard(connection, push) {
  connection.setInput({ push });
  await expect
    .poll(() => connection.state().players.find(({ player }) => player === connection.player)?.pushed)
    .toBe(push);
}
