import type { GameView, Scene } from 'roomkeep/client';
import type { Entity, Player } from 'roomkeep/game';
import { Controls, createStage, Feed, formatSeconds, Hud, MOVE_STICK, Particles } from 'roomkeep/view';
import { playerColor, playerName, Sound, Standings } from 'roomkeep/view';
import { REPAIR_COLOR, WEAPON_COLORS } from './art.js';
import { SHIPS, WEAPONS } from './catalogue.js';
import { effectOf, KILL } from './effects.js';
import { createFleet } from './fleet.js';
import { roundsLeft } from './flight.js';
import { createHangar } from './hangar.js';
import { EARSHOT, TICK_RATE } from './schema.js';
import type { Arena } from './schema.js';
import { createSky } from './sky.js';

const DANGER_COLOR = 0xff5c6c;
const ALONE = 'Nobody else is here yet.\nInvite someone, or use Quick join to fly against bots.';
const MODEL_KEYS = ['model1', 'model2', 'model3', 'model4'] as const;
const BINDINGS = {
  sticks: { move: { ...MOVE_STICK, touch: 'Fly' } },
  buttons: {
    primary: { keys: ['Space', 'KeyJ'], pad: [0, 7], touch: 'Fire' },
    secondary: { keys: ['ShiftLeft', 'ShiftRight', 'KeyK'], pad: [1, 6], touch: 'Special' },
    brake: { pad: [2, 4] },
    model1: { keys: ['Digit1', 'Numpad1'] },
    model2: { keys: ['Digit2', 'Numpad2'] },
    model3: { keys: ['Digit3', 'Numpad3'] },
    model4: { keys: ['Digit4', 'Numpad4'] },
    nextModel: { pad: [3] },
    previous: MOVE_STICK.left!,
    next: MOVE_STICK.right!,
  },
};

const view: GameView<Arena> = async (context) => {
  const stage = await createStage(context, { width: 1500, height: 1500, fit: 'cover', background: 0x060714 });
  stage.camera.x = stage.camera.y = 0;
  const drawSky = createSky(stage);
  const particles = new Particles(stage);
  const drawFleet = createFleet(stage, particles, context);
  const sound = new Sound(context.audio);
  const controls = new Controls(stage, BINDINGS);

  const hud = new Hud(stage);
  const clock = hud.text('top-left', 1.1);
  const standings = new Standings(hud, context, 'top-left');
  const following = hud.button('top-left', () => (followStep = 1));
  const feed = new Feed(hud, 'top-left', 5);
  const news = hud.text('center', 1.15);
  news.element.style.translate = '0 -22vmin';
  const gauges = [0, 1, 2].map(() => ({ label: hud.text('bottom', 0.7), bar: hud.bar('bottom', 9) }));
  const drawHangar = createHangar(hud, choose);

  let own: { heading: number; health: number } | undefined;
  let newcomer = false;
  let hangarHeading = 'Choose your ship';
  let marked = 0;
  let thrusting = false;
  let newsSeconds = 0;
  /** The pilot whom a spectator chose to follow, and how many places they have just asked to move on. */
  let followed: Player | undefined;
  let followStep = 0;

  function report(text: string, color: number): void {
    news.set(text, color);
    newsSeconds = 3;
  }

  function choose(model: number): void {
    context.command('choose', { model });
  }

  /** Keys turn and accelerate. A stick points where to go, and the ship turns that way by itself. */
  function helm(): { turn: number; accelerate: boolean; brake: boolean } {
    const { x, y } = controls.stick('move');
    if (controls.device === 'keyboard' || controls.device === 'mouse')
      return { turn: x, accelerate: y < 0, brake: y > 0 };
    const tilt = Math.hypot(x, y);
    const offset = Math.atan2(y, x) - (own?.heading ?? 0);
    const turn = tilt > 0.2 && Math.cos(offset) < 0.997 ? Math.sin(offset) : 0;
    const accelerate = tilt > 0.7 && Math.cos(offset) > 0.5;
    return { turn, accelerate, brake: controls.held('brake') || (tilt > 0.7 && Math.cos(offset) < -0.5) };
  }

  function drawGauges(scene: Scene<Arena>, ship: Entity): void {
    const { name, health, weapons } = SHIPS[scene.Ship.model[ship]];
    const hull = scene.Ship.health[ship] / health;
    const readings = [
      { name, share: hull, color: hull < 0.3 ? DANGER_COLOR : REPAIR_COLOR },
      ...[scene.Primary, scene.Secondary].map(({ fullAt }, slot) => {
        const weapon = WEAPONS[weapons[slot]];
        const share = roundsLeft(weapon, fullAt[ship], scene.tick) / weapon.rounds;
        return { name: weapon.name, share, color: WEAPON_COLORS[weapons[slot]] };
      }),
    ];
    readings.forEach(({ name, share, color }, index) => {
      gauges[index].label.set(own ? name : null, color);
      gauges[index].bar.set(own ? share : null, color);
    });
  }

  /** A spectator follows the pilot that they chose, or else the highest in the standings who has a ship. */
  function spectatedShip(scene: Scene<Arena>, ranked: Player[]): Entity | undefined {
    const ships = new Map([...scene.query(scene.Ship)].map((ship) => [scene.owner(ship), ship]));
    let pilot = followed && ranked.includes(followed) ? followed : ranked.find((player) => ships.has(player));
    const seats = scene.players();
    if (pilot && followStep) pilot = followed = seats.at((seats.indexOf(pilot) + followStep) % seats.length);
    followStep = 0;
    following.set(pilot ? `Following ${playerName(context, pilot)}  ›` : null, pilot && playerColor(pilot));
    return pilot && ships.get(pilot);
  }

  function follow(scene: Scene<Arena>, ranked: Player[], seconds: number): void {
    const target = context.player ? scene.player.eye[context.player] : spectatedShip(scene, ranked);
    if (!target) return;
    const share = 1 - Math.exp(-seconds * (context.player ? 14 : 4));
    stage.camera.x += (scene.Position.x[target] - stage.camera.x) * share;
    stage.camera.y += (scene.Position.y[target] - stage.camera.y) * share;
  }

  return {
    poll() {
      controls.poll();
      MODEL_KEYS.forEach((key, model) => controls.pressed(key) && choose(model));
      if (controls.pressed('nextModel')) choose((marked + 1) % SHIPS.length);
      // Only a newcomer browses with the flight controls: whoever was just shot down is still working them.
      const step = Number(controls.pressed('next')) - Number(controls.pressed('previous'));
      followStep ||= step;
      if (newcomer) {
        marked = (marked + step + SHIPS.length) % SHIPS.length;
        if (controls.pressed('primary')) choose(marked);
      }
      const { turn, accelerate, brake } = helm();
      thrusting = accelerate;
      const [primary, secondary] = [controls.held('primary'), controls.held('secondary')];
      context.setInput({ left: turn < 0, right: turn > 0, accelerate, brake, primary, secondary });
    },

    draw(scene, seconds) {
      const eye = scene.player.eye[context.player];
      const flying = Boolean(eye) && scene.has(eye, scene.Ship);
      if (flying && own && scene.Ship.health[eye] < own.health) stage.shake(5);
      if (eye) marked = scene.player.model[context.player];
      own = flying ? { heading: scene.Position.heading[eye], health: scene.Ship.health[eye] } : undefined;
      newcomer = !eye;
      // On a phone, the full cards need the whole screen.
      controls.touchShown = !newcomer;
      hud.stack('top-left').style.visibility = context.playing && newcomer ? 'hidden' : '';

      follow(scene, standings.set(scene.players(), scene.player.kills), seconds);
      drawSky(scene.match.radius);
      drawFleet(scene, seconds, thrusting);
      drawGauges(scene, eye);
      drawHangar(context.playing && !flying ? hangarHeading : null, marked, !newcomer && controls.device === 'touch');
      const { minutes, killLimit } = scene.options;
      clock.set(`${formatSeconds(minutes * 60 - scene.tick / TICK_RATE)}  ·  first to ${killLimit}`);
      if ((newsSeconds -= seconds) < 0) news.set(flying && scene.players().length < 2 ? ALONE : null);
      stage.render(seconds);
    },

    event(name, values) {
      if (name === 'sound') {
        const { x, y, source } = values;
        const { tones, bursts, shakePixels = 0 } = effectOf(values, playerColor(source));
        const nearness = 1 - Math.hypot(x - stage.camera.x, y - stage.camera.y) / EARSHOT;
        sound.play(tones, { volume: nearness, pan: (x - stage.camera.x) / EARSHOT });
        stage.shake(shakePixels * nearness);
        if (nearness > -0.3) for (const burst of bursts) particles.burst({ ...burst, x, y });
      } else if (name === 'entered') {
        if (values.player !== context.player) feed.add(`${playerName(context, values.player)} entered the arena`);
      } else if (!context.player) {
        const [by, victim] = [playerName(context, values.by), playerName(context, values.victim)];
        feed.add(values.by ? `${by} destroyed ${victim}` : `${victim} was destroyed`, playerColor(values.by));
      } else if (values.victim === context.player) {
        hangarHeading = `Destroyed${values.by ? ` by ${playerName(context, values.by)}` : ''}. Your next ship:`;
      } else if (values.by === context.player) {
        report(`You destroyed ${playerName(context, values.victim)}`, playerColor(values.victim));
        sound.play(KILL);
      }
    },

    destroy: () => stage.destroy(),
  };
};

export default view;
