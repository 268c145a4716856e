import { describe, expect, it } from 'vitest';
import { applyCommand, freeSeats, isConnected, memberWith, NO_MEMBERS, OPERATOR } from '#core/seats';
import * as limits from '../src/limits.js';

const TIMEOUTS = { seatTimeoutMs: 20_000, rejoinTimeoutMs: 60_000, emptyTimeoutMs: 30_000 };
const HELD = { gate: { waitsFor: 'creator' } };

/** A room whose tokens are their holders' names, and whose match connects whoever it is told to. */
function open({ settings, ...more } = {}) {
  const connected = new Set();
  const fixed = { minPlayers: 2, maxPlayers: 4, teams: 0, creatorKeyHash: 'key' };
  const room = {
    nowMs: 1000,
    state: { ...NO_MEMBERS, ...fixed, settings: { allowSpectators: true, ...settings }, ...more },
    last: undefined,
    apply(command) {
      const before = structuredClone(room.state);
      const given = room.state;
      try {
        room.last = applyCommand(given, command, room.nowMs, TIMEOUTS);
      } catch (error) {
        return error.code ?? error;
      } finally {
        expect(given).toEqual(before);
      }
      room.state = room.last.room;
      return 'done';
    },
    ask: (by, type, values) => room.apply({ type, by, ...values }),
    party: (party, how) =>
      room.apply({ type: 'join', party: party.map((one) => ({ name: one, tokenHash: one })), ...how }),
    join: (tokenHash, joiner, how) =>
      room.apply({ type: 'join', party: [{ name: tokenHash, tokenHash, ...joiner }], ...how }),
    connect(token, isUp = true) {
      connected[isUp ? 'add' : 'delete'](token);
      room.apply({ type: 'presence', tokenHashes: [...connected] });
    },
    enter(token, joiner) {
      expect(room.join(token, joiner)).toBe('done');
      room.connect(token);
    },
    /** Acts only at the deadlines that the rules name, as a host does. */
    pass(ms) {
      const endMs = room.nowMs + ms;
      while (room.last.nextDeadlineMs <= endMs) {
        room.nowMs = room.last.nextDeadlineMs;
        room.apply({ type: 'wait' });
      }
      room.nowMs = endMs;
    },
    member: (token) => memberWith(room.state, token),
    column: (field) => room.state.members.map((member) => member[field]),
  };
  room.apply({ type: 'resume' });
  return room;
}

describe('joining', () => {
  it('seats a party whole or not at all, and spectators apart', () => {
    const room = open();
    expect([room.party(['a', 'b', 'c']), room.last.admitted]).toEqual(['done', ['a', 'b', 'c']]);
    expect(room.party(['d', 'e'])).toBe('room_full');
    const watchers = Array.from({ length: limits.MAX_SPECTATORS }, (_, index) => `w${index}`);
    expect([room.party(watchers, { spectator: true }), room.join('x', {}, { spectator: true })]).toEqual([
      'done',
      'room_full',
    ]);
    expect([room.join('d'), room.member('d').player]).toEqual(['done', 4]);
    expect(open({ settings: { allowSpectators: false } }).join('a', {}, { spectator: true })).toBe('no_spectators');
  });

  it('gives a freed number to the very next join, under a new id', () => {
    const room = open();
    room.party(['a', 'b', 'c']);
    room.ask('b', 'leave');
    room.join('d');
    expect([room.member('d'), room.ask('b', 'rejoin')]).toMatchObject([{ id: 4, player: 2 }, 'seat_expired']);
  });

  it('seats a join that is sent twice once', () => {
    const room = open();
    expect([room.join('a'), room.join('a'), room.member('a').tokens.length, room.column('id')]).toEqual([
      'done',
      'done',
      1,
      [1],
    ]);
  });

  it('takes no newcomer that the rules, or a reserved room, do not want', () => {
    expect(open({ joinable: false }).join('a')).toBe('not_joinable');
    const room = open({ settings: { reservedOnly: true } });
    expect([room.join('a'), freeSeats(room.state), room.join('a', {}, { reserved: true })]).toEqual([
      'not_joinable',
      0,
      'done',
    ]);
  });

  it('makes names distinct by a suffix, within the longest name', () => {
    const room = open({ maxPlayers: 8 });
    const long = '😀'.repeat(24);
    ['Ada', 'ADA', 'Ａｄａ', 'Ada 2', 'A\u200bda', long, long].forEach((name, index) =>
      room.join(`t${index}`, { name }),
    );
    expect(room.column('name')).toEqual([
      'Ada',
      'ADA 2',
      'Ａｄａ 3',
      'Ada 2 2',
      'A\u200bda 4',
      long,
      `${'😀'.repeat(22)} 2`,
    ]);
  });
});

describe("one identity's requests", () => {
  const ann = { identity: 'ann' };
  const playing = () => {
    const room = open({ state: 'playing' });
    room.enter('first', ann);
    return room;
  };

  it('hold one seat, which the newest has', () => {
    const room = playing();
    room.join('second', ann);
    expect([room.column('id'), room.ask('first', 'rejoin'), room.ask('second', 'rejoin')]).toEqual([
      [1],
      'seat_expired',
      'done',
    ]);
    expect(room.join('third', ann, { spectator: true })).toBe('already_seated');
    room.connect('first', false);
    room.connect('second');
    room.ask('second', 'leave');
    expect(room.state.members).toEqual([]);
  });

  it.each(['before', 'after'])('leave a working seat when a leave arrives %s the next join', (order) => {
    const room = playing();
    const steps = [() => room.ask('first', 'leave'), () => room.join('second', ann)];
    for (const step of order === 'before' ? steps : steps.reverse()) expect(step()).toBe('done');
    expect([room.ask('second', 'rejoin'), room.state.members.length]).toEqual(['done', 1]);
  });

  it.each(['given back', 'forgotten'])('leave the seat as it was when a second join is %s', (how) => {
    const room = playing();
    room.join('second', ann);
    if (how === 'given back') room.ask('second', 'leave');
    else room.pass(TIMEOUTS.seatTimeoutMs);
    expect([isConnected(room.member('first')), room.ask('first', 'rejoin'), room.state.departed]).toEqual([
      true,
      'done',
      [],
    ]);
  });

  it('keep the seat when a second join is cancelled after it has connected, and free one that a first join made', () => {
    const room = playing();
    room.join('second', ann);
    room.connect('second');
    room.enter('bo');
    for (const token of ['second', 'bo']) expect(room.ask(token, 'cancel')).toBe('done');
    expect([room.column('id'), room.state.departed.map(({ id }) => id)]).toEqual([[1], [2]]);
  });

  it('keep a bounded number of tokens, and the one in use', () => {
    const room = playing();
    for (let count = 0; count < 20; count++) room.join(`t${count}`, ann);
    expect(room.member('first').tokens.map(({ hash }) => hash)).toEqual(['first', 't17', 't18', 't19']);
  });
});

describe('kicks and departures', () => {
  it.each([{ identity: 'bo' }, { guest: 'g' }])('bar %o from coming back, and nobody else', (person) => {
    const room = open();
    room.enter('ann', { hasKey: true });
    room.enter('bo', person);
    expect(room.ask('bo', 'kick', { memberId: 1 })).toBe('forbidden');
    expect([room.ask('ann', 'kick', { memberId: 2 }), room.last.lineup.removed]).toEqual(['done', { 2: 'kicked' }]);
    expect([room.ask('bo', 'rejoin'), room.join('again', person), room.join('cy')]).toEqual([
      'kicked',
      'kicked',
      'done',
    ]);
    expect(room.ask('key', 'kick', { memberId: 2 })).toBe('not_found');
  });

  it("never merge a guest's seats", () => {
    const room = open();
    room.enter('tab1', { guest: 'g', hasKey: true });
    room.enter('tab2', { guest: 'g' });
    expect([room.column('player'), room.column('creator')]).toEqual([
      [1, 2],
      [true, false],
    ]);
  });

  it("keep a quitter's row, and list nobody who never played", () => {
    const room = open({ state: 'playing' });
    room.enter('ann');
    room.join('never');
    room.ask('never', 'leave');
    room.ask('ann', 'leave');
    expect(room.last.lineup.rowsWanted).toEqual([1]);
    room.apply({ type: 'lastRow', memberId: 1, row: { score: 1 } });
    expect([room.state.departed, room.last.lineup.rowsWanted]).toMatchObject([
      [{ name: 'ann', reason: 'left', row: { score: 1 } }],
      [],
    ]);
  });
});

describe('deadlines', () => {
  it('free an unused seat, then a dropped one, and then close the empty room', () => {
    const room = open();
    room.join('unused');
    room.enter('dropped');
    room.connect('dropped', false);
    room.pass(TIMEOUTS.seatTimeoutMs);
    expect(room.column('name')).toEqual(['dropped']);
    room.pass(TIMEOUTS.rejoinTimeoutMs - TIMEOUTS.seatTimeoutMs);
    expect([room.column('name'), room.last.lineup.removed]).toEqual([[], { 2: 'timed-out' }]);
    room.pass(TIMEOUTS.emptyTimeoutMs - 1);
    expect(room.state.closing).toBeUndefined();
    room.pass(1);
    expect([room.last.lineup.closing, room.join('late'), room.ask(OPERATOR, 'close')]).toEqual([
      'empty',
      'room_ended',
      'done',
    ]);
  });

  it('let no number of rejoins hold a seat that is never used', () => {
    const room = open();
    room.join('a');
    const startMs = room.nowMs;
    while (room.ask('a', 'rejoin') === 'done') room.pass(1000);
    expect(room.nowMs - startMs).toBeGreaterThan(TIMEOUTS.seatTimeoutMs);
    expect(room.nowMs - startMs).toBeLessThanOrEqual(2 * TIMEOUTS.seatTimeoutMs);
  });

  it('start afresh on another host, whatever its clock says', () => {
    const room = open();
    room.enter('a');
    room.nowMs += 1e9;
    room.apply({ type: 'resume' });
    room.pass(TIMEOUTS.rejoinTimeoutMs - 1);
    expect(isConnected(room.member('a'))).toBe(false);
  });
});

describe('a held room', () => {
  it('passes the role to whoever has been there longest, and back to a creator who returns', () => {
    const room = open(HELD);
    room.enter('ann', { hasKey: true, guest: 'g' });
    room.enter('bo');
    room.enter('cy');
    room.ask('ann', 'leave');
    expect([room.column('creator'), room.ask('cy', 'start')]).toEqual([[true, false], 'forbidden']);
    room.pass(3_600_000);
    expect(room.last.lineup.start).toBe('held');
    room.enter('ann again', { guest: 'g' });
    expect([room.column('creator'), room.ask('ann again', 'start'), room.last.lineup.start]).toEqual([
      [false, false, true],
      'done',
      'allowed',
    ]);
  });

  it('waits for a back end that keeps the key, however long and however ready its players', () => {
    const room = open(HELD);
    for (const name of ['a', 'b']) {
      room.enter(name);
      room.ask(name, 'setReady', { ready: true });
    }
    room.pass(3_600_000);
    expect([room.last.lineup.start, room.ask('a', 'start'), room.ask('key', 'start')]).toEqual([
      'held',
      'forbidden',
      'done',
    ]);
  });

  it("keeps its creator's seat for ten minutes, asks to sleep meanwhile, and lends the role", () => {
    const room = open(HELD);
    room.enter('ann', { hasKey: true });
    room.connect('ann', false);
    room.pass(limits.SLEEP_AFTER_MS);
    expect(room.last.shouldSleep).toBe(true);
    room.pass(95_000);
    room.enter('bo');
    expect([room.last.shouldSleep, room.column('creator')]).toEqual([false, [true, true]]);
    expect(room.ask('ann', 'rejoin')).toBe('done');
    room.connect('ann');
    expect(room.column('creator')).toEqual([true, false]);
    room.connect('ann', false);
    room.pass(limits.HELD_ROOM_MS);
    expect([room.column('name'), room.column('creator')]).toEqual([['bo'], [true]]);
  });

  it('counts down once everyone is ready, and stops if one is not', () => {
    const room = open(HELD);
    room.enter('ann', { hasKey: true });
    room.ask('ann', 'setReady', { ready: true });
    expect(room.last.lineup.countdownMs).toBeUndefined();
    room.enter('bo');
    room.ask('bo', 'setReady', { ready: true });
    expect(room.last.lineup.countdownMs).toBe(limits.COUNTDOWN_MS);
    room.pass(limits.COUNTDOWN_MS - 1);
    room.ask('bo', 'setReady', { ready: false });
    room.pass(60_000);
    expect(room.last.lineup).toMatchObject({ start: 'held', countdownMs: undefined });
    room.ask('bo', 'setReady', { ready: true });
    room.pass(limits.COUNTDOWN_MS);
    expect(room.last.lineup.start).toBe('allowed');
  });
});

describe('a rematch', () => {
  const invitations = [1, 2, 3].map((id) => ({ id, team: 0, creator: id === 1 }));
  const rematch = () => open({ invitations, creator: {}, gate: { waitsFor: 'group', sinceMs: 0 } });

  it('keeps seats and the role for its group, and starts when all are in', () => {
    const room = rematch();
    room.enter('outsider');
    expect([room.join('another'), room.column('creator')]).toEqual(['room_full', [false]]);
    room.enter('c', { invitation: 3 });
    room.enter('c again', { invitation: 3 });
    room.enter('b', { invitation: 2 });
    expect([room.column('player'), room.last.lineup.start]).toEqual([[1, 2, 3], 'held']);
    room.enter('a', { invitation: 1, hasKey: true });
    expect([room.column('creator'), room.last.lineup.start]).toEqual([[false, false, false, true], 'allowed']);
  });

  it('starts without those who are slow, and later gives their seats away', () => {
    const room = rematch();
    room.enter('b', { invitation: 2 });
    room.pass(limits.GROUP_WAIT_MS);
    expect([room.last.lineup.start, freeSeats(room.state)]).toEqual(['allowed', 1]);
    room.pass(limits.INVITATION_MS);
    expect([freeSeats(room.state), room.column('creator')]).toEqual([3, [true]]);
  });
});

describe('teams', () => {
  it('take newcomers after a new schema has left one with more people than seats', () => {
    const room = open({ teams: 2, maxPlayers: 8 });
    for (const token of ['a', 'b', 'c']) room.enter(token, { team: 1 });
    room.state = { ...room.state, teams: 4 };
    expect([room.join('d'), room.column('team')]).toEqual(['done', [1, 1, 1, 2]]);
  });

  it('are balanced by newcomers, and keep a party together', () => {
    const room = open({ teams: 2, maxPlayers: 6 });
    room.join('a');
    room.party(['b', 'c']);
    room.join('d');
    expect([room.column('team'), room.party(['e', 'f'])]).toEqual([[1, 2, 2, 1], 'room_full']);
    const whole = open({ teams: 2 });
    whole.party(['a', 'b', 'c', 'd']);
    expect(whole.column('team')).toEqual([1, 2, 1, 2]);
  });

  it('are chosen by players and by the creator, before the start and while there are seats', () => {
    const room = open({ teams: 2, ...HELD });
    room.party(['a', 'b', 'c']);
    expect([room.ask('b', 'setTeam', { team: 1 }), room.ask('a', 'setTeam', { team: 3 })]).toEqual([
      'room_full',
      'bad_request',
    ]);
    expect(room.ask('a', 'setTeam', { team: 2, memberId: 3 })).toBe('forbidden');
    room.ask('key', 'setTeam', { team: 2, memberId: 3 });
    room.ask('b', 'setTeam', { team: 1 });
    expect(room.column('team')).toEqual([1, 1, 2]);
    room.apply({ type: 'started' });
    expect(room.ask('a', 'setTeam', { team: 2 })).toBe('already_started');
  });
});

describe('bots', () => {
  const bots = { fillTo: 4, takeOver: false };

  it('fill a quick-joined room after a few seconds, make way for people, and keep no room alive', () => {
    const room = open({ bots, teams: 2, maxPlayers: 8, settings: { fillWithBots: true } });
    room.enter('a');
    room.pass(limits.BOT_FILL_MS - 1);
    expect(room.column('bot')).toEqual([false]);
    room.pass(1);
    expect([room.column('bot'), room.column('team')]).toEqual([
      [false, true, true, true],
      [1, 2, 1, 2],
    ]);
    room.enter('b');
    expect([room.column('bot'), room.member('b')]).toMatchObject([
      [false, true, true, false],
      { player: 4, team: 2, id: 5 },
    ]);
    room.ask('a', 'leave');
    room.ask('b', 'leave');
    room.pass(TIMEOUTS.emptyTimeoutMs);
    expect(room.state.closing).toBe('empty');
  });

  it('that the creator added stay until their seat is needed', () => {
    const room = open({ bots, teams: 2, ...HELD });
    room.enter('a', { hasKey: true });
    expect([1, 2, 3].map(() => room.ask('a', 'addBot', { team: 2 }))).toEqual(['done', 'done', 'room_full']);
    room.ask('a', 'setTeam', { team: 2 });
    expect(room.column('team')).toEqual([2, 2, 1]);
    room.party(['b']);
    expect(room.column('bot')).toEqual([false, true, true, false]);
    room.join('c');
    room.join('d');
    expect([room.column('bot'), room.column('player').sort(), room.join('e')]).toEqual([
      [false, false, false, false],
      [1, 2, 3, 4],
      'room_full',
    ]);
    expect(open().ask('key', 'addBot')).toBe('bad_request');
  });

  it('do not take over from a leaver who brought an arrival', () => {
    const room = open({ bots: { ...bots, takeOver: true }, state: 'playing' });
    room.enter('a', { arrival: { coins: 5 } });
    room.ask('a', 'leave');
    expect(room.state.members).toEqual([]);
  });

  it('take over from somebody who leaves, in the same seat and with nothing of theirs', () => {
    const room = open({ bots: { ...bots, takeOver: true }, state: 'playing' });
    room.enter('a', { identity: 'ann', hasKey: true });
    room.ask('a', 'leave');
    expect(room.state.members).toMatchObject([{ id: 1, player: 1, bot: true, creator: false, tokens: [] }]);
    expect([room.state.members[0].identity, room.state.departed[0].identity, room.last.lineup.removed]).toEqual([
      undefined,
      'ann',
      { 1: 'left' },
    ]);
  });
});
