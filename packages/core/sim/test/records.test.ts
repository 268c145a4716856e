import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { verifyReplay } from '#core/record';
import { array, checkValues, compileSchema, defineGame, entityRef, initially, int, list, ownerOnly } from '#core/sim';
import { playerRef, record, resolveOptions, serverOnly, text } from '#core/sim';
import { stage } from './support.js';

const base = { players: { min: 1, max: 4 }, maxEntities: 4, components: {} };
const item = record({ name: text(6), count: initially(1, int(0, 99)), gems: array(int(0, 9), 2) });
const BLANK = { name: '', count: 1, gems: [0, 0] };

describe('records and texts in an array', () => {
  const bags = { match: { bag: array(item, 3), lines: array(text(4), 2) }, player: { bag: array(item, 2) } };

  it('are read and written by item and by field, and are rounded, saved and in the result', () => {
    const { simulation, seat, tick, w } = stage(bags);
    seat('join', 1, 2);
    tick((w) => {
      w.match.bag[1] = { name: 'Schwert', gems: [3] };
      w.match.bag[2].count = 120;
      w.match.lines[1] = 'añ😀';
      w.player.bag[2][1].gems[1] = 4.4;
    });
    simulation.restore(simulation.save());
    expect(simulation.result()).toEqual({
      match: { bag: [BLANK, { name: 'Schwer', count: 1, gems: [3, 0] }, { ...BLANK, count: 99 }], lines: ['', 'añ'] },
      players: [
        { player: 1, bag: [BLANK, BLANK] },
        { player: 2, bag: [BLANK, { ...BLANK, gems: [0, 4] }] },
      ],
    });
    expect([[...w.match.lines], w.match.bag.length, w.match.bag[3]]).toEqual([['', 'añ'], 3, undefined]);
  });

  it('can be assigned a rearrangement of themselves, and the rest starts afresh', () => {
    const { tick, w } = stage(bags);
    tick((w) => (w.match.bag = ['a', 'b', 'c'].map((name, gem) => ({ name, gems: [gem] }))));
    tick((w) => (w.match.bag = [w.match.bag[2], w.match.bag[0]]));
    expect(Array.from(w.match.bag, ({ name, gems }) => name + gems[0])).toEqual(['c2', 'a0', '0']);
  });

  it.each([
    [(w) => (w.match.bag[3] = {}), 'match.bag has 3 items, and no [3]'],
    [(w) => (w.match.bag[0] = { nmae: '' }), 'match.bag[0] has no field "nmae"'],
    [(w) => (w.match.lines[0] = 5), 'match.lines[0] must be a text'],
    [(w) => (w.match.bag[1].count = NaN), 'match.bag.count is NaN for cell 1'],
  ])('name a mistake', (mistake, message) => expect(() => stage(bags).tick(mistake)).toThrow(message));

  it('lose references to what is gone', () => {
    const { seat, tick, w } = stage({ match: { marks: array(record({ on: entityRef(), by: playerRef() }), 2) } });
    seat('join', 1);
    tick((w) => (w.match.marks[1] = { on: w.spawn({}, 1), by: 1 }));
    seat('leave', 1);
    tick();
    expect({ ...w.match.marks[1] }).toEqual({ on: 0, by: 0 });
  });

  it('are hidden as a whole, from predicted systems too', () => {
    const { tick } = stage({ match: serverOnly({ bag: array(item, 2) }) }, {}, { predicted: true });
    expect(() => tick((w) => w.match.bag[0])).toThrow('read match.bag');
    const partly = { match: { bag: array(record(serverOnly({ a: int(0, 1) })), 2) } };
    expect(() => compileSchema({ ...base, ...partly })).toThrow('mark the whole array or record');
  });
});

describe.each([{}, { lockstep: { delayMs: 50 } }])('records and text options, with %j,', (mode) => {
  const stroke = record({ x: int(0, 999), note: text(8) });
  const bag = { bag: array(stroke, 2) };
  const schema = {
    ...base,
    ...mode,
    options: { theme: initially('cats', text(12)) },
    match: { strokes: array(stroke, 400), title: text(12) },
    player: mode.lockstep ? bag : ownerOnly(bag),
    commands: { draw: { strokes: list(stroke, 3) } },
    events: { drawn: { first: stroke } },
  };
  function draw(w) {
    w.match.title = w.options.theme;
    for (const { strokes, player } of w.commands) {
      w.match.strokes = strokes;
      w.player.bag[player][1] = strokes[0];
      w.emit.drawn({ first: w.match.strokes[0] });
    }
  }
  const game = defineGame(schema, { systems: [draw] });

  it('go from a command to every client, through a move, and into the replay', () => {
    const room = new TestRoom(game, { options: { theme: 'Größe' }, link: { latencyMs: 20, loss: 0.1 } });
    const [artist, other] = [room.join(), room.join()];
    const events = [];
    other.on('event', (_, values) => events.push(values));
    room.run(1000);
    const strokes = [
      { x: 5, note: 'né' },
      { x: 999, note: '' },
    ];
    artist.command('draw', { strokes });
    room.run(1000);
    room.move();
    room.run(3000);

    expect(events).toEqual([{ first: strokes[0] }]);
    expect(other.state().match.strokes.slice(0, 2)).toEqual(strokes);
    const scene = artist.scene();
    expect([scene.player.bag[artist.player][1].note, scene.options.theme, scene.match.title]).toEqual([
      'né',
      'Größe',
      'Größe',
    ]);
    expect(other.scene().player.bag[artist.player][1].note).toBe(mode.lockstep ? 'né' : '');
    expect(verifyReplay(room.replay(), () => game).ok).toBe(true);
  });

  it('have defaults, and a text that does not fit is refused by name', () => {
    const layout = compileSchema(schema);
    expect(resolveOptions(layout)).toEqual({ theme: 'cats' });
    for (const theme of ['ü'.repeat(7), 5, 'a\0b']) expect(() => resolveOptions(layout, { theme })).toThrow('"theme"');
  });
});

describe('what a back end sends', () => {
  const { arrival } = compileSchema({
    ...base,
    arrival: { coins: int(0, 99), bag: list(record({ name: text(3) }), 2), friend: playerRef() },
  });

  it("is filled in, and may name a player by a member's id", () => {
    expect(checkValues(arrival, { bag: [{}], friend: 900 })).toEqual({ coins: 0, bag: [{ name: '' }], friend: 900 });
  });

  it.each([
    [{ coins: 100 }, 'arrival.coins must be a whole number from 0 to 99, not 100'],
    [{ coins: 1.5 }, 'arrival.coins'],
    [{ bag: [{}, {}, {}] }, 'arrival.bag must be a list of at most 2 items'],
    [{ bag: [{ name: 'sword' }] }, 'arrival.bag.name must be a text of at most 3 bytes'],
    [{ bag: [null] }, '"arrival.bag" takes an object'],
    [{ gold: 1 }, 'has no field "gold"'],
    [{ friend: -1 }, "a member's id"],
  ])('is refused, not clamped: %j', (given, message) => expect(() => checkValues(arrival, given)).toThrow(message));
});
