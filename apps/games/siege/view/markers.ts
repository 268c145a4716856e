// What only the commander sees: the selection box, the rally flag, the edge of home and a building about to be placed.
import { Graphics, Sprite } from 'pixi.js';
import type { Player } from 'roomkeep/game';
import { cssColor, playerColor } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { homeOf } from '../map.js';
import { buildingRefusal, HOME_RADIUS, phaseOf } from '../realm.js';
import { BATTLE } from '../schema.js';
import type { Land } from '../schema.js';
import type { Commander } from './commander.js';
import type { FigureTextures } from './field.js';
import type { Gestures } from './gestures.js';
import { line, shadow, shape } from './pen.js';

export class Markers {
  private readonly box = new Graphics();
  private readonly home = new Graphics();
  private readonly ghost = new Sprite({ alpha: 0.7, anchor: 0.5 });
  private readonly flag: Sprite;

  constructor(
    private readonly stage: Stage,
    private readonly textures: FigureTextures,
    private readonly player: Player,
  ) {
    const color = playerColor(player);
    this.flag = new Sprite(
      stage.paint(80, 160, (pen) => {
        shadow(pen, 0, 12);
        line(pen, '#f4efe0', 4, [0, 0, 0, -74]);
        shape(pen, cssColor(color), [2, -74, 38, -74, 28, -62, 38, -50, 2, -50]);
      }),
    );
    stage.layer().addChild(this.home, this.flag, this.ghost);
    stage.overlay.addChild(this.box);
    const { x, y } = homeOf(player || 1);
    this.home.circle(x, y, HOME_RADIUS).stroke({ color, width: 6, alpha: 0.5 });
  }

  draw(land: Land, commander: Commander, gestures: Gestures): void {
    const { keep, tool } = commander;
    const placing = keep && typeof tool === 'number';
    this.home.visible = Boolean(placing || (keep && phaseOf(land) < BATTLE));
    this.flag.visible = Boolean(keep);
    this.flag.position.set(land.Realm.rallyX[keep], land.Realm.rallyY[keep]);

    const { hover, box } = gestures;
    this.ghost.visible = Boolean(placing && hover);
    if (placing && hover) {
      const site = commander.siteFor(tool, this.stage.toWorld(hover.x, hover.y));
      this.ghost.texture = this.textures.texture(tool, this.player);
      this.ghost.position = site;
      this.ghost.tint = buildingRefusal(land, keep, tool, site) ? 0xff4030 : 0xffffff;
    }

    this.box.visible = box !== undefined;
    if (!box) return;
    const { from, to } = box;
    this.box
      .clear()
      .rect(Math.min(from.x, to.x), Math.min(from.y, to.y), Math.abs(to.x - from.x), Math.abs(to.y - from.y))
      .fill({ color: 0xffffff, alpha: 0.12 })
      .stroke({ color: 0xffffff, width: 1.5 });
  }
}
