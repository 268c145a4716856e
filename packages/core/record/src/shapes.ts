// Checks the JSON inside a file. zod is not used, because it would be loaded into every match's thread.
import { MalformedError } from '#core/wire';

type Check = (value: unknown) => boolean;
export type Shape<T> = Record<keyof T, Check>;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;
export const isText: Check = (value) => typeof value === 'string';
export const isNumber: Check = (value) => typeof value === 'number';
export const isCount: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
export const isOptions: Check = (value) =>
  isObject(value) && Object.values(value).every((one) => isNumber(one) || isText(one));
export const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
export const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
export const hasShape =
  <T>(shape: Shape<T>) =>
  (value: unknown): value is T =>
    isObject(value) && Object.entries<Check>(shape).every(([name, check]) => check(value[name]));

/** A copy that has only the shape's members. */
export function inShape<T>(value: unknown, shape: Shape<T>): T {
  const members = Object.entries<Check>(shape).map(([name, check]) => {
    if (!isObject(value) || !check(value[name])) throw new MalformedError(`its "${name}" is not valid`);
    return [name, value[name]] as const;
  });
  return Object.fromEntries(members.filter(([, member]) => member !== undefined)) as T;
}
