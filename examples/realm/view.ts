import { Graphics } from 'pixi.js';
import type { GameView } from 'roomkeep/client';
import { Controls, createStage, Hud, MOVE_STICK, playerColor } from 'roomkeep/view';
import { KINDS, SIZE, type Schema } from './rules.js';

const COLORS = [0xb9814a, 0xb4bcc4, 0x5ee6e0];
/** Wood is a plank, stone a pentagon and a gem a diamond, so that colour is not all that tells them apart. */
const SHAPES: ((pen: Graphics, x: number, y: number) => Graphics)[] = [
  (pen, x, y) => pen.rect(x - 0.35, y - 0.12, 0.7, 0.24),
  (pen, x, y) => pen.regularPoly(x, y, 0.3, 5),
  (pen, x, y) => pen.regularPoly(x, y, 0.34, 4),
];

const view: GameView<Schema> = async (context) => {
  const stage = await createStage(context, { width: SIZE + 2, height: SIZE + 2, background: 0x101a12 });
  Object.assign(stage.camera, { x: SIZE / 2, y: SIZE / 2 });
  const pen = stage.layer().addChild(new Graphics());
  const hud = new Hud(stage);
  const drop = (kind: number) => context.command('drop', { kind });
  const pockets = KINDS.map((_, kind) => hud.button('top-left', () => drop(kind)));
  const controls = new Controls(stage, {
    sticks: { move: MOVE_STICK },
    buttons: {
      wood: { keys: ['Digit1'], pad: [0] },
      stone: { keys: ['Digit2'], pad: [1] },
      gem: { keys: ['Digit3'], pad: [2] },
    },
  });

  return {
    poll() {
      controls.poll();
      const { x, y } = controls.stick('move');
      context.setInput({ dx: Math.round(x), dy: Math.round(y) });
      KINDS.forEach((name, kind) => controls.pressed(name) && drop(kind));
    },
    draw(w, elapsedSeconds) {
      const { x, y } = w.Position;
      const { player } = context;
      pen
        .clear()
        .roundRect(-0.5, -0.5, SIZE + 1, SIZE + 1, 1)
        .fill(0x24402a);
      for (const item of w.query(w.Item))
        SHAPES[w.Item.kind[item]](pen, x[item], y[item]).fill(COLORS[w.Item.kind[item]]);
      for (const walker of w.query(w.Walker)) {
        pen.circle(x[walker], y[walker], 0.45).fill(playerColor(w.owner(walker)));
        if (w.owner(walker) === player) pen.circle(x[walker], y[walker], 0.6).stroke({ color: 0xffffff, width: 0.08 });
      }
      KINDS.forEach((name, kind) => pockets[kind].set(player ? `${name} × ${w.player.bag[player][kind]}` : ''));
      stage.render(elapsedSeconds);
    },
    destroy: () => stage.destroy(),
  };
};
export default view;
