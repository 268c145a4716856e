import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findMatches, NEW_STANDING, pointsOf, ratingChanges } from '#core/ranking';
import { seededRandom } from '#core/sim';

const entrant = (rating, more = {}) => ({ size: 1, rating, sinceMs: 0, people: [], ...more });
const ratingsOf = (pairings) =>
  pairings.map(({ entrants }) => entrants.map(({ rating }) => rating).sort((a, b) => a - b));
const DUEL = { players: 2, teams: 0 };

describe('the matcher', () => {
  it('pairs near ratings, and widens as people wait', () => {
    const waiting = [1000, 1500, 1020, 1900].map((rating) => entrant(rating));
    expect(ratingsOf(findMatches(waiting, DUEL, 0))).toEqual([[1000, 1020]]);
    expect(ratingsOf(findMatches(waiting, DUEL, 20_000))).toEqual([
      [1000, 1020],
      [1500, 1900],
    ]);
  });

  it('serves whoever has waited longest', () => {
    const waiting = [entrant(1000, { sinceMs: 900 }), entrant(1001, { sinceMs: 800 }), entrant(1040, { sinceMs: 100 })];
    expect(ratingsOf(findMatches(waiting, DUEL, 1000))).toEqual([[1001, 1040]]);
  });

  it('makes teams as even as they can be', () => {
    const waiting = [1030, 1020, 1010, 1000].map((rating) => entrant(rating));
    const [{ entrants, teams }] = findMatches(waiting, { players: 4, teams: 2 }, 0);
    expect(
      [1, 2].map((team) => entrants.reduce((sum, { rating }, index) => sum + (teams[index] === team ? rating : 0), 0)),
    ).toEqual([2030, 2030]);
  });

  it('fits parties that only one arrangement has seats for', () => {
    const waiting = [3, 3, 2, 2, 2].map((size) => entrant(1000, { size }));
    expect(findMatches(waiting, { players: 12, teams: 2 }, 0)).toMatchObject([{ teams: [1, 1, 2, 2, 2], bots: 0 }]);
  });

  it('fills with bots only after their time, with whoever else is near', () => {
    const waiting = [entrant(1000), entrant(1100, { sinceMs: 29_000 })];
    const shape = { players: 4, teams: 2, botsAfterMs: 30_000 };
    expect(findMatches(waiting, shape, 29_999)).toEqual([]);
    expect(findMatches(waiting, shape, 30_000)).toMatchObject([{ teams: [2, 1], bots: 2 }]);
  });

  it('matches nobody twice or with themself, and overfills no team', () => {
    const one = fc.record({
      size: fc.integer({ min: 1, max: 3 }),
      rating: fc.integer({ min: 900, max: 1300 }),
      sinceMs: fc.nat(20_000),
      people: fc.array(fc.constantFrom(...'abcdefghijklmnop'), { maxLength: 1 }),
    });
    const property = fc.property(fc.array(one, { maxLength: 60, size: 'max' }), (waiting) => {
      const pairings = findMatches(waiting, { players: 6, teams: 2, botsAfterMs: 19_000 }, 20_000);
      const matched = pairings.flatMap(({ entrants }) => entrants);
      expect(new Set(matched).size).toBe(matched.length);
      for (const { entrants, teams, bots } of pairings) {
        const people = entrants.flatMap((each) => each.people);
        const seats = [1, 2].map((team) =>
          entrants.reduce((sum, { size }, index) => sum + (teams[index] === team ? size : 0), 0),
        );
        expect([new Set(people).size, Math.max(...seats) <= 3, seats[0] + seats[1] + bots]).toEqual([
          people.length,
          true,
          6,
        ]);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('ratings', () => {
  const person = (player, team = 0) => ({ id: player, player, team, standing: NEW_STANDING });
  const quit = (player, team = 0, reason = 'left') => ({ ...person(player, team), reason });
  /** By player: whether they rose, fell or stayed. */
  function moves({ members = [], departed = [], teams = 0 }, reason, match = {}, scores = []) {
    const players = members.map(({ player, team }, index) => ({ player, team, score: scores[index] }));
    const changes = ratingChanges({ members, departed, teams }, { reason, result: { match, players } });
    return changes
      .sort((a, b) => a.member.player - b.member.player)
      .map(({ change }) => Math.sign(Math.round(change.skill * 100)) + 0);
  }
  const duel = { members: [person(1), person(2)] };
  const doubles = { teams: 2, members: [person(1, 1), person(2, 2), person(3, 1), person(4, 2)] };

  it('go by the winning team, else the winner, else the highest score, and none is a draw', () => {
    expect(moves(doubles, 'finished', { winningTeam: 2, winner: 1 }, [9])).toEqual([-1, 1, -1, 1]);
    expect(moves(doubles, 'finished', { winningTeam: 0, winner: 3 }, [0, 9])).toEqual([1, -1, 1, -1]);
    expect(moves(doubles, 'finished', {}, [3, 2, 0, 2])).toEqual([-1, 1, -1, 1]);
    expect(moves(duel, 'finished', { winner: 0 }, [1, 2])).toEqual([-1, 1]);
    expect([moves(duel, 'finished', {}, [2, 2]), moves(duel, 'finished')]).toEqual([
      [0, 0],
      [0, 0],
    ]);
  });

  it('make a quitter lose, whatever happens afterwards', () => {
    const bot = { id: 1, player: 1, team: 0, bot: true };
    expect(moves({ members: [bot, person(2)], departed: [quit(1)] }, 'finished', { winner: 1 })).toEqual([-1, 1]);
    expect(moves({ departed: [quit(2), quit(1, 0, 'timed-out')] }, 'empty')).toEqual([1, -1]);
    expect(
      moves({ ...doubles, members: doubles.members.slice(1), departed: [quit(1, 1)] }, 'finished', { winningTeam: 1 }),
    ).toEqual([-1, -1, 1, -1]);
  });

  it('stay when a match is cut short with no side gone, when everyone times out, and when it is unrated', () => {
    for (const reason of ['closed', 'crashed', 'lost']) expect(moves(duel, reason, { winner: 1 })).toEqual([]);
    expect(moves({ departed: [quit(1, 0, 'timed-out'), quit(2, 0, 'timed-out')] }, 'empty')).toEqual([]);
    expect(moves({ members: [{ player: 1 }, { player: 2 }] }, 'finished', { winner: 1 })).toEqual([]);
  });

  it("come to follow players' true skill", () => {
    const random = seededRandom(1);
    const players = Array.from({ length: 60 }, (_, index) => ({ truth: index * 15, standing: NEW_STANDING }));
    for (let round = 0; round < 40; round++) {
      const waiting = players.map((player) => ({
        ...entrant(pointsOf(player.standing), { sinceMs: random() }),
        player,
      }));
      for (const { entrants } of findMatches(waiting, DUEL, 30_000)) {
        const [a, b] = entrants.map(({ player }) => player);
        const winner = random() < 1 / (1 + 10 ** ((b.truth - a.truth) / 400)) ? 1 : 2;
        const members = [a, b].map(({ standing }, index) => ({ player: index + 1, standing }));
        ratingChanges(
          { members, departed: [], teams: 0 },
          { reason: 'finished', result: { match: { winner }, players: members } },
        ).forEach(({ before, change }, index) => {
          [a, b][index].standing = {
            skill: before.skill + change.skill,
            certainty: before.certainty + change.certainty,
          };
        });
      }
    }
    const ranks = players
      .toSorted((a, b) => a.standing.skill - b.standing.skill)
      .map((player) => players.indexOf(player));
    const spearman = 1 - (6 * ranks.reduce((sum, rank, index) => sum + (rank - index) ** 2, 0)) / (60 * (60 ** 2 - 1));
    expect(spearman).toBeGreaterThan(0.9);
  });
});
