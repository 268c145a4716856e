// A layout is a checked schema, flattened for the engine. The engine stores every value as a 32-bit integer, its
// "code": value = code * quantum, so a zeroed buffer is a world of zeros.

export type ScalarKind = 'int' | 'fixed' | 'angle' | 'flag' | 'press' | 'entityRef' | 'playerRef';
export type Visibility = 'everyone' | 'owner' | 'server';

/** One bounded number. An angle's codes are -32768 to 32767; a reference's are 0 to the highest entity or player. */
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
  readonly columns: readonly Column[];
}

/** A field of `match` or `player`: a run of cells in that row. */
export interface RowField {
  readonly name: string;
  /** A text has a cell for each byte of UTF-8, padded with zeros. */
  readonly shape: 'scalar' | 'array' | 'text';
  /** What each of its cells holds. */
  readonly cell: Scalar;
  readonly firstCell: number;
  readonly cellCount: number;
  readonly visibility: Visibility;
}

export interface RowLayout {
  readonly fields: readonly RowField[];
  readonly cellCount: number;
}

export type MessageValueLayout =
  | { readonly shape: 'scalar'; readonly scalar: Scalar }
  | { readonly shape: 'text'; readonly maxBytes: number }
  | { readonly shape: 'list'; readonly item: MessageValueLayout; readonly maxLength: number };

/** A kind of command or event. */
export interface MessageLayout {
  readonly name: string;
  /** Its place in `Layout.commands` or `Layout.events`. */
  readonly index: number;
  readonly fields: readonly { readonly name: string; readonly value: MessageValueLayout }[];
}

export interface Layout {
  /** An unsigned 32-bit digest, equal for schemas that store and send the same things. The catalogue is no part of it. */
  readonly hash: number;
  readonly minPlayers: number;
  readonly maxPlayers: number;
  readonly maxEntities: number;
  readonly tickRate: number;
  readonly sendRate: number;
  readonly bytesPerSecond: number | undefined;
  readonly lockstep: { readonly delayMs: number } | undefined;
  readonly rewindTicks: number;
  readonly options: readonly NamedScalar[];
  readonly input: readonly NamedScalar[];
  readonly components: readonly ComponentLayout[];
  readonly columns: readonly Column[];
  readonly match: RowLayout;
  readonly player: RowLayout;
  readonly commands: readonly MessageLayout[];
  readonly events: readonly MessageLayout[];
}

/** A field's value in natural units, as commands, events and results hold it. */
export type Value = number | string | readonly Value[];
export type MessageValues = Record<string, Value>;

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

/** `owner` is whose entity or row the field is in. Both are 0 for nobody, and a spectator owns nothing. */
export function maySee(viewer: number, owner: number, { visibility }: { readonly visibility: Visibility }): boolean {
  return visibility === 'everyone' || (visibility === 'owner' && viewer !== 0 && viewer === owner);
}
