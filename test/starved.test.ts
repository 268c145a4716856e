// A process that the system denies something must go on.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';

const runInShell = (before: string, script: string, after = '') =>
  promisify(execFile)('sh', ['-c', `${before} "$0" --input-type=module -e "$1" ${after}`, process.execPath, script], {
    timeout: 60_000,
    killSignal: 'SIGKILL',
  });

describe.runIf(process.platform === 'linux')('a process', () => {
  it('logs to a full disk, and exits', async () => {
    const script = `import { createLog } from './dist/packages/server/app/src/log.js';
      const log = await createLog('info');
      log.info('lost');
      setTimeout(() => (log.info('lost too'), console.error('alive')), 10);`;
    expect((await runInShell('exec', script, '> /dev/full')).stderr).toBe('alive\n');
  });

  it('measures its load with no descriptor to spare', async () => {
    const script = `import { openSync, writeSync } from 'node:fs';
      import { LoadMeter } from './dist/packages/server/runtime/src/load.js';
      const meter = new LoadMeter();
      try { for (;;) openSync('/dev/null'); } catch {}
      meter.sample(60_000, 0, false);
      writeSync(1, String(meter.read(1, 100, 100, 0).rooms));`;
    expect((await runInShell('ulimit -n 64; exec', script)).stdout).toBe('1');
  });
});
