import { Sprite } from 'pixi.js';
import type { GameView, Scene } from 'roomkeep/client';
import type { Player, Values } from 'roomkeep/game';
import { Controls, createStage, Feed, Hud, MOVE_STICK, Particles, playerName, Sound, teamColor } from 'roomkeep/view';
import { attackSign, GOAL_DEPTH, HALF_LENGTH, HALF_WIDTH } from './field.js';
import { ballOf, isLinedUp } from './physics.js';
import { FULL_TILT, TOP_BALL_SPEED } from './schema.js';
import type { Pitch } from './schema.js';
import { drawCrowd, drawPitch, drawShadow, NIGHT, STANDS } from './view/art.js';
import { BallSprite } from './view/ball.js';
import { Runners } from './view/runners.js';
import { createScoreboard } from './view/scoreboard.js';
import { CONCEDED, GASP, HARD_KICK, KICK, MURMUR, POST, SCORED, TOUCH, WALL } from './view/sounds.js';

const SIZE = { width: 2 * (HALF_LENGTH + GOAL_DEPTH) + 2, height: 2 * HALF_WIDTH + 3 };
const HARD_KICK_SPEED = 27;
/** A unit is about a metre. */
const KM_AN_HOUR = 3.6;
const CELEBRATION_ZOOM = 1.25;
const MURMUR_EVERY_SECONDS = 0.6;
const HINTS = {
  keyboard: 'WASD or arrows: run  ·  Space: kick, hold for power  ·  Shift: sprint',
  gamepad: 'Stick: run  ·  A: kick, hold for power  ·  B or a trigger: sprint',
  touch: 'Hold Kick for a hard shot',
};

const view: GameView<Pitch> = async (context) => {
  const stage = await createStage(context, { ...SIZE, fit: 'expand', turn: true, background: NIGHT });
  const { camera } = stage;
  camera.x = camera.y = 0;
  const crowds = [1, 2].map((team) => {
    const texture = stage.paint(STANDS.width / 2, STANDS.height, (pen) => drawCrowd(pen, team), 0.6);
    const side = attackSign(team);
    return stage.world.addChild(new Sprite({ texture, x: (-side * STANDS.width) / 4, scale: { x: side, y: 1 } }));
  });
  stage.world.addChild(new Sprite(stage.paint(SIZE.width, SIZE.height, drawPitch)));
  const particles = new Particles(stage);
  const shadow = stage.paint(2, 2, drawShadow);
  const runners = new Runners(stage, context, stage.layer(), shadow, particles);
  const ball = stage.world.addChild(new BallSprite(stage, shadow, particles.textures.glow));
  const sound = new Sound(context.audio);
  const controls = new Controls(stage, {
    sticks: { move: { ...MOVE_STICK, touch: 'Run' } },
    buttons: {
      kick: { keys: ['Space', 'KeyX', 'KeyJ'], pad: [0, 2], mouse: 0, touch: 'Kick' },
      sprint: { keys: ['ShiftLeft', 'ShiftRight', 'KeyZ', 'KeyK'], pad: [1, 5, 6, 7], mouse: 2, touch: 'Sprint' },
    },
  });

  const hud = new Hud(stage);
  const drawScoreboard = createScoreboard(hud, sound);
  const feed = new Feed(hud, 'top-left', 2);
  const scorer = hud.text('center', 1.3);
  const hint = hud.text('bottom');
  hint.element.style.cssText += ';padding:.2em .9em;border-radius:1em;background:#070d18d0';
  scorer.element.style.order = '1';

  let stick = { x: 0, y: 0 };
  let lastTouch = 0;
  let murmurSeconds = 0;
  /** Events name players, and only a scene knows their teams. */
  let teamOf: (player: Player) => number = () => 0;
  const pan = () => (stage.turned ? ball.at.y / HALF_WIDTH : ball.at.x / HALF_LENGTH) * 0.7;

  function celebrate({ team, by, assist, speed }: Values<Pitch['events']['goal']>): void {
    const color = teamColor(team);
    const mouth = { x: attackSign(team) * HALF_LENGTH, y: ball.at.y, angle: team === 1 ? Math.PI : 0, spread: 2.6 };
    for (const spark of [color, 0xffffff, 0xffe45c]) {
      particles.burst({ ...mouth, color: spark, shape: 'spark', count: 50, speed: 55, size: 1.6, seconds: 1.6 });
    }
    particles.burst({ ...mouth, color, shape: 'ring', size: 2, grow: 22, seconds: 0.9 });
    particles.burst({ ...mouth, color, size: 26, grow: 1, seconds: 0.8 });
    stage.shake(18);
    sound.play(context.player && teamOf(context.player) !== team ? CONCEDED : SCORED);
    runners.cheering = team;

    const who =
      by && teamOf(by) !== team ? `Own goal by ${playerName(context, by)}` : by ? playerName(context, by) : '';
    const details = [who, `${Math.round(speed * KM_AN_HOUR)} km/h`].filter(Boolean).join('  ·  ');
    hud.announce('GOAL!', color, 2.4, 6);
    scorer.set(assist ? `${details}\nAssist by ${playerName(context, assist)}` : details);
  }

  /** The camera leans in on a goal, and its scorers' supporters jump. */
  function drawCelebration(scene: Scene<Pitch>, seconds: number): void {
    if (isLinedUp(scene)) runners.cheering = 0;
    const { cheering } = runners;
    if (!cheering) scorer.set(null);
    const zooms = cheering && !matchMedia('(prefers-reduced-motion: reduce)').matches;
    const share = 1 - Math.exp(-seconds * 5);
    camera.zoom += ((zooms ? CELEBRATION_ZOOM : 1) - camera.zoom) * share;
    // Any height to spare goes above the pitch, where the score and the page's buttons are.
    const spare = (stage.screen.height * camera.zoom) / stage.scale - SIZE.width;
    const restingX = stage.turned ? Math.min(spare / 2, 2.5) : 0;
    camera.x += ((zooms ? attackSign(cheering) * 6 : restingX) - camera.x) * share;
    camera.y = stage.turned ? 0 : -0.8;
    crowds.forEach((crowd, index) => {
      const cheers = cheering === index + 1;
      crowd.y = cheers ? Math.sin(scene.tick / 2.5) * 0.14 : 0;
      crowd.alpha = cheers ? 1 : 0.7;
    });
  }

  return {
    poll() {
      controls.poll();
      const { x, y } = controls.stick('move');
      const tilt = Math.max(1, Math.hypot(x, y));
      stick = { x: x / tilt, y: y / tilt };
      const [moveX, moveY] = [Math.round(stick.x * FULL_TILT), Math.round(stick.y * FULL_TILT)];
      context.setInput({ moveX, moveY, kick: controls.held('kick'), sprint: controls.held('sprint') });
    },

    draw(scene, seconds) {
      const { Body, Ball, match } = scene;
      const entity = ballOf(scene);
      const touchedBy = Ball.touchedBy[entity];
      const at = { x: Body.x[entity], y: Body.y[entity] };
      teamOf = (player) => scene.team(player);
      ball.draw(at, { x: Body.vx[entity], y: Body.vy[entity] }, teamColor(teamOf(touchedBy)), seconds);
      runners.draw(scene, at, stick, seconds);
      drawCelebration(scene, seconds);
      drawScoreboard(scene);
      const teaches = context.playing && match.ember + match.tide === 0 && scene.tick < match.kickOffAt + 300;
      hint.set(teaches ? HINTS[controls.device === 'mouse' ? 'keyboard' : controls.device] : null);

      if (touchedBy && touchedBy !== lastTouch) sound.play(TOUCH, { pan: pan() });
      lastTouch = touchedBy;
      if ((murmurSeconds -= seconds) < 0) {
        murmurSeconds = MURMUR_EVERY_SECONDS;
        sound.play(MURMUR, { volume: 0.6 + 1.6 * (at.x / HALF_LENGTH) ** 2, pitch: 0.9 + Math.random() * 0.3 });
      }
      stage.render(seconds);
    },

    event(name, values) {
      if (name === 'goal') return celebrate(values);
      if (name === 'saved') {
        feed.add(`Saved by ${playerName(context, values.by)}`, teamColor(teamOf(values.by)));
        return sound.play(GASP);
      }
      const { speed } = values;
      const strength = speed / TOP_BALL_SPEED;
      const sparks = { ...ball.at, shape: 'spark', count: speed / 2, speed, size: 0.9, seconds: 0.35 } as const;
      if (name === 'bounced') {
        sound.play(values.post ? POST : WALL, { volume: 0.4 + strength, pan: pan() });
        particles.burst({ ...sparks, color: 0xdfeaff });
        if (values.post) stage.shake(12 * strength);
      } else {
        const color = teamColor(teamOf(values.by));
        sound.play(speed < HARD_KICK_SPEED ? KICK : HARD_KICK, { volume: 0.5 + strength / 2, pan: pan() });
        particles.burst({
          ...ball.at,
          color: 0xffffff,
          shape: 'ring',
          size: 1.2,
          grow: 1 + 4 * strength,
          seconds: 0.3,
        });
        if (speed >= HARD_KICK_SPEED) particles.burst({ ...sparks, color });
        if (values.by === context.player) stage.shake(6 * strength * strength);
      }
    },

    destroy: () => stage.destroy(),
  };
};

export default view;
