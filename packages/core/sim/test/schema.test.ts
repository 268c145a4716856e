import * as game from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { compileSchema, normalizeValues, resolveOptions, SchemaError, teamCountOf } from '#core/sim';
import { sprawl } from './support.js';

const { array, defineGame, defineSchema, entityRef, fixed, flag, initially, int, list, moving, press, text } = game;
const { ownerOnly, predictedByAll, serverOnly, teamOnly, teamRef } = game;
const teams = { count: 2 };
const lockstep = { delayMs: 150 };
const base = { players: { min: 1, max: 4 }, maxEntities: 9, components: {} };
const compile = (more) => compileSchema({ ...base, ...more });
const many = (count, prefix, value) => Object.fromEntries(Array.from({ length: count }, (_, n) => [prefix + n, value]));

describe('a schema', () => {
  it('gives the same layout after a trip through JSON', () => {
    const schema = { ...sprawl.schema, input: { a: int(-0, 1), b: fixed(-0, 1, 0.1) } };
    expect(compileSchema(JSON.parse(JSON.stringify(schema)))).toEqual(compileSchema(schema));
  });

  it('has a hash that follows its fields and not its catalogue', () => {
    expect(compile({ catalogue: [1] }).hash).toBe(compile({}).hash);
    expect(compile({ match: { a: int(0, 1) } }).hash).not.toBe(compile({ match: { a: int(0, 2) } }).hash);
  });

  it('has hashes that never change, since they are stored', () => {
    const schema = {
      rewindMs: 100,
      options: { pace: initially(2, fixed(0, 9, 0.1)) },
      input: { fire: press() },
      match: { title: text(12), grid: array(int(1, 9), 50) },
      player: ownerOnly({ hand: flag() }),
      commands: { hit: { targets: list(entityRef(), 3), words: text(9) } },
      events: { boom: {} },
      components: { Body: { x: moving(game.angle()), ...serverOnly({ by: game.playerRef() }) } },
    };
    expect(compile(schema)).toMatchObject({ hash: 267962559, stateHash: 3473423378 });
  });

  it.each([
    { sendRate: 20 },
    { bytesPerSecond: 9000 },
    { players: { min: 2, max: 4 } },
    { player: { a: initially(1, flag()) } },
    { player: ownerOnly({ a: flag() }) },
    { shareInputs: true },
  ])('with %j needs new clients, and keeps its checkpoints', (change) => {
    const [before, after] = [{}, change].map((more) => compile({ player: { a: flag() }, ...more }));
    expect([after.hash === before.hash, after.stateHash === before.stateHash]).toEqual([false, true]);
  });

  it('keeps its replays for its players if they may hold text or what a back end said', () => {
    const say = { say: { lines: list(text(9), 2) } };
    const schemas = [{}, { commands: say }, { arrival: { a: flag() } }, { serverCommands: { go: {} } }];
    expect(schemas.map((schema) => compile(schema).replays)).toEqual([undefined, 'players', 'players', 'players']);
    expect(compile({ commands: say, replays: 'public' }).replays).toBe('public');
  });

  it('fills in what its teams, bots and queues leave out', () => {
    expect(compile({ teams: { count: 3 }, bots: {}, queues: { trio: { players: 3 } } })).toMatchObject({
      teams: { count: 3, names: ['Team 1', 'Team 2', 'Team 3'], seats: 2 },
      bots: { fillTo: 1, takeOver: false },
      queues: [{ name: 'trio', players: 3, rated: false, options: {} }],
      chat: true,
    });
  });

  it('has teams only in the rooms that choose them, if they depend on an option', () => {
    const queues = { trio: { players: 3 } };
    const layout = compile({ teams: { count: 2, option: 'sides' }, options: { sides: flag() }, queues });
    expect([{}, { sides: 1 }].map((options) => teamCountOf(layout, options))).toEqual([0, 2]);
  });

  it('marks components as predicted by all, with or without fields, and inputs with their audience', () => {
    const components = {
      A: {},
      B: predictedByAll({}),
      C: teamOnly(predictedByAll({ x: flag(), ...ownerOnly({ y: flag() }) })),
    };
    const layout = compile(JSON.parse(JSON.stringify({ teams, components, input: teamOnly({ aim: flag() }) })));
    expect(layout.predictedByAllMask).toBe(0b110);
    expect([...layout.columns, ...layout.input].map(({ visibility }) => visibility)).toEqual(['team', 'owner', 'team']);
  });

  it('keeps marks through a spread, and the stricter of two', () => {
    const A = { a: flag(), ...ownerOnly({ b: flag(), ...serverOnly({ c: flag() }) }) };
    const { columns, components } = compile({ components: { A, B: ownerOnly({ d: flag() }), C: {} } });
    expect(columns.map((column) => column.visibility)).toEqual(['everyone', 'owner', 'server', 'owner']);
    expect(components.map((component) => component.visibility)).toEqual(['everyone', 'owner', 'everyone']);
  });

  it.each([
    ['schema.tickrate', { tickrate: 30 }],
    ['players', { players: undefined }],
    ['players.max', { players: { min: 1, max: 256 } }],
    ['players.min', { players: { min: 3, max: 2 } }],
    ['maxEntities', { maxEntities: 65_536 }],
    ['sendRate', { tickRate: 20, sendRate: 30 }],
    ['bytesPerSecond', { bytesPerSecond: 12 }],
    ['components.position', { components: { position: {} } }],
    ['components.C32', { components: many(33, 'C', {}) }],
    ['components', { components: { A: many(101, 'f', int(0, 2 ** 30 - 1)) } }],
    ['components.A.x', { components: { A: { x: 5 } } }],
    ['components.A.x', { components: { A: { x: flag } } }],
    ['components.A.x.max', { components: { A: { x: int(5, 1) } } }],
    ['components.A.x.min', { components: { A: { x: int(0.5, 1) } } }],
    ['components.A.x.step', { components: { A: { x: fixed(0, 1) } } }],
    ['components.A.x', { components: { A: { x: fixed(0, 1e6, 0.001) } } }],
    ['components.A.x', { components: { A: { x: initially(10, int(0, 9)) } } }],
    ['components.A.x', { components: { A: { x: moving(entityRef()) } } }],
    ['components.A.x', { components: { A: { x: press() } } }],
    ['components.A.x', { components: { A: { x: text(9) } } }],
    ['components.A.x', { lockstep: { delayMs: 150 }, components: { A: ownerOnly({ x: flag() }) } }],
    ['input', { lockstep: { delayMs: 150 }, input: { x: flag() } }],
    ['rewindMs', { lockstep: { delayMs: 150 }, rewindMs: 99 }],
    ['events.boom.x', { events: { boom: serverOnly({ x: flag() }) } }],
    ['events.boom.x', { events: { boom: { x: array(flag(), 2) } } }],
    ['commands.go.type', { commands: { go: { type: flag() } } }],
    ['player.name', { player: { name: text(9) } }],
    ['match.constructor', { match: { constructor: flag() } }],
    ['match.row', { match: { row: list(flag(), 2) } }],
    ['match.row.length', { match: { row: array(flag(), 0) } }],
    ['player', { players: { min: 1, max: 64 }, player: { map: array(flag(), 65_536) } }],
    ['match.a', { match: ownerOnly({ a: flag() }) }],
    ['match.a', { teams, match: teamOnly({ a: flag() }) }],
    ['player.a', { player: teamOnly({ a: flag() }) }],
    ['player.a', { teams, lockstep, player: teamOnly({ a: flag() }) }],
    ['match.won', { match: { won: teamRef() } }],
    ['player.team', { teams, player: { team: flag() } }],
    ['player.bot', { bots: {}, player: { bot: flag() } }],
    ['teams', { teams: 2 }],
    ['teams.option', { teams: { count: 2, option: 'sides' } }],
    ['teams.count', { teams: { count: 5 } }],
    ['teams.names', { teams: { count: 2, names: ['Ember'] } }],
    ['teams.names[1]', { teams: { count: 2, names: ['Ember', ' '] } }],
    ['bots.fillTo', { bots: { fillTo: 5 } }],
    ['bots.takeover', { bots: { takeover: true } }],
    ['queues.a/b', { queues: { 'a/b': { players: 2 } } }],
    ['queues.2v2.players', { teams, queues: { '2v2': { players: 3 } } }],
    ['queues.solo.rated', { queues: { solo: { players: 1, rated: true } } }],
    ['queues.duel.options', { queues: { duel: { players: 2, options: { minutes: 5 } } } }],
    ['replays', { replays: 'private' }],
    ['chat', { chat: 'off' }],
    ['input.x', { input: serverOnly({ x: flag() }) }],
    ['match', { match: predictedByAll({ x: flag() }) }],
    ['components.A', { lockstep, components: { A: predictedByAll({}) } }],
    ['shareInputs', { lockstep, shareInputs: true }],
    ['arrival', { lockstep, arrival: { x: flag() } }],
    ['persistent', { lockstep, persistent: true }],
    ['serverCommands.go.type', { serverCommands: { go: { type: flag() } } }],
    ['options.target', { options: { target: entityRef() } }],
  ])('with a mistake in %s says so', (field, mistake) => {
    const define = () => defineSchema({ ...base, ...mistake });
    expect(define).toThrow(SchemaError);
    expect(define).toThrow(expect.objectContaining({ field, message: expect.stringContaining(field) }));
  });

  it('has rules of the right shape', () => {
    expect(() => defineGame(base, { systems: [], onJoin() {} })).toThrow('rules.onJoin');
    expect(() => defineGame(base, { systems: [undefined] })).toThrow('rules.systems[0]');
    expect(() => defineGame(base, { systems: [async () => {}] })).toThrow('cannot be async');
    expect(() => defineGame({ ...base, chat: false }, { systems: [], chat() {} })).toThrow('rules.chat');
    expect(() => defineGame({ ...base, lockstep }, { systems: [], interest() {} })).toThrow('rules.interest');
  });
});

describe('options', () => {
  const layout = compile({ options: { lives: initially(3, int(1, 9)), pace: fixed(0.3, 2, 0.1), hard: flag() } });

  it('have defaults, and resolve to themselves', () => {
    const options = resolveOptions(layout, { hard: true });
    expect(options).toEqual({ lives: 3, pace: expect.closeTo(0.3, 12), hard: 1 });
    expect(resolveOptions(layout, options)).toEqual(options);
  });

  it.each([{ lives: 0 }, { lives: 1.5 }, { lives: '3' }, { pace: 2.01 }, { pace: NaN }, { lifes: 1 }])(
    'refuse %o by name',
    (given) => expect(() => resolveOptions(layout, given)).toThrow(`"${Object.keys(given)[0]}"`),
  );
});

describe("a message's values", () => {
  const [message] = compile({ commands: { go: { n: int(1, 9), words: text(5), path: list(int(0, 3), 2) } } }).commands;

  it('are rounded, clamped, cut and filled in', () => {
    expect(normalizeValues(message, { n: 99, words: 'a😀b', path: [1.6, -4, 2] })).toEqual({
      n: 9,
      words: 'a😀',
      path: [2, 0],
    });
    expect(normalizeValues(message, { words: 'ab😀' })).toEqual({ n: 1, words: 'ab', path: [] });
  });

  it.each([{ n: NaN }, { n: '1' }, { words: 1 }, { path: 'ab' }, { path: [null] }, { other: 1 }])(
    'refuse %o',
    (given) => expect(() => normalizeValues(message, given)).toThrow(Object.keys(given)[0]),
  );
});
