// The matcher: what a pass costs, and how it serves simulated players whose skill is known.
import { findMatches, NEW_STANDING, pointsOf, ratingChanges } from '#core/ranking';
import type { RoomState, Standing } from '#core/seats';
import { seededRandom, type MatchResult } from '#core/sim';
import type { Measurement } from './measure.js';
import { median, percentile } from './report.js';

const PASSES = 9;
const PASS_MS = 500;
const POPULATION = 1000;
const SKILL_SPREAD_POINTS = 200;
/** From one entry to that player's next: a match and a pause, on average. */
const AWAY_MS = 600_000;

/** Near enough to a normal distribution, around 0. */
const bellCurve = (random: () => number): number => 2 * (random() + random() + random() - 1.5);

/** Two teams of two, with a party in every five entries. */
export function measurePass(entries: number): Measurement {
  const random = seededRandom(1);
  const waiting = Array.from({ length: entries }, (_, index) => ({
    size: index % 5 === 0 ? 2 : 1,
    rating: SKILL_SPREAD_POINTS * bellCurve(random),
    sinceMs: random() * 10_000,
    people: [`person ${index}`],
  }));
  const timesMs = Array.from({ length: PASSES }, () => {
    const startMs = performance.now();
    findMatches(waiting, { players: 4, teams: 2 }, 10_000);
    return performance.now() - startMs;
  });
  return { figures: { passMs: median(timesMs) }, flaws: [] };
}

interface SimulatedPlayer {
  /** In Elo's points, which decide their chance to win. */
  readonly skill: number;
  standing: Standing;
  sinceMs: number;
}

/** Duels, until each has played about that many. Waits and gaps are of the last tenth of the time. */
export function simulatePlayers(matchesEach: number): Measurement {
  const random = seededRandom(1);
  const players = Array.from({ length: POPULATION }, (): SimulatedPlayer => {
    return { skill: SKILL_SPREAD_POINTS * bellCurve(random), standing: NEW_STANDING, sinceMs: random() * AWAY_MS };
  });
  const [waitsMs, gaps]: number[][] = [[], []];
  const endMs = matchesEach * AWAY_MS;
  for (let nowMs = 0; nowMs < endMs; nowMs += PASS_MS) {
    const waiting = players
      .filter(({ sinceMs }) => sinceMs <= nowMs)
      .map((player) => ({ player, size: 1, rating: pointsOf(player.standing), sinceMs: player.sinceMs, people: [] }));
    for (const { entrants } of findMatches(waiting, { players: 2, teams: 0 }, nowMs)) {
      if (nowMs > 0.9 * endMs) {
        waitsMs.push(...entrants.map(({ sinceMs }) => nowMs - sinceMs));
        gaps.push(Math.abs(entrants[0].rating - entrants[1].rating));
      }
      duel(entrants[0].player, entrants[1].player, random);
      for (const { player } of entrants) player.sinceMs = nowMs + AWAY_MS * (0.5 + random());
    }
  }
  const bySkill = players.toSorted((a, b) => a.skill - b.skill);
  const byRating = players.toSorted((a, b) => a.standing.skill - b.standing.skill);
  const squares = byRating.reduce((sum, player, place) => sum + (bySkill.indexOf(player) - place) ** 2, 0);
  const figures = {
    waitSeconds: median(waitsMs) / 1000,
    longWaitSeconds: percentile(waitsMs, 0.99) / 1000,
    gapPoints: median(gaps),
    wideGapPoints: percentile(gaps, 0.99),
    rankCorrelation: 1 - (6 * squares) / (POPULATION * (POPULATION ** 2 - 1)),
  };
  return { figures, flaws: [] };
}

function duel(first: SimulatedPlayer, second: SimulatedPlayer, random: () => number): void {
  const winner = random() < 1 / (1 + 10 ** ((second.skill - first.skill) / 400)) ? 1 : 2;
  const members = [first, second].map(({ standing }, index) => ({ player: index + 1, standing }));
  const room = { members, departed: [], teams: 0 } as unknown as RoomState;
  const result = { match: { winner }, players: members } as unknown as MatchResult;
  for (const { member, before, change } of ratingChanges(room, { reason: 'finished', result })) {
    const standing = { skill: before.skill + change.skill, certainty: before.certainty + change.certainty };
    (member.player === 1 ? first : second).standing = standing;
  }
}
