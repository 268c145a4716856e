// What people type.
import { z } from 'zod';
import {
  MAX_HANDLE_LENGTH,
  MAX_KEY_LENGTH,
  MAX_PASSWORD_LENGTH,
  MAX_PLAYER_NAME_LENGTH,
  MAX_ROOM_NAME_LENGTH,
} from './limits.js';

/** Controls, line breaks, halves of a character, and the marks that would reorder the text around a name. */
const DISRUPTIVE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/u;
const VISIBLE = /[^\p{Default_Ignorable_Code_Point}\p{White_Space}]/u;

const displayName = (maxLength: number) =>
  z
    .string()
    .trim()
    .refine((name) => [...name].length <= maxLength, `must be at most ${maxLength} characters`)
    .refine((name) => !DISRUPTIVE.test(name), 'must be one line, with no control characters')
    .describe(`Any script; trimmed; at most ${maxLength} characters`);

export const PlayerName = displayName(MAX_PLAYER_NAME_LENGTH).refine((name) => VISIBLE.test(name), 'must not be empty');
/** Empty means none, as a form sends it. */
export const RoomName = displayName(MAX_ROOM_NAME_LENGTH);
/** Empty means none. Composed, since keyboards differ in how they send an accent. */
export const Password = z.string().max(MAX_PASSWORD_LENGTH).normalize('NFC');
/** Composed like a password. Case counts, since a back end's ids may differ in nothing else. */
export const RoomKey = displayName(MAX_KEY_LENGTH)
  .normalize('NFC')
  .refine((key) => VISIBLE.test(key), 'must not be empty');
export const Handle = z.string().max(MAX_HANDLE_LENGTH);

/** Invitation codes are capitals and digits, in whatever case, width and grouping they were typed. */
export const Code = Handle.overwrite((typed) =>
  typed
    .normalize('NFKC')
    .replace(/[\s\p{Pd}]/gu, '')
    .toUpperCase(),
);
