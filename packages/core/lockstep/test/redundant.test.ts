import { expect, it } from 'vitest';
import { seededRandom } from '#core/sim';
import { BitReader, BitWriter, MalformedError } from '#core/wire';
import { RedundantSender, RedundantReceiver } from '../src/redundant.js';
import { WINDOW_FRAGMENTS } from '../src/limits.js';

const PACKET_BITS = 300;
const FRAGMENT_BYTES = 32;

function packetOf(sender, counter) {
  const writer = new BitWriter();
  sender.write(writer, PACKET_BITS, counter);
  expect(writer.bitLength).toBeLessThanOrEqual(PACKET_BITS);
  return new BitReader(writer.bytes());
}

it('delivers messages of any length once and in order, past 65,536 fragments, with 30% loss', () => {
  const random = seededRandom(1);
  const [sent, got, unsettled] = [[], [], []];
  const sender = new RedundantSender();
  const receiver = new RedundantReceiver(200, (message) => got.push(message.join()));
  for (let counter = 1; sent.length < 70_000 || sender.backlog > 0; counter++) {
    for (let count = 0; count < 10 && sent.length < 70_000; count++) {
      const message = Uint8Array.from({ length: random() < 0.005 ? random() * 200 : 0 }, () => random() * 256);
      sent.push(message.join());
      sender.send(message, FRAGMENT_BYTES);
    }
    const packet = packetOf(sender, counter);
    const arrives = random() > 0.3;
    if (arrives) receiver.read(packet);
    // An ack can be lost too.
    unsettled.push([counter, arrives && random() > 0.1]);
    if (unsettled.length > 3) sender.onAck(...unsettled.shift());
  }
  expect(got).toEqual(sent);
});

it('makes up for a lost packet with the next, before any ack', () => {
  const got = [];
  const sender = new RedundantSender();
  sender.send(Uint8Array.of(1, 2, 3), FRAGMENT_BYTES);
  packetOf(sender, 1);
  sender.send(Uint8Array.of(4), FRAGMENT_BYTES);
  new RedundantReceiver(200, (message) => got.push([...message])).read(packetOf(sender, 2));
  expect(got).toEqual([[1, 2, 3], [4]]);
});

it('refuses a fragment beyond the window, and a message beyond the limit', () => {
  const writer = new BitWriter();
  writer.writeFlag(true);
  writer.write(WINDOW_FRAGMENTS, 16);
  writer.writeGolomb(0);
  writer.writeFlag(false);
  expect(() => new RedundantReceiver(40, () => {}).read(new BitReader(writer.bytes()))).toThrow(MalformedError);

  const sender = new RedundantSender();
  const receiver = new RedundantReceiver(40, () => {});
  sender.send(new Uint8Array(41), FRAGMENT_BYTES);
  receiver.read(packetOf(sender, 1));
  expect(() => receiver.read(packetOf(sender, 2))).toThrow('too long');
});
