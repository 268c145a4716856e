// Turns those who wait in a queue into matches: near ratings, even teams, and whoever has waited longest first.

/** Two entries may meet if their ratings differ by no more than the mean of their windows. */
const FIRST_WINDOW_POINTS = 60;
/** A lone expert meets a beginner after about half a minute. */
const WINDOW_POINTS_PER_SECOND = 20;
/** How many neighbours are tried for each seat, which keeps a pass linear. */
const TRIES_PER_SEAT = 8;

/** One person, or a party. */
export interface Entrant {
  readonly size: number;
  /** The mean of its people's ratings. */
  readonly rating: number;
  readonly sinceMs: number;
  /** The identities or guests' ids of its people, so that nobody is matched with themself. */
  readonly people: readonly string[];
}

export interface MatchShape {
  readonly players: number;
  /** 0 where each plays alone. */
  readonly teams: number;
  readonly botsAfterMs?: number;
}

export interface Pairing<E extends Entrant> {
  readonly entrants: readonly E[];
  /** Each entrant's team, or 0. */
  readonly teams: readonly number[];
  readonly bots: number;
}

/** An entrant that is not yet matched, between its neighbours by rating. */
interface Link<E> {
  readonly entrant: E;
  lower?: Link<E>;
  higher?: Link<E>;
  isMatched: boolean;
}

export function findMatches<E extends Entrant>(waiting: readonly E[], shape: MatchShape, nowMs: number): Pairing<E>[] {
  const links = waiting
    .toSorted((a, b) => a.rating - b.rating)
    .map((entrant): Link<E> => ({ entrant, isMatched: false }));
  links.forEach((link, index) => {
    link.lower = links[index - 1];
    link.higher = links[index + 1];
  });

  const pairings: Pairing<E>[] = [];
  for (const anchor of links.sort((a, b) => a.entrant.sinceMs - b.entrant.sinceMs)) {
    if (anchor.isMatched) continue;
    const group = gather(anchor, shape, nowMs);
    const entrants = group.map(({ entrant }) => entrant);
    const bots = shape.players - seatsOf(entrants);
    if (bots > 0 && nowMs - anchor.entrant.sinceMs < (shape.botsAfterMs ?? Infinity)) continue;
    pairings.push({ entrants, teams: evenTeams(entrants, shape), bots });
    for (const link of group) {
      link.isMatched = true;
      if (link.lower) link.lower.higher = link.higher;
      if (link.higher) link.higher.lower = link.lower;
    }
  }
  return pairings;
}

const seatsOf = (entrants: readonly Entrant[]): number => entrants.reduce((seats, { size }) => seats + size, 0);

/** The anchor and its nearest neighbours that fit, up to a full match. */
function gather<E extends Entrant>(anchor: Link<E>, shape: MatchShape, nowMs: number): Link<E>[] {
  const windowOf = ({ sinceMs }: Entrant) =>
    FIRST_WINDOW_POINTS + (WINDOW_POINTS_PER_SECOND * (nowMs - sinceMs)) / 1000;
  const gapTo = (link?: Link<E>) => (link ? Math.abs(link.entrant.rating - anchor.entrant.rating) : Infinity);
  const group = [anchor];
  const entrants = [anchor.entrant];
  let { lower, higher } = anchor;
  let free = shape.players - anchor.entrant.size;

  for (let tries = TRIES_PER_SEAT * shape.players; free > 0 && tries > 0 && (lower || higher); tries--) {
    const link = gapTo(lower) <= gapTo(higher) ? lower! : higher!;
    if (link === lower) lower = link.lower;
    else higher = link.higher;
    const { entrant } = link;
    if (entrant.size > free || 2 * gapTo(link) > windowOf(entrant) + windowOf(anchor.entrant)) continue;
    if (entrants.some(({ people }) => people.some((person) => entrant.people.includes(person)))) continue;
    // One more person fits wherever a seat is free, but a party needs its seats on one team.
    if (entrant.size > 1 && !fitTeams([...entrants, entrant], shape)) continue;
    group.push(link);
    entrants.push(entrant);
    free -= entrant.size;
  }
  return group;
}

/** Gives each entrant, largest and then best first, the weakest team with enough seats. It backtracks. */
function fitTeams(entrants: readonly Entrant[], { players, teams }: MatchShape): number[] | undefined {
  const chosen = entrants.map(() => 0);
  if (teams === 0) return chosen;
  const order = [...entrants.keys()].sort(
    (a, b) => entrants[b].size - entrants[a].size || entrants[b].rating - entrants[a].rating,
  );
  const sides = Array.from({ length: teams }, (_, index) => ({ team: index + 1, seats: 0, points: 0 }));
  const deadEnds = new Set<string>();

  function place(count: number): boolean {
    if (count === order.length) return true;
    const { size, rating } = entrants[order[count]];
    const position = sides
      .map(({ seats }) => seats)
      .sort()
      .join();
    if (deadEnds.has(position)) return false;
    for (const side of sides.toSorted((a, b) => a.points - b.points || a.seats - b.seats)) {
      if (side.seats + size > players / teams) continue;
      chosen[order[count]] = side.team;
      side.seats += size;
      side.points += size * rating;
      if (place(count + 1)) return true;
      side.seats -= size;
      side.points -= size * rating;
    }
    deadEnds.add(position);
    return false;
  }
  return place(0) ? chosen : undefined;
}

/** Swaps entrants of one size between two teams wherever that brings the teams closer. */
function evenTeams(entrants: readonly Entrant[], shape: MatchShape): number[] {
  const teams = fitTeams(entrants, shape)!;
  const points = new Array<number>(shape.teams + 1).fill(0);
  entrants.forEach(({ size, rating }, index) => (points[teams[index]] += size * rating));
  for (let a = 0; a < entrants.length; a++) {
    for (let b = a + 1; b < entrants.length; b++) {
      const gap = points[teams[a]] - points[teams[b]];
      const moved = entrants[a].size * (entrants[a].rating - entrants[b].rating);
      if (entrants[a].size !== entrants[b].size || Math.abs(gap - 2 * moved) >= Math.abs(gap)) continue;
      points[teams[a]] -= moved;
      points[teams[b]] += moved;
      [teams[a], teams[b]] = [teams[b], teams[a]];
    }
  }
  return teams;
}
