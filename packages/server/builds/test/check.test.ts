import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { buildGame, bundledGameFolders, checkGame } from '#server/builds';
import { scratchGames } from '../../../../test/support/rules.js';
import { scaled } from '../../../../test/support/scale.js';

const write = scratchGames();
const check = async (parts) => checkGame(await buildGame(write(parts)), { short: true });
/** A hang that takes no CPU, and so is found by the clock. */
const BLOCK = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);';

describe('the check', () => {
  it('names the tick, the system and the field that hidden state changes', async () => {
    const { problem } = await check({ top: 'let steps = 0;', body: 'w.match.n = ++steps;' });
    expect(problem).toMatchObject({ kind: 'hidden-state', system: 'wander', field: 'match.n' });
    expect(problem.message).toContain(`restored at tick ${problem.tick - 1} differs on tick ${problem.tick}`);
    expect(problem.message).toContain(`match.n is 1, not ${problem.tick}`);
  });

  it('is not cut short by a stall', async () => {
    const stall = 'if (w.tick === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);';
    const { problem } = await check({ top: 'let steps = 0;', body: `${stall} w.match.n = ++steps;` });
    expect(problem).toMatchObject({ kind: 'hidden-state' });
  });

  it('finds state on the global object', async () => {
    const { problem } = await check({ body: 'w.Dot.x[1] = (globalThis.started ??= w.tick) === 1 ? 3 : 4;' });
    expect(problem).toMatchObject({ kind: 'hidden-state', field: 'Dot.x[1]' });
  });

  it('finds state that only the first tick sets up', async () => {
    const { problem } = await check({
      top: 'let level;',
      body: 'if (w.tick === 1) level = [5]; w.match.n = level[0];',
    });
    expect(problem).toMatchObject({
      kind: 'hidden-state',
      system: 'wander',
      message: expect.stringContaining('rules.ts:5:'),
    });
  });

  it('finds state that shows only in an event, and only after a right guess', async () => {
    const { problem } = await check({
      top: `import { text } from 'roomkeep/game'; let streak = 0;`,
      schema:
        'tickRate: 1, match: { word: text(9) }, commands: { guess: { word: text(9) } }, events: { right: { streak: int(0, 1e6) } }',
      body: `w.match.word = 'otter'; for (const { word } of w.commands) if (word === 'otter') w.emit.right({ streak: ++streak });`,
    });
    expect(problem).toMatchObject({
      kind: 'hidden-state',
      system: 'wander',
      field: expect.stringContaining('"right"'),
    });
  });

  it.concurrent('takes a tick that is kept from the CPU for no hang', async () => {
    const stall = 'if (w.tick === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3500);';
    expect((await check({ body: stall })).problem).toBeUndefined();
  });

  it.concurrent('finds state without which a restored match hangs', async () => {
    const { problem } = await check({
      top: 'let ready;',
      body: `ready ||= w.tick === 1; if (!ready) ${BLOCK}`,
    });
    expect(problem).toMatchObject({ kind: 'hidden-state', message: expect.stringContaining('hangs on tick') });
  });

  it.concurrent('finds hidden state in the ticks before a hang', async () => {
    const { problem } = await check({
      top: 'let steps = 0;',
      body: `w.match.n = ++steps; if (w.tick === 250) ${BLOCK}`,
    });
    expect(problem).toMatchObject({ kind: 'hidden-state', field: 'match.n' });
  });

  it('blames an `interest` that writes', async () => {
    const { problem } = await check({ hooks: 'interest(w) { w.match.n++; }' });
    expect(problem).toMatchObject({ kind: 'hidden-state', system: 'interest', field: 'match.n' });
  });

  it('passes a cache of constants, and reports clamping and a full world', async () => {
    const body = 'w.match.n = (table ??= [1, 2])[w.tick % 2]; w.Dot.x[1] += 4; w.spawn({});';
    expect(await check({ top: 'let table;', body })).toMatchObject({
      problem: undefined,
      restores: 1,
      clamped: { 'Dot.x': { firstTick: 3, firstValue: 12 } },
      failedSpawns: { firstTick: 4 },
    });
  });

  it.each([
    ['throw new Error("oops")', { kind: 'throw', tick: 2, message: expect.stringMatching(/oops\n.*rules\.ts:5:/) }],
    [
      'for (;;);',
      { kind: 'hang', tick: 2, system: 'wander', message: expect.stringMatching(/in wander\n.*rules\.ts:5:/) },
    ],
    ['Reflect.get(globalThis, "process").exit(3)', { kind: 'died' }],
  ])('survives rules that say `%s`', async (statement, problem) => {
    expect((await check({ body: `if (w.tick === 2) ${statement}` })).problem).toMatchObject(problem);
  });

  it('finds rules that need someone to be there', async () => {
    const body = 'if (w.tick > 250) w.finish(); if (w.tick > 1) w.players()[0].toFixed();';
    const { problem } = await checkGame(await buildGame(write({ body })));
    expect(problem).toMatchObject({ kind: 'throw', message: expect.stringContaining('who leave from tick 200') });
  });

  it.each([
    ['passes planck where each tick builds its world', 'const world = stack();', '', undefined],
    [
      'fails planck as an attachment, since its serializer leaves out contacts',
      'const world = w.attachment;',
      `attachment: { create: stack, save: (it) => new TextEncoder().encode(JSON.stringify(Serializer.toJson(it))),
        load: (bytes) => Serializer.fromJson(JSON.parse(new TextDecoder().decode(bytes))) }`,
      'hidden-state',
    ],
  ])('%s', async (_, world, hooks, kind) => {
    const top = `import { Box, Serializer, World } from 'planck';
      function stack() {
        const world = new World({ gravity: { x: 0, y: -10 }, allowSleep: false });
        world.createBody().createFixture(new Box(50, 0.5));
        for (let y = 1; y < 6; y++) world.createDynamicBody({ x: y / 20, y }).createFixture(new Box(0.5, 0.5), 1);
        return world;
      }`;
    const body = `${world} world.step(w.dt); let sum = 0;
      for (let box = world.getBodyList(); box; box = box.getNext()) sum += box.getPosition().y;
      w.match.n = Math.floor(sum * 1e9) % 1e6;`;
    const folder = write({ top, body, hooks, files: { 'package.json': '{ "roomkeep": { "trust": ["planck"] } }' } });
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
    const { problem, restores } = await checkGame(await buildGame(folder), { short: true });
    expect([problem?.kind, restores]).toEqual([kind, 1]);
  });

  it('passes every bundled game', async () => {
    for (const folder of (await bundledGameFolders()).values()) {
      const { problem, ticks } = await checkGame(await buildGame(folder), { short: scaled(true, false) });
      expect(problem, folder).toBeUndefined();
      expect(ticks).toBeGreaterThan(0);
    }
  });
});

describe('the check of an attachment', () => {
  const counter = (load) =>
    `prepare: async () => void (step = await 1), attachment: { create: () => ({ n: 0 }), save: (it) => Uint8Array.of(it.n), load: ${load} }`;
  const parts = { top: 'let step;', body: 'w.match.n = w.attachment.n = (w.attachment.n + step) % 256;' };

  it('passes one that comes back exactly, after awaiting `prepare`', async () => {
    const { problem, restores } = await check({ ...parts, hooks: counter('([n]) => ({ n })') });
    expect([problem, restores > 0]).toEqual([undefined, true]);
  });

  it('names the field that differs after one that does not', async () => {
    const { problem } = await check({ ...parts, hooks: counter('([n]) => ({ n: n + 1 })') });
    expect(problem).toMatchObject({ field: 'match.n', message: expect.stringContaining("the attachment's `load`") });
  });
});

describe('the check of a move from earlier rules', () => {
  const earlier = { schema: 'player: { gold: int(0, 99) }', body: 'w.player.gold[1] = 50;' };
  const checkFrom = async (parts) =>
    checkGame(await buildGame(write(parts)), { short: true, from: await buildGame(write(earlier)) });
  const renamed = 'player: { coins: int(0, 99) }';

  it('names each field that could be lost', async () => {
    const { problem } = await checkFrom({ schema: renamed });
    expect(problem).toMatchObject({ kind: 'migration', field: 'player.gold' });
  });

  it('moves a match through `migrate`, and plays on', async () => {
    const hooks = 'migrate(w, old) { for (const { player, gold } of old.players) w.player.coins[player] = gold; }';
    const { problem, migration } = await checkFrom({ schema: renamed, hooks });
    expect([problem, migration.moves > 0, Object.keys(migration.leftToMigrate)]).toEqual([
      undefined,
      true,
      ['player.gold'],
    ]);
  });

  it("gives the author's line of a `migrate` that throws", async () => {
    const { problem } = await checkFrom({ schema: renamed, hooks: 'migrate: (w, old) => old.match.no.such' });
    expect(problem).toMatchObject({ kind: 'migration', message: expect.stringMatching(/migrate: [^]*rules\.ts:7:/) });
  });
});
