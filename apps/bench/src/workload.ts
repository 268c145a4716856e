/** Colyseus runs with declared input, which is like for like, and with plain messages, which cost it less. */
export type Contender = 'roomkeep' | 'colyseus' | 'plain colyseus';

export interface Workload {
  readonly game: string;
  readonly rooms: number;
  /** After `rooms`, more are added one by one for as long as the host takes them. */
  readonly fill?: boolean;
  readonly players: number;
  /** The room's own, beside its players. */
  readonly bots?: number;
  readonly options: Readonly<Record<string, number>>;
  readonly transport: 'udp' | 'ws';
  /** The clients' round trips are spread evenly between these. Colyseus has no simulated link, and ignores both. */
  readonly rttMs?: readonly [least: number, most: number];
  readonly loss?: number;
  /** One more room spends this long on each tick. */
  readonly burnMs?: number;
  /** Check every snapshot of one late joiner against the server's world, to find how stale it is. */
  readonly staleness?: boolean;
}

export interface Trial {
  readonly name: string;
  readonly contender: Contender;
  readonly workload: Workload;
  readonly matchesPerThread?: number | 'auto';
  readonly warmUpSeconds: number;
  readonly seconds: number;
}

/** What the clients say once a trial is over. */
export interface TrialVerdict {
  readonly wrongStates: number;
  readonly staleTicks?: number;
  readonly firstViewTicks?: number;
}
