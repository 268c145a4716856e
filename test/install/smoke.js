// `npm start` in this checkout, on any system: it must come up, serve its page and seat a player in each game.
import assert from 'node:assert/strict';
import { execSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const onWindows = process.platform === 'win32';
const npm = spawn('npm start -- --port=0 --bind=127.0.0.1', {
  shell: true,
  detached: !onWindows,
  stdio: ['ignore', 'pipe', 'inherit'],
});

const url = await new Promise((resolve, reject) => {
  npm.once('exit', (code) => reject(new Error(`npm start ended with ${code}`)));
  createInterface(npm.stdout).on('line', (line) => {
    console.log(line);
    if (line.includes('Roomkeep is ready')) resolve(JSON.parse(line).url);
  });
});

try {
  assert.equal((await fetch(url)).status, 200);
  // Only now is it built.
  const lobby = (await import('roomkeep/client')).connect(url);
  for (const { id } of await lobby.games()) {
    for (const transport of ['udp', 'ws']) await (await lobby.quickJoin(id, { name: 'Ada', transport })).leave();
    console.log(`Joined ${id} over UDP and WebSocket`);
  }
} finally {
  if (onWindows) execSync(`taskkill /pid ${npm.pid} /t /f`);
  else process.kill(-npm.pid, 'SIGINT');
}
