// npm runs this after an install in a clone, and before it packs: for `npm pack`, or to install from a git URL.
import { execSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { hasBuildTools } from './tools.js';

const isPacking = ['pack', 'publish'].includes(process.env.npm_command);

if (hasBuildTools()) {
  // Files whose source has gone must not be shipped.
  if (isPacking) rmSync('dist', { recursive: true, force: true });
  await import('./build.js');
  execSync('node node_modules/typescript/bin/tsc -p scripts/tsconfig.types.json', { stdio: 'inherit' });
} else if (isPacking) {
  console.error('Packing builds Roomkeep, which needs its dev dependencies: run `npm ci --include=dev` first.');
  process.exitCode = 1;
} else {
  console.log('Without the dev dependencies nothing is built, and dist/ is left as it is.');
}
