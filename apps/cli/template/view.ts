// The view runs in each player's browser. It turns their controls into input, and draws the world.
import { Sprite } from 'pixi.js';
import type { GameView, Scene } from 'roomkeep/client';
import { Controls, createStage, Hud, MOVE_STICK, Particles, playerColor, Sound, Sprites } from 'roomkeep/view';
import type { Tone } from 'roomkeep/view';
import { GOAL, HEIGHT, WIDTH } from './rules.js';
import type { Schema } from './rules.js';

const CHIME: Tone[] = [{ wave: 'triangle', hz: 660, toHz: 1320, seconds: 0.2 }];

const view: GameView<Schema> = async (context) => {
  const stage = await createStage(context, { width: WIDTH, height: HEIGHT, turn: true, background: 0x131a30 });
  const shape = (path: string) =>
    stage.paint(2, 2, (pen) => {
      pen.fillStyle = 'white';
      pen.fill(new Path2D(path));
    });
  const disc = shape('M-.6 0 a.6 .6 0 0 0 1.2 0 a.6 .6 0 0 0 -1.2 0');
  const diamond = shape('M0 -.5 L.35 0 L0 .5 L-.35 0');
  const sprites = new Sprites(stage.layer(), (entity, w: Scene<Schema>) =>
    w.has(entity, w.Gem) ? new Sprite(diamond) : new Sprite({ texture: disc, tint: playerColor(w.owner(entity)) }),
  );
  const particles = new Particles(stage);
  const sound = new Sound(context.audio);
  const hud = new Hud(stage);
  const score = hud.text('top-left', 1.5);
  const controls = new Controls(stage, {
    sticks: { move: MOVE_STICK },
  });

  return {
    poll() {
      controls.poll();
      const { x, y } = controls.stick('move');
      context.setInput({ dx: Math.round(x), dy: Math.round(y) });
    },
    event(_name, { x, y, by }) {
      particles.burst({ x, y, color: playerColor(by), shape: 'spark', size: 1, count: 16, speed: 12 });
      sound.play(CHIME);
    },
    draw(w, elapsedSeconds) {
      sprites.sync(w, w.query(w.Position), (sprite, entity) => {
        sprite.position.set(w.Position.x[entity], w.Position.y[entity]);
      });
      if (context.player) score.set(`${w.player.score[context.player]} of ${GOAL}`, playerColor(context.player));
      stage.render(elapsedSeconds);
    },
    destroy: () => stage.destroy(),
  };
};
export default view;
