// Who gets an event, in a room and in a replay alike.
import type { EmittedEvent } from './outputs.js';
import type { Layout } from './layout.js';

export interface Onlooker {
  /** 0 for a spectator. */
  readonly player: number;
  /** Whether `interest` decides what they see. */
  readonly filtered: boolean;
  hadInView(entity: number, generation: number): boolean;
}

export function isInAudience(onlooker: Onlooker, event: EmittedEvent, layout: Layout): boolean {
  const { player } = onlooker;
  const { to, at } = event;
  if (to && !to.includes(player)) return false;
  if (at === 0 || (player !== 0 && player === event.atOwner)) return true;
  // Whoever sees everything need not have been sent the entity yet.
  return (!onlooker.filtered && isPublic(layout, event.atMask)) || onlooker.hadInView(at, event.atGeneration);
}

/** Whether an entity with these components is shown to anyone but its owner. */
function isPublic({ components }: Layout, mask: number): boolean {
  for (const { bit, visibility } of components) if (mask & bit && visibility === 'everyone') return true;
  return false;
}
