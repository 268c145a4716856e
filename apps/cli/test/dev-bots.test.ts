import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { someUdpPorts } from '../../../test/support/ports.js';
import { scratchGames } from '../../../test/support/rules.js';
import { spawnCommand } from '../../../test/support/server.js';

const write = scratchGames();
const botThatPushes = (push: number) => `export default (context) => () => context.setInput({ push: ${push} });`;

it("gives a room's own bots the new bot.ts", async () => {
  const folder = write({
    schema: 'bots: { fillTo: 2 }, input: { push: int(0, 9) }',
    body: 'w.match.n = w.input(1).push + w.input(2).push;',
    files: { 'bot.ts': botThatPushes(4) },
  });
  const { first, last } = someUdpPorts();
  const dev = spawnCommand(['dev', folder, '--port=0', '--no-webrtc', `--udp-ports=${first}-${last}`]);
  onTestFinished(async () => void (dev.child.kill('SIGINT'), await dev.exited));
  await expect.poll(dev.output).toMatch(/Play at /);
  const lobby = connect(/Play at (\S+)\. /.exec(dev.output())![1]);
  const { room, creatorKey } = await lobby.create({ game: basename(folder), bots: 1 });
  const ada = await lobby.join(room.id, { name: 'Ada', creatorKey });
  onTestFinished(() => ada.leave());

  await expect.poll(() => ada.state().match.n).toBe(4);
  writeFileSync(join(folder, 'bot.ts'), botThatPushes(7));
  await expect.poll(() => ada.state().match.n).toBe(7);
});
