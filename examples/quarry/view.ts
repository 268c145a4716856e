import { Graphics } from 'pixi.js';
import type { GameView } from 'roomkeep/client';
import { Controls, createStage, Hud, MOVE_STICK, playerColor } from 'roomkeep/view';
import { AIR, cellAt, GOAL, GOLD, SIZE } from './rules.js';
import type { Schema } from './rules.js';

const [WIDTH, HEIGHT] = [48, 28];
const span = (centre: number, length: number) =>
  Array.from({ length: length + 3 }, (_, i) => Math.round(centre) - length / 2 - 1 + i).filter(
    (i) => i >= 0 && i < SIZE,
  );

const view: GameView<Schema> = async (context) => {
  const stage = await createStage(context, { width: WIDTH, height: HEIGHT, fit: 'cover', background: 0x17120e });
  const pen = stage.layer().addChild(new Graphics());
  const score = new Hud(stage).text('top-left', 1.5);
  const controls = new Controls(stage, {
    sticks: { move: MOVE_STICK },
    buttons: { blast: { keys: ['Space'], pad: [0], touch: 'Blast' } },
  });

  return {
    poll() {
      controls.poll();
      const { x, y } = controls.stick('move');
      context.setInput({ dx: Math.round(x), dy: Math.round(y), blast: controls.held('blast') });
    },
    draw(w, elapsedSeconds) {
      const { x, y } = w.Position;
      const miners = [...w.query(w.Miner)];
      const followed = miners.find((miner) => w.owner(miner) === context.player) ?? miners[0];
      if (followed) Object.assign(stage.camera, { x: x[followed], y: y[followed] });
      pen.clear();
      for (const row of span(stage.camera.y, HEIGHT)) {
        for (const column of span(stage.camera.x, WIDTH)) {
          const tile = w.match.tiles[cellAt(column, row)];
          if (tile !== AIR) pen.rect(column - 0.5, row - 0.5, 1, 1).fill(tile === GOLD ? 0xffc93c : 0x5c4b3d);
        }
      }
      for (const entity of w.query(w.Position)) {
        pen.circle(x[entity], y[entity], w.has(entity, w.Miner) ? 0.5 : 0.3).fill(playerColor(w.owner(entity)));
      }
      if (context.player) score.set(`${w.player.gold[context.player]} of ${GOAL}`, playerColor(context.player));
      stage.render(elapsedSeconds);
    },
    destroy: () => stage.destroy(),
  };
};
export default view;
