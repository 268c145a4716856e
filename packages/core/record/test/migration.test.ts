import { describe, expect, it } from 'vitest';
import { decodeCheckpoint, describeReplay, dropOldestParts, encodeCheckpoint, Recorder } from '#core/record';
import { ReplayPlayer, resumeSimulation, verifyReplay } from '#core/record';
import { array, compileSchema, defineGame, entityRef, fixed, flag, Frame, initially, int, moving } from '#core/sim';
import { ownerOnly, playerRef, possibleLosses, record, serverOnly, Simulation, text } from '#core/sim';
import { randomFrames, sprawl } from '../../sim/test/support.js';
import { concat, fileOf } from './support.js';

const before = {
  players: { min: 1, max: 4 },
  maxEntities: 8,
  teams: { count: 2 },
  options: { pace: int(0, 9), motd: text(9) },
  match: {
    title: text(9),
    grid: array(int(0, 9), 3),
    bag: array(record({ name: text(5), n: int(0, 9) }), 2),
    idle: flag(),
  },
  player: { score: int(0, 99), ...ownerOnly({ gold: int(0, 999) }) },
  components: {
    Body: { x: fixed(0, 99, 0.5), friend: entityRef() },
    Plan: serverOnly({ step: int(0, 9) }),
    Unused: {},
  },
};

function checkpointOfOld() {
  const simulation = new Simulation(
    defineGame(before, {
      join(w, player) {
        Object.assign(w.match, { title: 'Größe', grid: [1, 2, 3], bag: [{}, { name: 'sword', n: 2 }] });
        w.player.score[player] = 70;
        w.player.gold[player] = 500;
        w.spawn({ Body: { x: 1.5, friend: w.spawn({ Plan: { step: 4 } }) } }, player);
        w.random();
      },
      systems: [],
    }),
    { seed: 3, options: { pace: 7, motd: 'hello' } },
  );
  const frame = new Frame(simulation.layout);
  frame.seatChanges.push({ change: 'join', player: 3, role: { team: 2 } });
  simulation.step(frame);
  const bytes = encodeCheckpoint({
    build: '',
    schema: before,
    tick: 1,
    world: simulation.save(),
    room: new Uint8Array(),
  });
  return { checkpoint: decodeCheckpoint(bytes), nextDraw: simulation.world.random() };
}

const { checkpoint, nextDraw } = checkpointOfOld();
const changed = (change) => {
  const sections = ['options', 'match', 'player', 'components'].map((name) => {
    const fields = Object.entries({ ...change[name], ...before[name], ...change[name] });
    return [name, Object.fromEntries(fields.filter(([, field]) => field))];
  });
  return { ...before, ...change, ...Object.fromEntries(sections) };
};
const moveTo = (change, rules) => resumeSimulation(defineGame(changed(change), { systems: [], ...rules }), checkpoint);

describe('a match that moves to another schema', () => {
  it('needs no code for added, widened, reordered or unused fields, or for more seats and entities', () => {
    const simulation = moveTo({
      players: { min: 1, max: 8 },
      maxEntities: 99,
      rewindMs: 100,
      options: { mode: initially(1, flag()), motd: text(20) },
      match: {
        idle: undefined,
        bag: array(record({ worn: initially(1, flag()), n: fixed(0, 99, 0.1), name: text(9) }), 3),
        grid: array(int(-5, 99), 4),
      },
      player: { lives: initially(3, int(0, 9)) },
      components: {
        New: {},
        Unused: undefined,
        Body: { y: initially(2, int(0, 9)), friend: entityRef(), x: moving(fixed(-9, 999, 0.25)) },
      },
      commands: { wave: {} },
    });
    const { world: w } = simulation;
    expect(simulation.result()).toEqual({
      match: {
        title: 'Größe',
        grid: [1, 2, 3, 0],
        bag: [
          ['', 0],
          ['sword', 2],
          ['', 0],
        ].map(([name, n]) => ({ name, n, worn: 1 })),
      },
      players: [{ player: 3, team: 2, score: 70, lives: 3 }],
    });
    expect([w.tick, w.options, w.player.gold[3], w.random()]).toEqual([
      1,
      { mode: 1, pace: 7, motd: 'hello' },
      500,
      nextDraw,
    ]);
    expect([[...w.query(w.Body)], w.owner(2), w.Body.x[2], w.Body.y[2], w.Plan.step[w.Body.friend[2]]]).toEqual([
      [2],
      3,
      1.5,
      2,
      4,
    ]);
    expect(simulation.migratedFrom.maxPlayers).toBe(4);
    const hash = simulation.hash();
    simulation.restore(simulation.save());
    expect([simulation.hash(), simulation.migratedFrom]).toEqual([hash, undefined]);
  });

  const losses = [
    ['player.gold: it holds 500, and is gone', { player: { gold: undefined } }],
    ['player.score: it holds 70, and must now be a whole number from 0 to 50', { player: { score: int(0, 50) } }],
    ['player.score: it holds 70, and is now another kind', { player: { score: playerRef() } }],
    ['match.title: it holds a text, and now has only 3 bytes', { match: { title: text(3) } }],
    ['the end of match.grid: it holds 3', { match: { grid: array(int(0, 9), 2) } }],
    ['match.bag.name', { match: { bag: array(record({ n: int(0, 9) }), 2) } }],
    ['components.Plan: entity 1 has it', { components: { Plan: undefined } }],
    ['components.Body.x: it holds 1.5', { components: { Body: { x: int(0, 99), friend: entityRef() } } }],
    ['options.pace', { options: { pace: int(0, 5) } }],
    ['maxEntities', { maxEntities: 1 }],
  ];

  it.each(losses)('is refused over %s, unless it has a `migrate`', (message, change) => {
    expect(() => moveTo(change)).toThrow(
      expect.objectContaining({ problem: 'other-schema', message: expect.stringContaining(message) }),
    );
    const simulation = moveTo(change, { migrate() {} });
    simulation.restore(simulation.save());
    simulation.step(new Frame(simulation.layout));
    expect(simulation.world.player.score[3]).toBeLessThanOrEqual(70);
  });

  it.each(losses)('can be told beforehand of %s', (message, change) => {
    const possible = possibleLosses(compileSchema(before), compileSchema(changed(change)));
    expect([...possible.keys()]).toContain(message.split(':')[0]);
  });

  it('is told of nothing beforehand if fields only grow', () => {
    const wider = changed({
      maxEntities: 20,
      player: { score: fixed(-1, 999, 0.3), more: flag() },
      match: { title: text(20) },
    });
    expect(possibleLosses(compileSchema(before), compileSchema(wider)).size).toBe(0);
  });

  it('gives `migrate` the old state with its hidden fields, and rounds what it writes', () => {
    let seen;
    const { world: w } = moveTo(
      { player: { gold: undefined, purse: int(0, 99) } },
      {
        migrate(w, old) {
          seen = old;
          for (const { player, gold } of old.players) w.player.purse[player] = gold / 7;
          w.despawn(1);
        },
      },
    );
    expect([w.player.purse[3], w.Body.friend[2], w.count()]).toEqual([71, 0, 1]);
    expect(seen).toMatchObject({
      tick: 1,
      options: { pace: 7 },
      match: { bag: [{}, { name: 'sword' }] },
      entities: [
        { id: 1, owner: 0, components: { Plan: { step: 4 } } },
        { id: 2, owner: 3, components: { Body: { x: 1.5, friend: 1 } } },
      ],
    });
  });

  it.each([
    [
      'migrate: not yet',
      { maxEntities: 9 },
      () => {
        throw new Error('not yet');
      },
    ],
    ['match.idle is NaN', { maxEntities: 9 }, (w) => (w.match.idle = NaN)],
    ['made a report', { reports: { moved: {} }, maxEntities: 9 }, (w) => w.report.moved({})],
    ['players.max: seat 3 is taken', { players: { min: 1, max: 2 } }, () => {}],
    ['teams: team 2 has a player', { teams: undefined }, () => {}],
  ])('is refused in spite of `migrate`: %s', (message, change, migrate) => {
    expect(() => moveTo(change, { migrate })).toThrow(message);
  });
});

describe('a replay in parts', () => {
  const games = {
    one: sprawl,
    two: defineGame(
      {
        ...sprawl.schema,
        input: { dash: flag(), ...sprawl.schema.input },
        match: { era: int(0, 999), ...sprawl.schema.match },
      },
      { ...sprawl.rules, migrate: (w, old) => (w.match.era = old.tick) },
    ),
  };

  /** A hundred ticks under each of these builds. */
  function recordParts(builds, { keepsWorlds = true } = {}) {
    const [chunks, hashes] = [[], []];
    let last;
    for (const build of builds) {
      const simulation = new Simulation(games[build], { seed: 5 });
      const recorder = new Recorder(simulation.layout);
      recorder.noteBuild(build);
      if (last) simulation.restore(last.save(), last.game.schema);
      else recorder.noteName(1, 'Ada');
      if (last && keepsWorlds) recorder.beginPart(simulation.save());
      for (const frame of randomFrames(simulation.layout, chunks.length, 100)) {
        const tick = simulation.state.tick + 1;
        recorder.record(frame, tick);
        simulation.step(frame);
        recorder.noteHash(tick, (hashes[tick] = simulation.hash()));
        if (tick % 50 === 0) chunks.push(recorder.takeChunk());
      }
      last = simulation;
    }
    return { chunks, hashes, file: fileOf(sprawl, chunks) };
  }
  const verify = (file) => verifyReplay(file, (build) => games[build]);

  it.each([true, false])('verifies across a change of schema (with the world kept: %s)', (keepsWorlds) => {
    expect(verify(recordParts(['one', 'two'], { keepsWorlds }).file)).toMatchObject({ ok: true, matchingHashes: 200 });
  });

  it('is watched and sought in across it', () => {
    const { file, hashes } = recordParts(['one', 'two']);
    const player = new ReplayPlayer(file, (build) => games[build]);
    for (const tick of [150, 100, 101, 3, 200]) {
      player.seek(tick);
      const era = tick > 100 ? 100 : undefined;
      expect([player.simulation.hash(), player.scene(0, tick - 0.5).match.era]).toEqual([hashes[tick], era]);
    }
  });

  it('drops its oldest parts to fit a bound, and the rest verifies with its names and can grow', () => {
    const { chunks, hashes } = recordParts(['one', 'two', 'two', 'two']);
    const file = fileOf(sprawl, chunks.slice(0, -1));
    expect(dropOldestParts(file, file.length)).toBe(file);
    const shorter = dropOldestParts(file, file.length - 1);
    const shortest = concat([dropOldestParts(shorter, 0), chunks.at(-1)]);
    expect([shorter, shortest].map((bytes) => describeReplay(bytes).startTick)).toEqual([100, 300]);
    expect(verifyReplay(shortest, (build) => ({ two: games.two })[build])).toMatchObject({
      ok: true,
      matchingHashes: 100,
    });

    const player = new ReplayPlayer(shortest, (build) => games[build]);
    for (const tick of [390, 0]) player.seek(tick);
    expect([player.simulation.hash(), player.nameOf(1)]).toEqual([hashes[300], 'Ada']);
  });
});
