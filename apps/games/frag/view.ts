import type { GameView, Scene } from 'roomkeep/client';
import {
  Controls,
  createStage,
  Feed,
  formatSeconds,
  Hud,
  MOVE_STICK,
  playerName,
  seatColor,
  Sound,
  Standings,
  teamColor,
} from 'roomkeep/view';
import type { Tone } from 'roomkeep/view';
import { ITEM_COLORS } from './art.js';
import { Level } from './level.js';
import { HEIGHT, WIDTH } from './map.js';
import type { Point } from './map.js';
import { FULL_HEALTH, FULL_TILT, isUnopposed, Item, RANGE, TEAM_NAMES, TICK_RATE } from './schema.js';
import type { Frag } from './schema.js';
import { DEATH, FRAG, HIT_MARKER, HURT, OVERCHARGED_SHOT, PICKED, SHOT } from './sounds.js';

const DANGER_COLOR = 0xff5c6c;
/** Past this, the right stick aims, and a thumb on it also fires. */
const AIMING_TILT = 0.2;

const view: GameView<Frag> = async (context) => {
  const stage = await createStage(context, { width: 26, height: 26, fit: 'cover', background: 0x0a0d17 });
  stage.frame.style.cursor = context.playing ? 'crosshair' : '';
  const level = new Level(stage, context);
  const sound = new Sound(context.audio);
  const controls = new Controls(stage, {
    sticks: { move: MOVE_STICK, aim: { side: 'right', touch: 'Aim and fire' } },
    buttons: { fire: { mouse: 0, keys: ['Space'], pad: [5, 7] } },
  });

  const hud = new Hud(stage);
  const clock = hud.text('top-left', 1.1);
  const teamScores = TEAM_NAMES.map(() => hud.text('top-left', 1.3));
  const standings = new Standings(hud, context, 'top-left');
  const feed = new Feed(hud, 'top-left');
  const notice = hud.text('center', 1.1);
  notice.element.style.translate = '0 -15vmin';
  const overcharge = hud.text('bottom', 0.9);
  const health = hud.bar('bottom', 10);
  let aim = 0;

  function play(tones: readonly Tone[], { x, y }: Point): void {
    const volume = 1 - Math.hypot(x - stage.camera.x, y - stage.camera.y) / (RANGE * 1.5);
    sound.play(tones, { volume, pan: (x - stage.camera.x) / RANGE });
  }

  /** A player's camera is on their fighter. A spectator's takes in the whole level. */
  function placeCamera(scene: Scene<Frag>): Point | undefined {
    const { camera, screen } = stage;
    const eye = scene.player.eye[context.player];
    camera.x = eye ? scene.Position.x[eye] : WIDTH / 2;
    camera.y = eye ? scene.Position.y[eye] : HEIGHT / 2;
    camera.zoom = eye ? 1 : (camera.zoom / stage.scale) * Math.min(screen.width / WIDTH, screen.height / HEIGHT);
    return eye ? camera : undefined;
  }

  function drawHud(scene: Scene<Frag>): void {
    const { minutes, fragLimit, teamPlay } = scene.options;
    clock.set(`${formatSeconds(minutes * 60 - scene.tick / TICK_RATE)}  ·  first to ${fragLimit}`);
    teamScores.forEach((row, index) =>
      row.set(teamPlay ? `${TEAM_NAMES[index]}  ${scene.match.teamFrags[index + 1]}` : null, teamColor(index + 1)),
    );
    notice.set(
      scene.tick > TICK_RATE && isUnopposed(scene) ? 'No enemy is left. The match ends unless one joins.' : null,
    );
    standings.set(scene.players(), scene.player.frags);

    const eye = scene.player.eye[context.player];
    const share = eye && scene.has(eye, scene.Fighter) ? scene.Fighter.health[eye] / FULL_HEALTH : null;
    health.set(share, share && share > 0.4 ? ITEM_COLORS[Item.medkit] : DANGER_COLOR);
    const chargedTicks = eye && scene.has(eye, scene.Overcharge) ? scene.Overcharge.endsAt[eye] - scene.tick : 0;
    overcharge.set(
      chargedTicks > 0 ? `One shot, one frag  ${formatSeconds(chargedTicks / TICK_RATE)}` : null,
      ITEM_COLORS[Item.overcharge],
    );
  }

  return {
    poll() {
      controls.poll();
      const move = controls.stick('move');
      const stick = controls.stick('aim');
      const tilt = Math.hypot(stick.x, stick.y);
      const fire = controls.pressed('fire');
      if (tilt > AIMING_TILT) {
        aim = Math.atan2(stick.y, stick.x);
      } else if (controls.device === 'mouse' || controls.device === 'keyboard') {
        // A click aims where the button went down, even if the mouse has moved on within the frame.
        const { x, y, downX, downY } = controls.pointer;
        const target = fire && controls.device === 'mouse' ? stage.toWorld(downX, downY) : stage.toWorld(x, y);
        aim = Math.atan2(target.y - stage.camera.y, target.x - stage.camera.x);
      }
      const keepFiring = controls.held('fire') || (controls.device === 'touch' && tilt > AIMING_TILT);
      const [moveX, moveY] = [Math.round(move.x * FULL_TILT), Math.round(move.y * FULL_TILT)];
      context.setInput({ moveX, moveY, aim, fire, keepFiring });
    },

    draw(scene, seconds) {
      level.draw(scene, seconds, placeCamera(scene));
      drawHud(scene);
      stage.render(seconds);
    },

    event(name, values) {
      const mine = values.by === context.player;
      if (name === 'shot') {
        level.shot(values);
        play(values.overcharged ? OVERCHARGED_SHOT : SHOT, values);
        if (mine) stage.shake(2);
      } else if (name === 'hit') {
        level.hit(values);
        play(values.fatal ? DEATH : HURT, values);
        if (mine) sound.play(HIT_MARKER);
        if (values.victim === context.player) stage.shake(values.fatal ? 16 : 8);
      } else if (name === 'picked') {
        level.picked(values);
        play(PICKED[values.item], values);
      } else {
        const [by, victim] = [playerName(context, values.by), playerName(context, values.victim)];
        feed.add(`${by} fragged ${victim}`, seatColor(context, values.by));
        if (values.victim === context.player) hud.announce(`Fragged by ${by}`, DANGER_COLOR, 2);
        if (!mine) return;
        sound.play(FRAG);
        hud.announce(`Fragged ${victim}`, seatColor(context, values.victim), 1.2);
      }
    },

    destroy: () => stage.destroy(),
  };
};

export default view;
