// Who won a rated match, and what that does to ratings. The model is openskill's.
import { rate, rating } from 'openskill';
import { isPlayer, type FormerMember, type Member, type RoomState, type Standing } from '#core/seats';
import type { MatchResult } from '#core/sim';

const START = rating();
/** A new player has 1,000, and a gap of 400 wins about nine times in ten. */
const POINTS_PER_MU = 40;

export const NEW_STANDING: Standing = { skill: 0, certainty: 0 };

/** The rating that people are shown, and are matched by. */
export const pointsOf = ({ skill }: Standing): number => Math.round((START.mu + skill) * POINTS_PER_MU);

export interface RatingChange {
  readonly member: Member | FormerMember;
  readonly before: Standing;
  /** What to add. A sum does not depend on the order of matches, so two that end at once lose nothing. */
  readonly change: Standing;
}

type Rated = (Member | FormerMember) & { readonly standing: Standing };

/** A team, or one player. */
interface Side {
  readonly number: number;
  readonly people: Rated[];
  /** The last of its people to go, if all of them have. */
  readonly lastQuitter: FormerMember | undefined;
}

/** Empty unless the match was rated, and was either finished or quit by a whole side. */
export function ratingChanges(room: RoomState, end: { reason: string; result?: MatchResult }): RatingChange[] {
  const present = room.members.filter(isPlayer);
  const people = [...present, ...room.departed].filter((person): person is Rated => person.standing !== undefined);
  const sideOf = ({ team, player }: { team: number; player: number }): number => (room.teams > 0 ? team : player);
  const hasQuit = (person: Rated): person is Rated & FormerMember => 'reason' in person;
  const sides = [...new Set(people.map(sideOf))].map((number): Side => {
    const own = people.filter((person) => sideOf(person) === number);
    return { number, people: own, lastQuitter: own.every(hasQuit) ? own.at(-1) : undefined };
  });
  const quitters = room.departed.filter((former) => sides.some(({ lastQuitter }) => lastQuitter === former));
  if (sides.length < 2 || (end.reason !== 'finished' && quitters.length === 0)) return [];
  // When everyone times out, it was the server that went away.
  if (quitters.length === sides.length && quitters.every(({ reason }) => reason === 'timed-out')) return [];

  const winner = end.reason === 'finished' && end.result ? winningSide(end.result, room.teams > 0) : undefined;
  // The sooner a side quit, the worse its place.
  const places = sides.map(({ number, lastQuitter }) =>
    lastQuitter ? 1 + quitters.length - quitters.indexOf(lastQuitter) : Number(number !== winner),
  );
  const ratings = sides.map((side) => side.people.map(({ standing }) => toRating(standing)));
  const outcome = rate(ratings, { rank: places });

  const changes = sides.flatMap((side, index) =>
    side.people.map((member, seat) => {
      // A quitter loses, however their team did.
      const isDeserter = hasQuit(member) && !side.lastQuitter;
      const after = (isDeserter ? rate(ratings, { rank: places.with(index, sides.length + 2) }) : outcome)[index][seat];
      const { mu, sigma } = ratings[index][seat];
      return {
        member,
        before: member.standing,
        change: { skill: after.mu - mu, certainty: Math.log(sigma / after.sigma) },
      };
    }),
  );
  // The model overflows on a standing that only damage can give, and a NaN must not reach the others' rows.
  return changes.every(({ change }) => Number.isFinite(change.skill + change.certainty)) ? changes : [];
}

const toRating = ({ skill, certainty }: Standing) => ({
  mu: START.mu + skill,
  sigma: START.sigma / Math.exp(certainty),
});

/** `winningTeam`, else `winner`, else the highest `score`. Undefined for a draw. */
function winningSide({ match, players }: MatchResult, hasTeams: boolean): number | undefined {
  const sideOf = (row: MatchResult['players'][number]): number => Number(hasTeams ? row.team : row.player);
  if (hasTeams && match.winningTeam) return Number(match.winningTeam);
  const winner = players.find(({ player }) => player === match.winner);
  if (winner) return sideOf(winner);

  const scores = new Map<number, number>();
  for (const row of players) scores.set(sideOf(row), (scores.get(sideOf(row)) ?? 0) + (Number(row.score) || 0));
  const [best, next] = [...scores].sort((a, b) => b[1] - a[1]);
  return best && best[1] !== next?.[1] ? best[0] : undefined;
}
