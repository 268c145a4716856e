import { addElement, cssColor, playerColor } from 'roomkeep/view';
import { isTroop, KINDS, TOWER } from '../kinds.js';
import { QUEUES } from '../realm.js';
import type { Land } from '../schema.js';
import type { Commander } from './commander.js';
import { FIGURES } from './figures.js';
import { GOLD } from './terrain.js';

export interface Action {
  readonly name: string;
  readonly hint: string;
  /** As `KeyboardEvent.code` names it. */
  readonly key: string;
  /** The kind that it trains or builds. */
  readonly kind?: number;
  run(commander: Commander): void;
}

export const ACTIONS: readonly Action[] = [
  { name: 'Army', hint: 'Select every troop, or none', key: 'Space', run: (commander) => commander.toggleArmy() },
  {
    name: 'March',
    hint: 'Retreat, or pass by enemies who do not attack',
    key: 'KeyQ',
    run: (commander) => commander.choose('march'),
  },
  { name: 'Halt', hint: 'Stand here', key: 'KeyH', run: (commander) => commander.halt() },
  { name: 'Rally', hint: 'Where new troops gather', key: 'KeyR', run: (commander) => commander.choose('rally') },
  ...KINDS.slice(0, TOWER + 1).map(({ name, hint }, kind): Action => {
    return { name, hint, kind, key: `Digit${kind + 1}`, run: (commander) => commander.choose(kind) };
  }),
];

const ICON_PIXELS = 96;
const ONE_ROW_PIXELS = 700;
const EDGE = '#6b5a3a';

/** A button for each action: orders on the left, purchases on the right. A narrow screen has them in two rows. */
export class Toolbar {
  private readonly root: HTMLElement;
  private readonly groups: HTMLElement[];
  private readonly buttons: { action: Action; button: HTMLElement; count: HTMLElement }[];

  constructor(parent: HTMLElement, player: number, run: (action: Action) => void) {
    this.root = addElement(parent, 'div', 'display:flex;justify-content:center;align-items:end;gap:.5em;width:100%');
    const [orders, purchases] = (this.groups = [0, 1].map(() => addElement(this.root, 'div', 'display:grid;gap:3px')));
    const keyboard = matchMedia('(hover: hover)').matches;
    this.buttons = ACTIONS.map((action) => {
      const { name, hint, key, kind } = action;
      const button = addElement(
        kind === undefined ? orders : purchases,
        'button',
        `display:block;pointer-events:auto;cursor:pointer;position:relative;min-width:0;min-height:44px;padding:.25em 0;font:inherit;
         font-size:max(12px,.85em);letter-spacing:-.02em;color:#f4efe0;background:#221d15e6;border:2px solid ${EDGE};border-radius:.6em`,
      );
      button.title = hint;
      button.onclick = () => run(action);
      // Focus would make Space press this button again.
      button.onmousedown = (event) => event.preventDefault();
      if (kind !== undefined)
        paintIcon(addElement(button, 'canvas', 'display:block;margin:auto;width:2.6em'), kind, player);
      addElement(button, 'div', '', name);
      const shortcut = keyboard ? key.replace(/^(Key|Digit)/, '') : '';
      if (kind === undefined) addElement(button, 'div', 'opacity:.6;font-size:.85em', shortcut);
      else {
        addElement(button, 'div', `color:${GOLD}`, String(KINDS[kind].gold));
        addElement(button, 'div', 'position:absolute;top:.1em;left:.35em;opacity:.6;font-size:.85em', shortcut);
      }
      return {
        action,
        button,
        count: addElement(button, 'div', 'position:absolute;top:.1em;right:.35em;color:#7be06a'),
      };
    });
  }

  draw(land: Land, { keep, tool }: Commander, screenPixels: number): void {
    const [orders, purchases] = this.groups;
    const rows = screenPixels < ONE_ROW_PIXELS ? 2 : 1;
    orders.style.gridTemplateColumns = `repeat(${4 / rows}, minmax(44px, ${rows > 1 ? 3.7 : 4.4}em))`;
    purchases.style.gridTemplateColumns = `repeat(${Math.ceil(7 / rows)}, minmax(0, 5.2em))`;
    this.root.style.display = keep ? 'flex' : 'none';
    const yards = [...land.query(land.Yard)].filter(
      (yard) => land.owner(yard) === land.owner(keep) && land.Yard.ticksLeft[yard] > 0,
    );
    const squadsComing = (kind: number) =>
      land.Realm[QUEUES[kind]][keep] + yards.filter((yard) => land.Yard.kind[yard] === kind).length;
    for (const { action, button, count } of this.buttons) {
      const { kind, name } = action;
      button.style.borderColor = tool === (kind ?? name.toLowerCase()) ? GOLD : EDGE;
      if (kind === undefined) continue;
      button.style.opacity = land.Realm.gold[keep] < KINDS[kind].gold ? '0.55' : '1';
      const coming = String((isTroop(kind) && squadsComing(kind)) || '');
      if (count.textContent !== coming) count.textContent = coming;
    }
  }
}

function paintIcon(canvas: HTMLCanvasElement, kind: number, player: number): void {
  const { size, draw } = FIGURES[kind];
  const scale = (1.35 * ICON_PIXELS) / size;
  canvas.width = canvas.height = ICON_PIXELS;
  const pen = canvas.getContext('2d')!;
  pen.setTransform(scale, 0, 0, scale, ICON_PIXELS / 2, ICON_PIXELS * (isTroop(kind) ? 0.72 : 0.66));
  draw(pen, cssColor(playerColor(player)));
}
