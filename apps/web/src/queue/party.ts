import type { PartyCode } from 'roomkeep/client';

/** No vowels, so that no word is spelt, and no digits, which give the size. */
const LETTERS = 'BCDFGHJKMNPQRSTVWXZ';
const GROUPS = 2;
const GROUP_LETTERS = 4;
const CODE = new RegExp(`^([1-9]\\d?)([A-Z]{${GROUPS * GROUP_LETTERS}})$`);

/** A party's code begins with its size, as in `2-BCDF-GHJK`, so that friends cannot disagree about it. */
export function newPartyCode(size: number): string {
  const draw = () =>
    Array.from(crypto.getRandomValues(new Uint32Array(GROUP_LETTERS)), (word) => LETTERS[word % LETTERS.length]).join(
      '',
    );
  return [size, ...Array.from({ length: GROUPS }, draw)].join('-');
}

/** Takes a code in any case and spacing, or a party's whole link. */
export function parseParty(typed: string): PartyCode | undefined {
  const bare = typed
    .split('#')
    .at(-1)!
    .normalize('NFKC')
    .replace(/[\s\p{Pd}]/gu, '')
    .toUpperCase();
  const [, size, letters] = CODE.exec(bare) ?? [];
  return size
    ? { size: Number(size), code: `${size}-${letters.slice(0, GROUP_LETTERS)}-${letters.slice(GROUP_LETTERS)}` }
    : undefined;
}
