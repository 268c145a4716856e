import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  ssr: { resolve: { conditions: ['roomkeep-source', 'node'] } },
  test: {
    // Installing takes minutes and the network, so it has a command of its own.
    include: [mode === 'install' ? 'test/install/install.ts' : '{packages,apps,examples,test}/**/*.test.ts'],
    // Worker threads and child processes run the built code.
    globalSetup: mode === 'install' ? [] : 'test/support/build.ts',
    env: { ROOMKEEP_TEST_LONG: mode === 'long' ? '1' : '' },
    testTimeout: mode === 'long' ? 3_600_000 : 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
    maxWorkers: 2,
  },
}));
