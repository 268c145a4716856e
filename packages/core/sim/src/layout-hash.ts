// A layout's two hashes. Both are stored, so the text that they digest is frozen: every member is spelled out here, in
// its order, and a new one must be left out of the text of a schema that does not use it.
import { digestBytes } from './digest.js';
import type { Layout, MessageLayout, MessageValueLayout, RowLayout, Scalar } from './layout.js';

type Unhashed = Omit<Layout, 'hash' | 'stateHash'>;

export function hashesOf(layout: Unhashed): Pick<Layout, 'hash' | 'stateHash'> {
  const digest = (form: unknown): number => digestBytes(new TextEncoder().encode(JSON.stringify(form)));
  return { hash: digest(clientForm(layout)), stateHash: digest(stateForm(layout)) };
}

/** Whether a stored hash names this layout. Format 1 stored `hash`, and later formats store `stateHash`. */
export function fitsLayout(layout: Layout, storedHash: number): boolean {
  return storedHash === layout.stateHash || storedHash === layout.hash;
}

/** JSON leaves out a member that is undefined. */
const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

const nestingOf = (lengths: readonly number[]): unknown => (lengths.length > 1 ? lengths : undefined);

function messagesForm(messages: readonly MessageLayout[], scalarForm: (scalar: Scalar) => unknown): unknown[] {
  const valueForm = (value: MessageValueLayout): unknown => {
    const { shape } = value;
    if (shape === 'scalar') return { shape, scalar: scalarForm(value.scalar) };
    if (shape === 'text') return { shape, maxBytes: value.maxBytes };
    if (shape === 'record') return { shape, fields: value.fields.map(({ name, value }) => [name, valueForm(value)]) };
    return { shape, item: valueForm(value.item), maxLength: value.maxLength };
  };
  return messages.map(({ name, index, fields }) => ({
    name,
    index,
    fields: fields.map(({ name, value }) => ({ name, value: valueForm(value) })),
  }));
}

function clientForm(layout: Unhashed): unknown {
  const { minPlayers, maxPlayers, maxEntities, tickRate, sendRate, bytesPerSecond, lockstep, rewindTicks } = layout;
  const scalar = ({ kind, minCode, maxCode, quantum, fineBits, initialCode, moving }: Scalar): object => {
    return { kind, minCode, maxCode, quantum, fineBits, initialCode, moving };
  };
  const columns = layout.columns.map((column) => {
    return { name: column.name, ...scalar(column), index: column.index, visibility: column.visibility };
  });
  const row = ({ fields, cellCount }: RowLayout): unknown => ({
    fields: fields.map(({ name, shape, cell, firstCell, cellCount, visibility, lengths }) => {
      return { name, shape, cell: scalar(cell), firstCell, cellCount, visibility, nesting: nestingOf(lengths) };
    }),
    cellCount,
  });
  return {
    ...{ minPlayers, maxPlayers, maxEntities, tickRate, sendRate, bytesPerSecond },
    lockstep: lockstep && { delayMs: lockstep.delayMs },
    rewindTicks,
    options: layout.options.map((option) => ({ name: option.name, ...scalar(option) })),
    input: layout.input.map((field) => ({
      name: field.name,
      ...scalar(field),
      visibility: field.visibility === 'everyone' ? undefined : field.visibility,
    })),
    components: layout.components.map(({ name, bit, visibility, columns: own }) => {
      return { name, bit, visibility, columns: own.map(({ index }) => columns[index]) };
    }),
    columns,
    match: row(layout.match),
    player: row(layout.player),
    commands: messagesForm(layout.commands, scalar),
    events: messagesForm(layout.events, scalar),
    serverCommands: lockstep && unlessEmpty(messagesForm(layout.serverCommands, scalar)),
    teams: layout.teams?.count,
    textOptions: unlessEmpty(layout.textOptions.map(({ name, maxBytes, initial }) => [name, maxBytes, initial])),
    shareInputs: layout.shareInputs || undefined,
    predictedByAll: layout.predictedByAllMask || undefined,
  };
}

function stateForm(layout: Unhashed): unknown {
  const { maxPlayers, maxEntities, tickRate, lockstep, rewindTicks, arrival } = layout;
  const scalar = ({ kind, minCode, maxCode, quantum, moving }: Scalar): unknown => [
    kind,
    minCode,
    maxCode,
    quantum,
    moving,
  ];
  const named = (field: Scalar & { readonly name: string }): unknown => [field.name, scalar(field)];
  const row = ({ fields }: RowLayout): unknown =>
    fields.map(({ name, shape, cell, cellCount, lengths }) => [
      name,
      shape,
      scalar(cell),
      nestingOf(lengths) ?? cellCount,
    ]);
  return {
    ...{ maxPlayers, maxEntities, tickRate, lockstep: lockstep !== undefined, rewindTicks },
    options: layout.options.map(named),
    input: layout.input.map(named),
    components: layout.components.map(({ name, columns }) => [name, columns.map(named)]),
    match: row(layout.match),
    player: row(layout.player),
    commands: messagesForm(layout.commands, scalar),
    events: messagesForm(layout.events, scalar),
    textOptions: unlessEmpty(layout.textOptions.map(({ name, maxBytes }) => [name, maxBytes])),
    arrival: arrival.fields.length > 0 ? messagesForm([arrival], scalar) : undefined,
    serverCommands: unlessEmpty(messagesForm(layout.serverCommands, scalar)),
    teams: layout.teams?.count,
  };
}
