// The page that the kit's tests drive, through `window`.
import { Graphics, Sprite } from 'pixi.js';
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
layer.parent.addChildAt(
  new Sprite(stage.paint(64, 32, (pen) => ((pen.fillStyle = '#123'), pen.fillRect(-32, -16, 64, 32)))),
  0,
);
new Particles(stage).burst({ x: 5, y: 5, color: 0xffffff, size: 1, seconds: 60 });
stage.layer().addChild(new Graphics().circle(20, 8, 2).stroke({ color: 0xff0000, width: 0.1 }));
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
Object.assign(window, { stage, controls, layer, sprites, frame, hud: new Hud(stage) });
