import * as game from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { compileSchema, normalizeValues, resolveOptions, SchemaError } from '#core/sim';
import { sprawl } from './support.js';

const { array, defineGame, defineSchema, entityRef, fixed, flag, initially, int, list, moving, press, text } = game;
const { ownerOnly, serverOnly } = game;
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
    const lockstep = { ...base, lockstep: { delayMs: 1 } };
    expect(() => defineGame(lockstep, { systems: [], interest() {} })).toThrow('rules.interest');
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
