// The world part-way through a tick, for finding the system and the field at which two runs part.
import { digestBytes, type EmittedEvent, type Layout, type WorldState } from '#core/sim';

export interface SystemSnapshot {
  /** What has just run. */
  readonly system: string;
  /** In the order of `partsOf`. */
  readonly parts: readonly Float64Array[];
}

export interface Difference {
  readonly system: string;
  readonly field: string;
  readonly original: number;
  readonly restored: number;
}

interface Part {
  of(state: WorldState, events: readonly EmittedEvent[]): ArrayLike<number>;
  name(index: number): string;
}

/** Hidden state may show in an event or a report alone, which would spoil a replay as much. */
export const digestEvents = (events: readonly object[]): number =>
  events.length === 0 ? 0 : digestBytes(Buffer.from(JSON.stringify(events)));

function partsOf({ components, match, player, events }: Layout): Part[] {
  const cell = (cellCount: number, index: number): string => (cellCount > 1 ? `[${index % cellCount}]` : '');
  return [
    { of: (state) => state.alive, name: (entity) => `whether entity ${entity} exists` },
    { of: (state) => state.mask, name: (entity) => `the mask of entity ${entity}'s components` },
    { of: (state) => state.owner, name: (entity) => `the owner of entity ${entity}` },
    { of: (state) => state.teleports, name: (entity) => `the count of entity ${entity}'s teleports` },
    ...components.flatMap(({ name, columns }) =>
      columns.map((column): Part => ({
        of: (state) => state.values[column.index],
        name: (entity) => `${name}.${column.name}[${entity}]`,
      })),
    ),
    ...match.fields.map(({ name, cellCount }, field): Part => ({
      of: (state) => state.matchValues[field],
      name: (index) => `match.${name}${cell(cellCount, index)}`,
    })),
    ...player.fields.map(({ name, cellCount }, field): Part => ({
      of: (state) => state.playerValues[field],
      name: (index) => `player.${name}[${Math.floor(index / cellCount)}]${cell(cellCount, index)}`,
    })),
    { of: (state) => [Number(state.finished)], name: () => 'whether the match has finished' },
    { of: (state) => [Number(state.joinable)], name: () => 'whether the match is joinable' },
    { of: (state) => state.random, name: () => "the random generator's state" },
    ...events.map(({ name, index }): Part => ({
      of: (_, emitted) => [digestEvents(emitted.filter(({ type }) => type === index))],
      name: () => `the digest of the "${name}" events`,
    })),
  ];
}

export function captureStage(system: string, state: WorldState, events: readonly EmittedEvent[]): SystemSnapshot {
  return { system, parts: partsOf(state.layout).map((part) => Float64Array.from(part.of(state, events))) };
}

export function firstDifference(
  layout: Layout,
  original: SystemSnapshot[],
  restored: SystemSnapshot[],
): Difference | undefined {
  const parts = partsOf(layout);
  for (const [stage, { system, parts: others }] of restored.slice(0, original.length).entries()) {
    for (const [part, values] of original[stage].parts.entries()) {
      const index = values.findIndex((value, at) => !Object.is(value, others[part][at]));
      if (index >= 0)
        return { system, field: parts[part].name(index), original: values[index], restored: others[part][index] };
    }
  }
  return undefined;
}
