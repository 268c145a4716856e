// What a room and its clients say to each other apart from the match. These are rare, so they are JSON.
import type { Member, RemovalReason } from '#core/seats';
import { resolveOptions, type OptionValues } from '#core/sim';
import type { Layout, MatchResult } from '#core/sim';
import { MalformedError } from './bits.js';
import { readText } from './values.js';
import { MAX_CHAT_LENGTH } from './limits.js';

export interface RosterEntry extends Pick<Member, 'id' | 'player' | 'name' | 'creator' | 'team' | 'ready'> {
  readonly connected: boolean;
  /** A bot plays this seat, for good or until its player is back. */
  readonly bot: boolean;
}

export interface ChatLine {
  readonly player: number;
  readonly name: string;
  readonly text: string;
  /** It went to the sender's team alone. */
  readonly team?: true;
}

/** `resuming`: the match was restored, and waits briefly for its players before time runs again. */
export type Phase = 'waiting' | 'playing' | 'resuming' | 'ended';

export type GoodbyeReason =
  | 'finished'
  | 'empty'
  | 'crashed'
  | 'closed'
  | RemovalReason
  /** The same seat was entered from somewhere else. */
  | 'replaced'
  /** The room has another schema or protocol than this client. */
  | 'incompatible';

export type RoomControl =
  | {
      readonly type: 'welcome';
      readonly build: string;
      readonly phase: Phase;
      readonly options: OptionValues;
      readonly roster: readonly RosterEntry[];
    }
  /** With a reason, a bot has taken the place of somebody who went. */
  | { readonly type: 'member'; readonly member: RosterEntry; readonly reason?: RemovalReason }
  | { readonly type: 'gone'; readonly id: number; readonly reason: RemovalReason }
  /** Everyone is ready, and the match starts in `leftMs`. Without that, the countdown is over or called off. */
  | { readonly type: 'countdown'; readonly leftMs?: number }
  | { readonly type: 'phase'; readonly phase: Phase }
  | { readonly type: 'chat'; readonly line: ChatLine }
  /** Something that the client asked for was not done. */
  | { readonly type: 'refused'; readonly message: string }
  /** The match has moved: ask the lobby where to. */
  | { readonly type: 'moved' }
  | { readonly type: 'goodbye'; readonly reason: GoodbyeReason; readonly result?: MatchResult };

export type ClientControl =
  | { readonly type: 'chat'; readonly text: string; readonly team?: true }
  /** The client is closing, and keeps its seat. Seats are given up through the lobby, which stores that first. */
  | { readonly type: 'disconnect' };

const encoder = new TextEncoder();

export const encodeControl = (control: RoomControl | ClientControl): Uint8Array =>
  encoder.encode(JSON.stringify(control));

function parse(message: Uint8Array): Record<string, unknown> {
  try {
    return Object(JSON.parse(readText(message))) as Record<string, unknown>;
  } catch {
    throw new MalformedError('a control message is not JSON');
  }
}

/** Checks what a session computes with. What it only passes on, and a type that it does not know, are left alone. */
export function decodeRoomControl(message: Uint8Array, layout: Layout): RoomControl {
  const control = parse(message) as RoomControl;
  const isEntry = (entry: RosterEntry | null): boolean =>
    Number.isInteger(entry?.player) &&
    entry!.player >= 0 &&
    entry!.player <= layout.maxPlayers &&
    [entry!.id, entry!.team].every((number) => number === (number & 0x7fffffff));
  try {
    if (control.type === 'welcome') resolveOptions(layout, control.options);
    const entries = control.type === 'welcome' ? control.roster : control.type === 'member' ? [control.member] : [];
    if (entries.every(isEntry)) return control;
  } catch {
    // Refused below.
  }
  throw new MalformedError('a control message does not fit the game');
}

export function decodeClientControl(message: Uint8Array): ClientControl {
  const { type, text, team } = parse(message);
  if (type === 'disconnect') return { type };
  if (type === 'chat' && typeof text === 'string' && text.length <= MAX_CHAT_LENGTH)
    return team ? { type, text, team: true } : { type, text };
  throw new MalformedError('a control message is of no known form');
}
