// Colyseus as its documentation advises for a game like this: a fixed timestep, declared input, the smallest field types,
// and one patch a tick. With `plain`, inputs are raw messages instead, which is the cheapest way to run it. It reports
// its figures under Roomkeep's names, so that the benchmark reads both alike.
import { createServer } from 'node:http';
import { Room, Server } from '@colyseus/core';
import { Encoder, schema, t } from '@colyseus/schema';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { Drift } from './drift.js';

const { port, metricsPort, bind, plain, bucketSeconds } = JSON.parse(process.argv[2]);
const TICK_MS = 1000 / 60;
/** Further behind than this, Colyseus gives up on the ticks that it owes. */
const MAX_CATCH_UP_MS = 5 * TICK_MS;
Encoder.BUFFER_SIZE = 64 * 1024;

const Rock = schema({ x: t.uint16(), y: t.uint16(), kind: t.uint8(), health: t.uint8() }, 'Rock');
const Field = schema({ tick: t.uint32(), rocks: t.map(Rock) }, 'Field');
const Buttons = schema({ buttons: t.uint8() }, 'Buttons');

const rooms = new Set();
const lateness = bucketSeconds.map(() => 0);
const totals = { ticks: 0, inputsApplied: 0, inputsDue: 0 };

class DriftRoom extends Room {
  state = new Field();
  inputs = plain ? undefined : this.defineInput(Buttons);

  onCreate(options) {
    const { rocks } = this.state;
    const add = (id, values) => rocks.set(id, new Rock(values)).get(id);
    const drift = new Drift(options, { add, remove: (id) => rocks.delete(id) });
    let dueMs = performance.now();
    rooms.add(this);
    if (plain) {
      this.onMessageBytes(0, (client, [buttons]) => {
        client.userData = buttons;
        totals.inputsApplied++;
      });
    }
    this.setFixedTimestep(() => {
      const lateMs = performance.now() - (dueMs += TICK_MS);
      if (lateMs > MAX_CATCH_UP_MS) dueMs += lateMs;
      bucketSeconds.forEach((seconds, bucket) => (lateness[bucket] += lateMs <= seconds * 1000 ? 1 : 0));
      totals.ticks++;
      totals.inputsDue += this.clients.length;
      if (!plain)
        for (const { sessionId } of this.clients) totals.inputsApplied += this.inputs.get(sessionId).drain().length;
      drift.step();
      this.state.tick = drift.tick;
      this.broadcastPatch();
    }, 60);
    this.patchRate = null;
  }
}

class BurnerRoom extends Room {
  onCreate({ burnMs }) {
    this.setFixedTimestep(() => {
      for (const endMs = performance.now() + burnMs; performance.now() < endMs;);
    }, 60);
  }
}

function metrics() {
  const clients = [...rooms].flatMap((room) => [...room.clients]);
  const line = (name, value, labels = '') => `roomkeep_${name}{${labels}game="drift"} ${value}`;
  return [
    line('room_ticks_total', totals.ticks),
    line(
      'room_sent_bytes_total',
      clients.reduce((sum, { ref }) => sum + ref._socket.bytesWritten, 0),
    ),
    line('room_inputs_on_time_total', totals.inputsApplied),
    line('room_inputs_missed_total', totals.inputsDue - totals.inputsApplied),
    ...bucketSeconds.map((seconds, bucket) =>
      line('tick_lateness_seconds_bucket', lateness[bucket], `le="${seconds}",`),
    ),
    line('tick_lateness_seconds_count', totals.ticks),
  ].join('\n');
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define('drift', DriftRoom);
server.define('burner', BurnerRoom);
await server.listen(port, bind);
createServer((_, response) => response.end(metrics())).listen(metricsPort, bind);
