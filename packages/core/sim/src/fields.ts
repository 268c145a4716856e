// Fields are plain JSON, so that a schema can be sent to a client. They are checked by `compileSchema`, which knows
// their names.
import { type ScalarKind, type Visibility, VISIBILITIES } from './layout.js';
import { MAX_RESULT_LENGTH } from './limits.js';
import type { Values } from './types.js';

declare const brand: unique symbol;

/** A live entity, and never 0. Numbers are reused, so store one only in an `entityRef`. */
export type Entity = number & { readonly [brand]: 'entity' };
/** A seat in the match. The first is 1. */
export type Player = number & { readonly [brand]: 'player' };
/** A side in a game that has `teams`. The first is 1. */
export type Team = number & { readonly [brand]: 'team' };
/** A component, as an argument of a query. */
export type Tag = { readonly [brand]: 'component' };
export const NO_ENTITY = 0 as Entity;
export const NO_PLAYER = 0 as Player;
export const NO_TEAM = 0 as Team;

/**
 * A declared value. Its range and step decide its size on the wire and what a client may send. It starts as near to 0
 * as its range allows. During a tick it holds any number; the end of the tick rounds and clamps it.
 */
export interface Field<T = number> {
  readonly [brand]: T;
}
export type Fields = Record<string, Field<unknown>>;

export interface Cells<T> extends Iterable<T> {
  [index: number]: T;
  readonly length: number;
}

/** What a field is at run time, and in a schema's JSON. */
export interface FieldSpec {
  readonly kind: ScalarKind | 'list' | 'array' | 'text' | 'record';
  readonly min?: number;
  readonly max?: number;
  readonly step?: number;
  readonly initial?: number | string;
  readonly moving?: boolean;
  readonly visibility?: Exclude<Visibility, 'everyone'>;
  readonly notInResult?: boolean;
  readonly item?: FieldSpec;
  readonly fields?: Readonly<Record<string, FieldSpec>>;
  readonly length?: number;
  readonly maxLength?: number;
  readonly maxBytes?: number;
}

const fieldOf = <T>(spec: FieldSpec): Field<T> => spec as unknown as Field<T>;
const specOf = (field: Field<unknown>): FieldSpec => field as unknown as FieldSpec;

/** A whole number. Both ends are included. */
export const int = (min: number, max: number): Field => fieldOf({ kind: 'int', min, max });
/**
 * A number in the game's own units. Others receive it to within a `step`; the world and a predicting client hold it
 * to a 256th of that, so that changes smaller than a step still add up.
 */
export const fixed = (min: number, max: number, step: number): Field => fieldOf({ kind: 'fixed', min, max, step });
/** Radians from -PI up to, but not including, PI, in 65,536 steps. It wraps round. */
export const angle = (): Field => fieldOf({ kind: 'angle' });
/** 0 or 1. */
export const flag = (): Field => fieldOf({ kind: 'flag' });
/** An input that is 1 for exactly one tick of each press, even if the press was brief or packets were lost. */
export const press = (): Field => fieldOf({ kind: 'press' });
/** An entity. It turns into NO_ENTITY when the tick that despawns the entity ends, even in a command under way. */
export const entityRef = (): Field<Entity> => fieldOf({ kind: 'entityRef' });
/** A player. It turns into NO_PLAYER when they leave, so that it never names the next one in their seat. */
export const playerRef = (): Field<Player> => fieldOf({ kind: 'playerRef' });
export const teamRef = (): Field<Team> => fieldOf({ kind: 'teamRef' });
/** Up to `maxLength` items, in a command or an event. */
export const list = <T>(item: Field<T>, maxLength: number): Field<readonly T[]> =>
  fieldOf({ kind: 'list', item: specOf(item), maxLength });
/** A fixed number of cells in `match` or `player`, such as a grid. Clients are sent the cells that change. */
export const array = <T>(item: Field<T>, length: number): Field<Cells<T>> =>
  fieldOf({ kind: 'array', item: specOf(item), length });
/** Named fields that belong together, mostly as the item of an `array` or a `list`. */
export const record = <F extends Fields>(fields: F): Field<Values<F>> =>
  fieldOf({ kind: 'record', fields: fields as unknown as FieldSpec['fields'] });
/** A string in a command, an event, `match`, `player` or `options`, cut to `maxBytes` of UTF-8. */
export const text = (maxBytes: number): Field<string> => fieldOf({ kind: 'text', maxBytes });
/** Gives a field its starting value, or an option its default. */
export function initially(value: number, field: Field): Field;
export function initially(value: string, field: Field<string>): Field<string>;
export function initially(value: number | string, field: Field<unknown>): Field<unknown> {
  return fieldOf({ ...specOf(field), initial: value });
}
/** For a component's field that changes smoothly: it is extrapolated on the wire, interpolated, and rewound by `seenBy`. */
export const moving = (field: Field): Field => fieldOf({ ...specOf(field), moving: true });

/** The member that `predictedByAll` adds to a component. No field can have this name. */
export const PREDICTED_BY_ALL = '@predictedByAll';

const strictness = ({ visibility }: Partial<FieldSpec>): number => VISIBILITIES.indexOf(visibility ?? 'everyone');

function mark<F extends Fields>(fields: F, marks: Partial<FieldSpec>): F {
  const marked = Object.entries(fields).map(([name, field]) => {
    const spec = specOf(field);
    // The stricter of two marks holds, so that wrapping a group never reveals part of it.
    const stays = name === PREDICTED_BY_ALL || strictness(spec ?? {}) > strictness(marks);
    return [name, stays ? spec : { ...spec, ...marks }];
  });
  return Object.fromEntries(marked) as F;
}

/** Every client that sees an entity with this component predicts the entity, as it does its own. */
export const predictedByAll = <F extends Fields>(fields: F): F => ({ ...fields, [PREDICTED_BY_ALL]: true });
/** As `ownerOnly`, but the owner's teammates are sent them too. */
export const teamOnly = <F extends Fields>(fields: F): F => mark(fields, { visibility: 'team' });
/** Each of these fields is sent only to the entity's owner or, in `player`, to that player. It is not in the result. */
export const ownerOnly = <F extends Fields>(fields: F): F => mark(fields, { visibility: 'owner' });
/** None of these fields is sent or is in the result. A predicted system that reads one is at fault. */
export const serverOnly = <F extends Fields>(fields: F): F => mark(fields, { visibility: 'server' });
/** For fields of `match` or `player` that clients need, but that say nothing of how a match went: whose turn it is. */
export const notInResult = <F extends Fields>(fields: F): F => mark(fields, { notInResult: true });

/** For a field of `match` or `player`. */
export function isInResult(field: Field<unknown>): boolean {
  const spec = specOf(field);
  return !spec.visibility && !spec.notInResult && cellCountOf(spec) <= MAX_RESULT_LENGTH;
}

function cellCountOf({ fields, item, length = 1, maxBytes = 1 }: FieldSpec): number {
  if (fields) return Object.values(fields).reduce((sum, field) => sum + cellCountOf(field), 0);
  return item ? length * cellCountOf(item) : maxBytes;
}
