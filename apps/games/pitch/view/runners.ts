// Draws the runners: their faces, their kicks and sprints, and the marks on one's own.
import { Container, Sprite } from 'pixi.js';
import type { Texture } from 'pixi.js';
import type { Scene, ViewContext } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { playerName, Sprites, teamColor } from 'roomkeep/view';
import type { Particles, Stage } from 'roomkeep/view';
import { attackSign, RUNNER_RADIUS } from '../field.js';
import type { Point } from '../field.js';
import { isLinedUp, kickDirection, REACH } from '../physics.js';
import { FULL_CHARGE, FULL_STAMINA, RECOVERY_TICKS, TICK_RATE } from '../schema.js';
import type { Pitch } from '../schema.js';
import { drawChevron, drawFace, drawGauge, drawPupils, drawRunner } from './art.js';

const CHARGED_COLOR = 0xffe45c;
const GAUGE_STEPS = 36;
const PUFFS_A_SECOND = 45;
const AIM_GUIDE_RANGE = REACH + 2.5;
const BLINK_EVERY_TICKS = 230;

type Drawn = Scene<Pitch>;

export class Runners {
  /** The team that is celebrating a goal. */
  cheering = 0;
  private readonly figures: Sprites<ReturnType<Runners['createFigure']>, Drawn>;
  /** A ring, filled to each of its steps. */
  private readonly gauges: Texture[];
  private readonly arrow: Sprite[];
  private readonly bodies: Texture[];
  /** A person's, then a bot's. */
  private readonly faces: { eyes: Texture; pupils: Texture }[];

  constructor(
    private readonly stage: Stage,
    private readonly context: ViewContext<Pitch>,
    layer: Container,
    private readonly shadow: Texture,
    private readonly particles: Particles,
  ) {
    const paint = (draw: (pen: CanvasRenderingContext2D) => void) => stage.paint(2.2, 2.2, draw, 2);
    const chevron = paint(drawChevron);
    this.bodies = [1, 2].map((team) => paint((pen) => drawRunner(pen, team)));
    this.faces = [false, true].map((isBot) => ({
      eyes: paint((pen) => drawFace(pen, isBot)),
      pupils: paint((pen) => drawPupils(pen, isBot)),
    }));
    this.arrow = [0, 1, 2].map(() => new Sprite(chevron));
    this.gauges = Array.from({ length: GAUGE_STEPS + 1 }, (_, step) =>
      stage.paint(2.8, 2.8, (pen) => drawGauge(pen, step / GAUGE_STEPS)),
    );
    layer.addChild(...this.arrow);
    this.figures = new Sprites(layer, (runner, scene) => this.createFigure(runner, scene));
  }

  draw(scene: Drawn, ball: Point, stick: Point, seconds: number): void {
    const { Body, Runner } = scene;
    const upright = this.stage.turned ? Math.PI / 2 : 0;
    for (const chevron of this.arrow) chevron.visible = false;

    this.figures.sync(scene, scene.query(Runner), (figure, runner) => {
      const player = scene.owner(runner);
      const team = scene.team(player);
      const at = { x: Body.x[runner], y: Body.y[runner] };
      const heading = Math.atan2(Body.vy[runner], Body.vx[runner]);
      const toBall = Math.atan2(ball.y - at.y, ball.x - at.x) - upright;
      const hop = team === this.cheering ? Math.abs(Math.sin(scene.tick / 5 + player)) : 0;
      const recoil = Math.max(0, -Runner.swing[runner] / RECOVERY_TICKS);
      const stretch = 1 + Math.hypot(Body.vx[runner], Body.vy[runner]) / 110;

      figure.position.copyFrom(at);
      figure.rotation = upright;
      // Stretched along its way, while the picture inside stays upright.
      figure.stretched.rotation = heading - upright;
      figure.stretched.scale.set(stretch, 1 / stretch);
      figure.stretched.y = -hop * 0.6;
      figure.body.rotation = upright - heading;
      figure.body.scale.set(1 + 0.22 * recoil * recoil + 0.1 * hop);

      const face = this.faces[Number(scene.isBot(player))];
      const openness = (scene.tick + player * 67) % BLINK_EVERY_TICKS < 7 ? 0.15 : 1;
      [figure.eyes, figure.pupils].forEach((part, isPupils) => {
        const reach = isPupils ? 0.33 : 0.2;
        part.texture = isPupils ? face.pupils : face.eyes;
        part.position.set(Math.cos(toBall) * reach, Math.sin(toBall) * reach - 0.12);
        part.scale.y = openness;
      });

      const isOwn = player === this.context.player;
      figure.tag.text = isOwn && this.context.playing ? 'You' : playerName(this.context, player);
      // In play, a visor is enough to mark a bot.
      figure.tag.alpha = isOwn || isLinedUp(scene) ? 1 : scene.isBot(player) ? 0 : 0.7;
      if (Runner.sprinting[runner] && Math.random() < seconds * PUFFS_A_SECOND) {
        this.particles.burst({
          ...at,
          color: teamColor(team),
          angle: heading + Math.PI,
          spread: 0.7,
          speed: 6,
          size: 1.7,
          seconds: 0.4,
        });
      }
      this.showGauge(figure.charge, Runner.charge[runner] / FULL_CHARGE);
      this.showGauge(figure.stamina, isOwn ? Math.max(1, Runner.stamina[runner]) / FULL_STAMINA : 0);
      if (isOwn) this.drawArrow(scene, at, ball, stick, attackSign(team));
    });
  }

  private showGauge(gauge: Sprite, share: number): void {
    gauge.visible = share > 0;
    gauge.texture = this.gauges[Math.ceil(share * GAUGE_STEPS)];
  }

  /** Before a kick-off it shows which way to attack, and near the ball, where a kick would send it. */
  private drawArrow(scene: Drawn, at: Point, ball: Point, stick: Point, attack: number): void {
    const distance = Math.hypot(ball.x - at.x, ball.y - at.y) || 1;
    const waiting = isLinedUp(scene);
    const from = waiting ? { x: attack * 8, y: 3.2 } : ball;
    const way = waiting
      ? { x: attack, y: 0 }
      : kickDirection({ x: (ball.x - at.x) / distance, y: (ball.y - at.y) / distance }, stick);
    const size = waiting ? 2 : 0.6;
    this.arrow.forEach((chevron, index) => {
      const along = waiting ? index * 1.8 : 1.2 + index * 0.7;
      const pulse = 0.6 + 0.3 * Math.sin((scene.tick / TICK_RATE) * 8 - index);
      chevron.visible = waiting || distance < AIM_GUIDE_RANGE;
      chevron.position.set(from.x + way.x * along, from.y + way.y * along);
      chevron.rotation = Math.atan2(way.y, way.x);
      chevron.scale.set(size);
      chevron.alpha = waiting ? pulse : Math.min(1, AIM_GUIDE_RANGE - distance) * (0.7 - index * 0.2);
    });
  }

  private createFigure(runner: Entity, scene: Drawn) {
    const [eyes, pupils] = [new Sprite({ anchor: 0.5 }), new Sprite({ anchor: 0.5 })];
    const skin = new Sprite(this.bodies[scene.team(scene.owner(runner)) - 1]);
    const body = new Container({ children: [skin, eyes, pupils] });
    const stretched = new Container({ children: [body] });
    const tag = this.stage.label('', Math.max(0.6, 12 / this.stage.scale));
    const shadow = new Sprite({ texture: this.shadow, x: 0.15, y: 0.28, scale: 1.2 });
    const stamina = new Sprite({ anchor: 0.5 });
    const charge = new Sprite({ anchor: 0.5, scale: 1.2, tint: CHARGED_COLOR });
    tag.y = -RUNNER_RADIUS - 1.1;
    const root = new Container<Container>({ children: [shadow, stamina, charge, stretched, tag] });
    return Object.assign(root, { stretched, body, eyes, pupils, stamina, charge, tag });
  }
}
