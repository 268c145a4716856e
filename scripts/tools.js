import { existsSync } from 'node:fs';

/** False after an install that left out the dev dependencies, as `--omit=dev` and NODE_ENV=production do. */
export const hasBuildTools = () => existsSync('node_modules/typescript');
