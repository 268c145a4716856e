import type { Playing } from 'roomkeep/client';
import { fromCode, type Layout, type MessageValueLayout, type Scalar, seededRandom, type Value } from '#core/sim';

/** About as often as a person changes their input. */
const INPUT_CHANGES_PER_SECOND = 4;
const COMMANDS_PER_SECOND = 1;
const MAX_LIST_ITEMS = 8;
const WORDS = 'the quick brown fox';

/** Plays any game with random, valid input and commands. Returns a function that stops it. */
export function playAtRandom(seat: Playing, layout: Layout, seed: number): () => void {
  const random = seededRandom(seed);
  const below = (count: number): number => Math.floor(random() * count);
  const happens = (perSecond: number): boolean => random() < perSecond / seat.stats.sendRate;

  const scalar = (field: Scalar): number => {
    if (field.kind !== 'entityRef') return fromCode(field, field.minCode + below(field.maxCode - field.minCode + 1));
    const { entities } = seat.state();
    return entities[below(entities.length)]?.id ?? 0;
  };
  const value = (field: MessageValueLayout): Value => {
    if (field.shape === 'scalar') return scalar(field.scalar);
    if (field.shape === 'text') return WORDS.slice(0, below(field.maxBytes + 1));
    if (field.shape === 'record') return Object.fromEntries(field.fields.map((part) => [part.name, value(part.value)]));
    return Array.from({ length: below(Math.min(field.maxLength, MAX_LIST_ITEMS) + 1) }, () => value(field.item));
  };

  return seat.on('snapshot', () => {
    if (seat.phase !== 'playing') return;
    if (happens(INPUT_CHANGES_PER_SECOND)) {
      seat.setInput(Object.fromEntries(layout.input.map((field) => [field.name, scalar(field)])));
    }
    if (layout.commands.length > 0 && happens(COMMANDS_PER_SECOND)) {
      const { name, fields } = layout.commands[below(layout.commands.length)];
      seat.command(name, Object.fromEntries(fields.map((field) => [field.name, value(field.value)])));
    }
  });
}
