import type { Entities } from './entities.js';
import type { MessageLayout, MessageValues } from './layout.js';
import { MAX_EVENTS_PER_TICK } from './limits.js';
import type { WorldState } from './state.js';
import type { Audience } from './types.js';
import { normalizeValues } from './values.js';

export interface EmittedEvent {
  /** Its place in `Layout.events`. */
  readonly type: number;
  readonly values: MessageValues;
  /** The only players who may get it, with 0 for spectators; undefined for no such limit. */
  readonly to: readonly number[] | undefined;
  /** The entity that one must own or see in order to get it; 0 for no such limit. */
  readonly at: number;
  readonly atOwner: number;
  readonly atGeneration: number;
  readonly atMask: number;
  readonly unreliable: boolean;
  /** A predicted system emitted it, so a client may have fired it already. */
  readonly predicted: boolean;
}

type Emit = (data: MessageValues, audience?: Audience) => void;

const EVERYONE: Audience = {};

/** What `w.emit` is. */
export function createEmitters(
  state: WorldState,
  entities: Entities,
  events: EmittedEvent[],
  predicted: boolean,
): Record<string, Emit> {
  const emitterOf =
    (message: MessageLayout): Emit =>
    (data, audience = EVERYONE) => {
      if (events.length === MAX_EVENTS_PER_TICK) {
        throw new RangeError(`more than ${MAX_EVENTS_PER_TICK} events were emitted on one tick`);
      }
      if (typeof audience !== 'object') throw new TypeError('an audience is an object, such as { to: player }');
      const { at } = audience;
      const isPlaced = at !== undefined && at > 0 && state.owner[at] !== undefined;
      events.push({
        type: message.index,
        values: normalizeValues(message, data),
        // Nobody owns or sees NO_ENTITY. A lookup that found nothing must not make a secret public either.
        to: isPlaced || !('at' in audience) ? recipients(state, audience) : [],
        at: isPlaced ? at : 0,
        atOwner: isPlaced ? state.owner[at] : 0,
        atGeneration: isPlaced ? state.generation[at] : 0,
        atMask: isPlaced ? entities.maskOf(at) : 0,
        unreliable: audience.unreliable === true,
        predicted,
      });
    };
  return Object.fromEntries(state.layout.events.map((message) => [message.name, emitterOf(message)]));
}

function recipients(state: WorldState, audience: Audience): number[] | undefined {
  if (!('to' in audience)) return undefined;
  const { to = [] } = audience;
  // This leaves NO_PLAYER out, so that an event for an unowned entity's owner does not go to the spectators.
  const players: number[] = (typeof to === 'number' ? [to] : [...new Set(to)]).filter(
    (player) => state.presence[player],
  );
  return audience.spectators ? [0, ...players] : players;
}
