import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { it, vi } from 'vitest';
import { tempFolder } from '../../../test/support/cluster.js';
import { FolderWatcher } from '../src/dev/watcher.js';

it('notices a folder that comes back', async (test) => {
  const folder = join(tempFolder(test), 'game');
  const changed = vi.fn(() => watcher.renew([]));
  const watcher = new FolderWatcher(folder, changed);
  watcher.renew([]);
  mkdirSync(folder);
  await test.expect.poll(() => changed).toHaveBeenCalledWith([folder]);
});
