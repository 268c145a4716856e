// A layout is a checked schema, flattened for the engine. The engine stores every value as a 32-bit integer, its
// "code": value = code * quantum, so a zeroed buffer is a world of zeros.

export type ScalarKind = 'int' | 'fixed' | 'angle' | 'flag' | 'press' | 'entityRef' | 'playerRef' | 'teamRef';
/** From the widest audience to the narrowest. */
export const VISIBILITIES = ['everyone', 'team', 'owner', 'server'] as const;
export type Visibility = (typeof VISIBILITIES)[number];
export const REPLAY_POLICIES = ['players', 'public', 'none'] as const;
export type ReplayPolicy = (typeof REPLAY_POLICIES)[number];

/** One bounded number. An angle's codes are -32768 to 32767; a reference's are 0 to the highest entity, player or team. */
export interface Scalar {
  readonly kind: ScalarKind;
  readonly minCode: number;
  readonly maxCode: number;
  readonly initialCode: number;
  /** Natural units a code: `step / 256` for `fixed`, a 65,536th of a turn for `angle`, otherwise 1. */
  readonly quantum: number;
  /** How many low bits of a code are finer than the field's step: 8 for `fixed`, otherwise 0. */
  readonly fineBits: number;
  readonly moving: boolean;
}

export interface NamedScalar extends Scalar {
  readonly name: string;
}

export interface InputField extends NamedScalar {
  /** With `shareInputs`, who else may be sent it. */
  readonly visibility: Visibility;
}

/** A field of a component. */
export interface Column extends NamedScalar {
  /** Its place in `Layout.columns`. */
  readonly index: number;
  readonly visibility: Visibility;
}

export interface ComponentLayout {
  readonly name: string;
  /** Its single bit in an entity's mask. */
  readonly bit: number;
  /** Who learns that an entity has it: whoever sees any of its fields. */
  readonly visibility: Visibility;
  readonly predictedByAll: boolean;
  readonly columns: readonly Column[];
}

/**
 * A run of like cells in the row of `match` or `player`. Each field inside a record has one of its own, so
 * `strokes: array(record({ x, y }), 9)` is stored and sent as two arrays, `strokes.x` and `strokes.y`.
 */
export interface RowField {
  readonly name: string;
  /** A text has a cell for each byte of UTF-8, padded with zeros. */
  readonly shape: 'scalar' | 'array' | 'text';
  /** What each of its cells holds. */
  readonly cell: Scalar;
  readonly firstCell: number;
  readonly cellCount: number;
  /** The lengths of the arrays that it lies in, from the outermost, and then that of its text. */
  readonly lengths: readonly number[];
  readonly visibility: Visibility;
}

export interface Named<T> {
  readonly name: string;
  readonly value: T;
}

/** A value in a row, as its schema declares it. `field` is a place in `RowLayout.fields`. */
export type RowValueLayout =
  | { readonly shape: 'scalar'; readonly field: number }
  | { readonly shape: 'text'; readonly field: number; readonly maxBytes: number }
  | { readonly shape: 'array'; readonly item: RowValueLayout; readonly length: number }
  | { readonly shape: 'record'; readonly fields: readonly Named<RowValueLayout>[] };

export interface RowLayout {
  readonly fields: readonly RowField[];
  /** What the schema declares, each with the first of its fields. */
  readonly members: readonly (Named<RowValueLayout> & { readonly field: number })[];
  readonly cellCount: number;
}

export type MessageValueLayout =
  | { readonly shape: 'scalar'; readonly scalar: Scalar }
  | { readonly shape: 'text'; readonly maxBytes: number }
  | { readonly shape: 'list'; readonly item: MessageValueLayout; readonly maxLength: number }
  | { readonly shape: 'record'; readonly fields: readonly Named<MessageValueLayout>[] };

export interface TextOption {
  readonly name: string;
  readonly maxBytes: number;
  readonly initial: string;
}

/** A kind of command, event or report, or a game's arrival. */
export interface MessageLayout {
  readonly name: string;
  /** Its place among those of its kind, such as `Layout.commands`. */
  readonly index: number;
  readonly fields: readonly Named<MessageValueLayout>[];
}

export interface TeamsLayout {
  readonly count: number;
  readonly names: readonly string[];
  /** The most that one team has. */
  readonly seats: number;
  /** The option that turns teams on. */
  readonly option: string | undefined;
}

export interface QueueLayout {
  readonly name: string;
  /** The seats of each match that it makes. */
  readonly players: number;
  readonly rated: boolean;
  /** Those that it names. The rest have their defaults. */
  readonly options: OptionValues;
  readonly botsAfterMs: number | undefined;
}

export interface Layout {
  /** A 32-bit digest of all that a client and its room must agree on. */
  readonly hash: number;
  /** A digest of what stored bytes depend on. Rates of sending, starting values and audiences are no part of it. */
  readonly stateHash: number;
  readonly minPlayers: number;
  readonly maxPlayers: number;
  readonly maxEntities: number;
  readonly tickRate: number;
  readonly sendRate: number;
  readonly bytesPerSecond: number | undefined;
  readonly lockstep: { readonly delayMs: number } | undefined;
  readonly rewindTicks: number;
  /** Those that are numbers. */
  readonly options: readonly NamedScalar[];
  readonly textOptions: readonly TextOption[];
  readonly input: readonly InputField[];
  readonly components: readonly ComponentLayout[];
  readonly columns: readonly Column[];
  readonly match: RowLayout;
  readonly player: RowLayout;
  readonly commands: readonly MessageLayout[];
  readonly events: readonly MessageLayout[];
  readonly arrival: MessageLayout;
  readonly serverCommands: readonly MessageLayout[];
  readonly reports: readonly MessageLayout[];
  /** A room may have none all the same: see `teamCountOf`. */
  readonly teams: TeamsLayout | undefined;
  readonly bots: { readonly fillTo: number; readonly takeOver: boolean } | undefined;
  readonly queues: readonly QueueLayout[];
  readonly chat: boolean;
  /** Undefined leaves it to the lobby: the replay of a room with a password is for its players, and others are public. */
  readonly replays: ReplayPolicy | undefined;
  readonly persistent: boolean;
  readonly shareInputs: boolean;
  /** The bits of the components that are `predictedByAll`. */
  readonly predictedByAllMask: number;
}

/** A field's value in natural units, as commands, events and results hold it. */
export type Value = number | string | readonly Value[] | { readonly [name: string]: Value };
export type MessageValues = Record<string, Value>;
export type OptionValues = Readonly<Record<string, number | string>>;

/** The nearest code within the field's range. `value` must not be NaN. */
export function toCode(scalar: Scalar, value: number): number {
  const code = Math.round(value / scalar.quantum);
  if (scalar.kind === 'angle') return (code << 16) >> 16;
  return Math.min(Math.max(code, scalar.minCode), scalar.maxCode) | 0;
}

export function fromCode(scalar: Scalar, code: number): number {
  return code * scalar.quantum;
}

/** The value `share` of the way from one to another. An angle goes the shorter way round. */
export function interpolate(scalar: Scalar, from: number, to: number, share: number): number {
  return scalar.kind === 'angle' ? wrapAngle(from + wrapAngle(to - from) * share) : from + (to - from) * share;
}

function wrapAngle(radians: number): number {
  return radians - 2 * Math.PI * Math.floor(radians / (2 * Math.PI) + 0.5);
}

/**
 * `owner` is whose entity or row the field is in. Both are 0 for nobody, and a spectator owns nothing. `areTeammates`
 * is what `WorldState.areTeammates` says of the two.
 */
export function maySee(
  viewer: number,
  owner: number,
  { visibility }: { readonly visibility: Visibility },
  areTeammates = false,
): boolean {
  if (visibility === 'everyone' || visibility === 'server') return visibility === 'everyone';
  return viewer !== 0 && (viewer === owner || (visibility === 'team' && areTeammates));
}

export const isReference = ({ kind }: { readonly kind: string }): boolean =>
  kind === 'entityRef' || kind === 'playerRef' || kind === 'teamRef';
