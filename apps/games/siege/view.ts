import type { GameView } from 'roomkeep/client';
import { Controls, createStage, Hud, MOVE_STICK } from 'roomkeep/view';
import { CENTRE, clamp, distance, homeOf, MAP_SIZE, onMap, toward } from './map.js';
import type { Point } from './map.js';
import type { Siege } from './schema.js';
import { Commander } from './view/commander.js';
import { Effects, SOUNDS } from './view/effects.js';
import { Battlefield, FigureTextures } from './view/field.js';
import { Gestures } from './view/gestures.js';
import { StatusPanel } from './view/status.js';
import { Markers } from './view/markers.js';
import { Minimap } from './view/minimap.js';
import { addTerrain } from './view/terrain.js';
import { ACTIONS, Toolbar } from './view/toolbar.js';

/** CSS pixels a pace. */
const SCALE = { least: 0.16, leastAtFirst: 0.38, most: 1.6 };
const SCROLL_PIXELS_A_SECOND = 1000;
/** The camera may look this far past the land, so that its edge can be brought out from under the buttons. */
const OVERSCROLL_PIXELS = 130;
const ALARM_SECONDS = 8;

const view: GameView<Siege> = async (context) => {
  const stage = await createStage(context, { width: 1500, height: 1150, fit: 'expand', background: 0x16241a });
  const { camera } = stage;
  const textures = new FigureTextures(stage);
  addTerrain(stage);
  const ground = stage.layer();
  const field = new Battlefield(stage, textures, context);
  const effects = new Effects(stage, ground, textures, context.audio);
  const markers = new Markers(stage, textures, context.player);
  const hud = new Hud(stage);
  /** It needs a scene, so it comes with the first frame. */
  let commander: Commander | undefined;
  let alarm: (Point & { secondsLeft: number }) | undefined;

  const minimap = new Minimap(stage, hud.stack('top-left'), (at, shift) => afterKeys()?.order(onMap(at), shift));
  const status = new StatusPanel(hud, context);
  const toolbar = new Toolbar(hud.stack('bottom'), context.player, (action) => commander && action.run(commander));
  const controls = new Controls(stage, {
    // Without a side: a finger drags the land instead.
    sticks: { scroll: { ...MOVE_STICK, side: undefined } },
    buttons: Object.fromEntries(ACTIONS.map(({ name, key }) => [name, { keys: [key] }])),
  });

  controls.onEscape(() => afterKeys()?.cancelTool() ?? false);

  function poll(): void {
    controls.poll();
    for (const action of ACTIONS) if (commander && controls.pressed(action.name)) action.run(commander);
  }

  /** A key that was pressed since the last frame came before this click, and must act before it. */
  function afterKeys(): Commander | undefined {
    poll();
    return commander;
  }

  const onLand = ({ x, y }: Point) => onMap(stage.toWorld(x, y));
  const setScale = (scale: number) => (camera.zoom *= clamp(scale, SCALE.least, SCALE.most) / stage.scale);
  const pan = (dx: number, dy: number) => {
    const within = (centre: number, pixels: number) => {
      const margin = Math.min(CENTRE, (pixels / 2 - OVERSCROLL_PIXELS) / stage.scale);
      return clamp(centre, margin, MAP_SIZE - margin);
    };
    camera.x = within(camera.x - dx / stage.scale, stage.screen.width);
    camera.y = within(camera.y - dy / stage.scale, stage.screen.height);
  };
  const gestures = new Gestures(stage, {
    point: (at, how) => afterKeys()?.point(onLand(at), how),
    enclose: (from, to, shift) => commander?.enclose(onLand(from), onLand(to), shift),
    rightClick(at, shift) {
      const own = afterKeys();
      if (!own?.cancelTool()) own?.order(onLand(at), shift);
    },
    pan,
    zoom(factor, at) {
      const before = stage.toWorld(at.x, at.y);
      setScale(stage.scale * factor);
      const after = stage.toWorld(at.x, at.y);
      camera.x += before.x - after.x;
      camera.y += before.y - after.y;
    },
  });

  const middle = { x: CENTRE, y: CENTRE };
  Object.assign(camera, context.player ? toward(homeOf(context.player), middle, 100) : middle);
  setScale(context.player ? Math.max(stage.scale, SCALE.leastAtFirst) : SCALE.least);

  return {
    poll,

    draw(scene, seconds) {
      const own = (commander ??= new Commander(context, scene, effects, (refusal) => status.warn(refusal)));
      const scroll = controls.stick('scroll');
      pan(-scroll.x * SCROLL_PIXELS_A_SECOND * seconds, -scroll.y * SCROLL_PIXELS_A_SECOND * seconds);
      if (alarm && (alarm.secondsLeft -= seconds) < 0) alarm = undefined;

      field.draw(scene, (troop) => own.isSelected(troop), seconds);
      markers.draw(scene, own, gestures);
      minimap.draw(scene, alarm, seconds);
      status.draw(scene, own, controls.device === 'touch', seconds);
      toolbar.draw(scene, own, stage.screen.width);
      stage.render(seconds);
    },

    event(...event) {
      effects.show(...event);
      const [name, values] = event;
      if (name === 'fell') status.fell(values.kind, values.player);
      if (name !== 'struck') return;
      field.lunge(values.attacker);
      const outOfSight = distance(values, camera) * stage.scale > Math.max(stage.screen.width, stage.screen.height) / 2;
      if (alarm || values.victim !== context.player || !outOfSight) return;
      alarm = { x: values.toX, y: values.toY, secondsLeft: ALARM_SECONDS };
      status.warn('You are under attack');
      effects.play(SOUNDS.alarm);
    },

    destroy: () => stage.destroy(),
  };
};
export default view;
