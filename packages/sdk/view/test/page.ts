// The page that the kit's tests drive, through `window`.
import { Sprite } from 'pixi.js';
import { Controls, createStage, Hud, MOVE_STICK, Particles, Sprites } from '../src/index.js';

document.body.innerHTML = '<div></div><input aria-label="Chat">';
const container = document.querySelector('div');
container.style.cssText = 'position:fixed;inset:40px 0 0';
const stage = await createStage({ container, playing: true }, { width: 32, height: 16, turn: true });
const controls = new Controls(stage, {
  sticks: { move: MOVE_STICK },
  buttons: { fire: { keys: ['Space'], pad: [0], mouse: 0, touch: 'Fire' }, other: { mouse: 2 } },
});
const layer = stage.layer();
const sprites = new Sprites(layer, () => new Sprite());
new Particles(stage).burst({ x: 5, y: 5, color: 0xffffff, size: 1 });
stage.world.addChild(stage.label('Ada', 1));

function frame() {
  controls.poll();
  stage.render(1 / 60);
  const { x, y } = controls.stick('move');
  const aim = stage.toWorld(controls.pointer.x, controls.pointer.y);
  return {
    x: x + 0,
    y: y + 0,
    held: controls.held('fire'),
    pressed: controls.pressed('fire'),
    other: controls.held('other'),
    aim,
  };
}
Object.assign(window, { stage, layer, sprites, frame, hud: new Hud(stage) });
