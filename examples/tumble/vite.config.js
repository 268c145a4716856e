import { execSync } from 'node:child_process';
import { defineConfig } from 'vite';

export default defineConfig({
  // The hash of the rules that this front end holds, by which it learns that the server has newer ones.
  define: { 'import.meta.env.BUILD': JSON.stringify(execSync('roomkeep build .', { encoding: 'utf8' }).trim()) },
  // Rapier's WebAssembly is in the bundle.
  build: { chunkSizeWarningLimit: 6000 },
});
