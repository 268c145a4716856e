// Lets `npm start` and `npm test` work in a fresh clone, and after a pull that changed the dependencies.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { hasBuildTools } from './tools.js';

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json');

if (isStale || !hasBuildTools()) {
  execSync('npm ci --include=dev --no-audit --no-fund', { stdio: 'inherit' });
}
