// The lock is a listening socket, because the kernel closes it however its process dies.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, realpath, rm, symlink } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PREFIX = 'lock-';
/** The least that systems allow. A longer path is cut short without a word. */
const MAX_SOCKET_PATH_BYTES = 103;

type Unlock = () => Promise<void>;

export async function lockFolder(folder: string): Promise<Unlock> {
  const path = await realpath(folder);
  const unlock = await (process.platform === 'win32' ? lockByPipe(path) : lockBySocket(path));
  if (!unlock)
    throw new Error(`Another Roomkeep process is using ${folder}. Stop it, or give this one another --data-dir.`);
  return unlock;
}

async function lockByPipe(folder: string): Promise<Unlock | undefined> {
  const pipe = `\\\\.\\pipe\\roomkeep-${createHash('sha256').update(folder).digest('hex')}`;
  if (await answers(pipe)) return undefined;
  const server = await listen(pipe);
  return async () => void server.close();
}

/** Each process listens under a name of its own before it looks for others, so two cannot both find none. */
async function lockBySocket(folder: string): Promise<Unlock | undefined> {
  const name = PREFIX + randomBytes(4).toString('hex');
  const fits = Buffer.byteLength(join(folder, name)) <= MAX_SOCKET_PATH_BYTES;
  const shortPath = fits ? folder : join(tmpdir(), `roomkeep-${name}`);
  if (!fits) await symlink(folder, shortPath);
  try {
    const server = await listen(join(shortPath, name));
    const unlock = async () => {
      server.close();
      await rm(join(folder, name), { force: true });
    };
    for (const other of await readdir(folder)) {
      if (!other.startsWith(PREFIX) || other === name) continue;
      if (await answers(join(shortPath, other))) return void (await unlock());
      await rm(join(folder, other), { force: true });
    }
    return unlock;
  } finally {
    if (!fits) await rm(shortPath);
  }
}

async function listen(path: string): Promise<Server> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(path), 'listening');
  return server;
}

function answers(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => resolve(code !== 'ECONNREFUSED' && code !== 'ENOENT'));
  });
}
