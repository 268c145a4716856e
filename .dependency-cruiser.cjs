/** What each package may import, besides itself. */
const MAY_IMPORT = {
  sim: [],
  wire: ['sim'],
  sync: ['sim', 'wire'],
  record: ['sim', 'wire'],
  lockstep: ['sim', 'wire', 'sync', 'record'],
  room: ['sim', 'wire', 'sync', 'lockstep', 'record'],
  session: ['sim', 'wire', 'sync', 'lockstep'],
  testing: ['sim', 'wire', 'sodium', 'record', 'room', 'session'],
  sodium: ['wire'],
  api: ['sim', 'lockstep'],
  builds: ['sim'],
  check: ['sim', 'builds'],
  directory: ['api'],
  runtime: ['sim', 'wire', 'record', 'room', 'sodium', 'builds'],
  host: ['sim', 'wire', 'record', 'room', 'api', 'builds', 'directory', 'runtime'],
  lobby: ['sim', 'lockstep', 'wire', 'record', 'api', 'builds', 'directory', 'host'],
  server: ['check', 'sim', 'api', 'builds', 'directory', 'runtime', 'host', 'lobby'],
  client: ['sim', 'wire', 'session', 'sodium', 'api'],
  view: ['sim', 'session', 'client'],
};
const WITHOUT_IO = ['sim', 'wire', 'sync', 'lockstep', 'record', 'room', 'session', 'testing', 'api'];

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([name, allowed]) => ({
      name: `${name}-imports`,
      severity: 'error',
      from: { path: `^packages/${name}/` },
      to: { path: '^(packages|apps)/', pathNot: `^packages/(${[name, ...allowed].join('|')})/` },
    })),
    {
      name: 'core-has-no-io',
      severity: 'error',
      from: { path: `^packages/(${WITHOUT_IO.join('|')})/` },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'games-use-the-public-api',
      severity: 'error',
      from: { path: '^(apps/games/[^/]+)/' },
      to: {
        path: '^(packages|apps)/',
        pathNot: ['^$1/', '^packages/(sim/src/game|client/src/node|view/src/index)\\.ts$'],
      },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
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
