const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const OWN = '^(packages|apps)/';

module.exports = {
  forbidden: [
    forbid('core-stands-alone', { path: '^packages/core/' }, { path: OWN, pathNot: '^packages/core/' }),
    forbid(
      'core-has-no-io',
      { path: '^packages/(core|sdk/testing)/', pathNot: '/sodium/|/servable.ts$' },
      { dependencyTypes: ['core'] },
    ),
    forbid(
      'server-and-sdk-share-only-the-core',
      { path: '^packages/(server|sdk)/' },
      { path: OWN, pathNot: '^packages/(core|$1)/' },
    ),
    forbid('lobbies-run-no-match', { path: '^packages/server/lobby/' }, { path: '^packages/server/(host|runtime)/' }),
    forbid(
      'games-use-the-public-api',
      { path: '^(apps/games/[^/]+)/' },
      { path: OWN, pathNot: ['^$1/', '^packages/(core/sim/src/game|sdk/client/src/node|sdk/view/src/index)\\.ts$'] },
    ),
    forbid('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
  ],
  options: {
    exclude: '/test/|\\.test\\.ts$',
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['roomkeep-source', 'import', 'node', 'default'],
    },
  },
};
