// The text over the picture.
import type { MatchResult, RosterEntry, Scene } from 'roomkeep/client';
import type { Player } from 'roomkeep/game';
import type { TumbleSchema } from '../rules.js';
import { COLORS } from './picture.js';

export const byId = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;

/** With no text, it hides the notice. */
export function showNotice(text = '', action = '', act?: () => void): void {
  const notice = byId('notice');
  notice.hidden = !text;
  notice.querySelector('span')!.textContent = text;
  Object.assign(notice.querySelector('button')!, { hidden: !action, textContent: action, onclick: act ?? null });
}

let shown = '';

export function showMatch(w: Scene<TumbleSchema> | undefined, roster: readonly RosterEntry[] = []): void {
  byId('match').hidden = !w;
  if (!w) return;
  const players = roster.filter(({ player }) => player > 0);
  const lines = players.map(
    ({ player, name, connected }) => `${name} ${w.player.score[player as Player]}${connected ? '' : ' (away)'}`,
  );
  const { secondsLeft } = w.match;
  const clock = `${Math.floor(secondsLeft / 60)}:${`${secondsLeft % 60}`.padStart(2, '0')}`;
  if (shown === `${clock} ${lines}`) return;
  shown = `${clock} ${lines}`;

  byId('clock').textContent = clock;
  const items = players.map(({ player }, index) => {
    const item = Object.assign(document.createElement('li'), { textContent: lines[index] });
    item.style.color = COLORS[player];
    return item;
  });
  byId('scores').replaceChildren(...items);
}

export function winnerText({ players }: MatchResult): string {
  const best = Math.max(...players.map(({ score }) => Number(score)));
  const names = players.filter(({ score }) => score === best).map(({ name }) => name);
  return names.length === 1 ? `${names[0]} wins with ${best}.` : `A draw at ${best}.`;
}
