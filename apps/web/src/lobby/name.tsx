import type { VNode } from 'preact';
import { MAX_PLAYER_NAME_LENGTH } from 'roomkeep/client';
import { stored, useObserved } from '../shell/storage.js';

const MOODS = ['Brisk', 'Calm', 'Daring', 'Eager', 'Jolly', 'Keen', 'Lucky', 'Nimble', 'Quiet', 'Sly', 'Sunny', 'Wily'];
const ANIMALS = [
  'Badger',
  'Crane',
  'Fox',
  'Gecko',
  'Heron',
  'Lynx',
  'Marten',
  'Moth',
  'Newt',
  'Otter',
  'Stoat',
  'Wren',
];
const anyOf = (words: string[]) => words[Math.floor(Math.random() * words.length)];

/** Nobody has to think of a name before they can play. */
const keptGuestName = stored('sessionStorage', 'roomkeep.guest', '');
const guestName = (keptGuestName.value ||= `${anyOf(MOODS)} ${anyOf(ANIMALS)}`);
const typedName = stored('localStorage', 'roomkeep.name', '');

export const playerName = (): string => typedName.value.trim() || guestName;

export function NameField(): VNode {
  return (
    <label class="field name-field">
      <span>Your name</span>
      <input
        dir="auto"
        autocomplete="nickname"
        spellcheck={false}
        maxLength={MAX_PLAYER_NAME_LENGTH}
        placeholder={guestName}
        value={useObserved(typedName)}
        onInput={({ currentTarget }) => (typedName.value = currentTarget.value)}
      />
    </label>
  );
}
