// The catalogue of ships, as cards to choose from.
import { addElement } from 'roomkeep/view';
import type { Hud } from 'roomkeep/view';
import { drawShip } from './art.js';
import { SHIPS, WEAPONS } from './catalogue.js';

const FIGURES = { health: 'Hull', topSpeed: 'Speed', acceleration: 'Thrust', turnRate: 'Turning' } as const;

function addCard(parent: HTMLElement, model: number): { card: HTMLElement; details: HTMLElement } {
  const ship = SHIPS[model];
  const card = addElement(
    parent,
    'button',
    `pointer-events:auto;cursor:pointer;font:inherit;color:#fff;padding:.6em .4em;display:grid;
     gap:.25em;justify-items:center;border:2px solid;border-radius:.9em;background:#0c1228e6`,
  );
  const picture = addElement(card, 'canvas', 'width:4.4em;height:4.4em');
  picture.width = picture.height = 200;
  const pen = picture.getContext('2d')!;
  pen.setTransform(0, -64, 64, 0, 100, 112);
  drawShip(pen, model);

  const key = matchMedia('(hover: hover)').matches ? `${model + 1}  ` : '';
  addElement(card, 'div', '', key + ship.name);
  const details = addElement(card, 'div', 'width:11.5em;margin:0 .4em;font-size:max(12px,.8em);font-weight:400');
  addElement(details, 'div', 'color:#aab6d8', ship.role);
  const figures = addElement(
    details,
    'div',
    'display:grid;grid-template-columns:auto 1fr;gap:.2em .6em;width:100%;margin:.3em 0',
  );
  for (const figure of Object.keys(FIGURES) as (keyof typeof FIGURES)[]) {
    const percent = (100 * ship[figure]) / Math.max(...SHIPS.map((other) => other[figure]));
    const fill = `linear-gradient(90deg,#5fd0ff ${percent}%,#fff2 0)`;
    addElement(figures, 'div', 'text-align:left', FIGURES[figure]);
    addElement(figures, 'div', `height:.35em;align-self:center;border-radius:1em;background:${fill}`);
  }
  addElement(details, 'div', 'color:#ffd166', ship.weapons.map((weapon) => WEAPONS[weapon].name).join(' + '));
  return { card, details };
}

/**
 * Returns what to call on each frame: with a heading to show it, and with none to hide it.
 * Compact cards leave the touch controls clear, for a pilot whose thumbs are still on them.
 */
export function createHangar(
  hud: Hud,
  choose: (model: number) => void,
): (heading: string | null, marked: number, compact: boolean) => void {
  const title = hud.text('center', 1.5);
  const row = addElement(
    hud.stack('center'),
    'div',
    'display:none;flex-wrap:wrap;justify-content:center;gap:.5em;margin-top:.4em',
  );
  const cards = SHIPS.map((_, model) => addCard(row, model));
  cards.forEach(({ card }, model) => card.addEventListener('click', () => choose(model)));

  return (heading, marked, compact) => {
    title.set(heading);
    row.style.display = heading ? 'flex' : 'none';
    if (!heading) return;
    cards.forEach(({ card, details }, model) => {
      card.style.borderColor = model === marked ? '#5fd0ff' : '#ffffff26';
      details.hidden = compact;
    });
  };
}
