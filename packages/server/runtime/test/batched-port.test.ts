import { expect, it, onTestFinished } from 'vitest';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import { someUdpPorts } from '../../../../test/support/ports.js';
import { canOpenBareSocket, closeBareSocket, openBareSocket } from '../src/bare-socket.js';
import { BatchedPort } from '../src/worker/batched-port.js';
import { bindUdp } from './rig.js';

it.runIf(canOpenBareSocket('127.0.0.1'))('reads and sends every datagram of a batch whole', async () => {
  const { first } = someUdpPorts();
  const descriptor = openBareSocket('127.0.0.1', first);
  onTestFinished(() => closeBareSocket(descriptor));
  const port = new BatchedPort(descriptor, {
    receive: (datagram, from) => port.send(datagram, from),
    onRead() {},
    countUnsent() {},
  });

  const client = await bindUdp();
  const echoes = [];
  client.on('message', (datagram) => echoes.push(datagram));
  const sent = [1, 2, MAX_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES, 77, 300].map((bytes, index) =>
    Buffer.alloc(bytes, index),
  );
  for (const datagram of sent) await new Promise((done) => client.send(datagram, first, '127.0.0.1', done));
  await expect.poll(() => (port.read(), port.flush(), echoes)).toEqual(sent);
});
