import type { GameEvent, GameView } from 'roomkeep/client';
import { Controls, createStage, Hud, MOVE_STICK, playerColor } from 'roomkeep/view';
import { FULL_TILT, HEIGHT, Kind, MONSTERS, WIDTH } from './figures.js';
import { SECTORS } from './level.js';
import type { Raid } from './schema.js';
import { Actors } from './view/actors.js';
import { GIFT_COLORS, MONSTER_COLORS } from './view/art.js';
import { Backdrop } from './view/backdrop.js';
import { createDashboard } from './view/dashboard.js';
import { Effects } from './view/effects.js';
import { playBeat } from './view/sounds.js';

const GIFT_NAMES = ['', 'Power up', 'Repaired', 'Bomb', 'Spare ship'];
const BEAT_TICKS = 14;
const QUEEN_BEAT_TICKS = 11;

const view: GameView<Raid> = async (context) => {
  const stage = await createStage(context, { width: WIDTH, height: HEIGHT, turn: true });
  const backdrop = new Backdrop(stage);
  const belowEffects = stage.layer();
  const effects = new Effects(stage, context.audio);
  const actors = new Actors(context, stage, belowEffects, effects);
  const hud = new Hud(stage);
  const drawDashboard = createDashboard(context, hud);
  const controls = new Controls(stage, {
    sticks: { move: MOVE_STICK },
    buttons: {
      fire: { keys: ['Space', 'KeyZ', 'KeyJ'], pad: [0, 7], mouse: 0 },
      bomb: { keys: ['KeyX', 'KeyK', 'ShiftLeft', 'ShiftRight'], pad: [1, 2, 6], mouse: 2, touch: 'Bomb' },
    },
  });
  let sector = 0;
  let beat = 0;

  function event(...[name, data]: GameEvent<Raid>): void {
    if (name === 'bombed') effects.bomb(data, data.by);
    if (name === 'killed') {
      effects.explode(data, MONSTER_COLORS[data.kind], MONSTERS[data.kind].radius);
      if (data.points >= 50) effects.say(data, `+${data.points}`, playerColor(data.by));
      if (data.kind === Kind.Queen) {
        effects.bomb(data, data.by);
        effects.play('victory');
        hud.announce('The queen is dead', 0xffd23e);
      }
    }
    if (name === 'hurt') {
      effects.explode(data, playerColor(data.player), data.fatal ? 40 : 12);
      if (data.player === context.player) {
        effects.play('hurt');
        stage.shake(12);
      }
    }
    if (name === 'collected') {
      effects.particles.burst({ ...data, color: GIFT_COLORS[data.gift], shape: 'ring', size: 30, grow: 5 });
      effects.say(data, GIFT_NAMES[data.gift], GIFT_COLORS[data.gift]);
      effects.play('gift');
    }
    if (name === 'enraged') {
      effects.explode(data, MONSTER_COLORS[Kind.Queen], 50);
      effects.play('roar');
    }
  }

  return {
    event,
    poll() {
      controls.poll();
      const { x, y } = controls.stick('move');
      context.setInput({
        dx: Math.round(x * FULL_TILT),
        dy: Math.round(y * FULL_TILT),
        // Firing is automatic on a touch screen.
        fire: controls.held('fire') || controls.device === 'touch',
        bomb: controls.held('bomb'),
      });
    },
    draw(scene, seconds) {
      const atQueen = scene.match.sector === SECTORS.length;
      if (scene.match.sector !== sector && (sector = scene.match.sector)) {
        hud.announce(SECTORS[sector - 1].name, atQueen ? MONSTER_COLORS[Kind.Queen] : 0xffffff);
        effects.play(atQueen ? 'roar' : 'sector');
      }
      const beatNow = Math.floor(scene.tick / (atQueen ? QUEEN_BEAT_TICKS : BEAT_TICKS));
      if (beatNow !== beat && !scene.match.won) playBeat(effects.sound, (beat = beatNow));

      backdrop.draw(sector, seconds);
      actors.draw(scene, seconds);
      drawDashboard(scene);
      stage.render(seconds);
    },
    destroy: () => stage.destroy(),
  };
};
export default view;
