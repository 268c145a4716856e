// The words on the screen: gold, the clock, the ready check, advice and news.
import type { Entity, Player } from 'roomkeep/game';
import type { ViewContext } from 'roomkeep/client';
import { Feed, formatSeconds, playerColor, playerName } from 'roomkeep/view';
import type { Hud } from 'roomkeep/view';
import { isTroop, KEEP, KINDS, MAX_TROOPS, MINE, TICK_RATE } from '../kinds.js';
import { buildingsOf, clockOf, phaseOf, troopsOf } from '../realm.js';
import { BATTLE, COUNTDOWN, OVER, schema, SET_UP } from '../schema.js';
import type { Land, Siege } from '../schema.js';
import type { Commander } from './commander.js';

const NOTICE_SECONDS = 2.5;

export class StatusPanel {
  private readonly gold;
  private readonly clock;
  private readonly realms;
  private readonly feed;
  private readonly readyButton;
  private readonly advice;
  private isReady = false;
  private notice = { text: '', secondsLeft: 0 };
  private lastAnnounced = '';

  constructor(
    private readonly hud: Hud,
    private readonly context: ViewContext<Siege>,
  ) {
    this.gold = hud.text('top-left', 1.15);
    this.clock = hud.text('top-left');
    this.readyButton = hud.button('top-left', () => this.toggleReady());
    this.readyButton.element.onmousedown = (event) => event.preventDefault();
    this.realms = Array.from({ length: schema.players.max }, () => hud.text('top-left', 0.9));
    this.feed = new Feed(hud, 'top-left');
    this.advice = hud.text('bottom');
  }

  toggleReady(): void {
    this.context.command('ready', { ready: Number(!this.isReady) });
  }

  warn(text: string): void {
    this.notice = { text, secondsLeft: NOTICE_SECONDS };
  }

  fell(kind: number, player: Player): void {
    if (isTroop(kind)) return;
    const whose = player === this.context.player ? 'Your' : `${playerName(this.context, player)}’s`;
    const news = `${whose} ${KINDS[kind].name.toLowerCase()} has fallen`;
    if (kind === KEEP) this.hud.announce(news, playerColor(player));
    else this.feed.add(news, playerColor(player));
  }

  draw(land: Land, commander: Commander, touch: boolean, seconds: number): void {
    const { keep } = commander;
    const phase = phaseOf(land);
    const left = Math.ceil(land.Clock.ticksLeft[clockOf(land)] / TICK_RATE);
    const time = formatSeconds(left);
    this.isReady = land.Realm.ready[keep] === 1;
    this.gold.set(
      keep ? `${land.Realm.gold[keep]} gold\n${commander.army.length} of ${MAX_TROOPS} troops` : null,
      0xffd447,
    );
    const keeps = [...land.query(land.Realm)];
    const setUp = keeps.length > 1 ? `Battle in ${time}` : `No rival is left. The match ends in ${time}`;
    this.clock.set(phase === SET_UP ? setUp : phase === BATTLE ? `${time} left` : null);
    this.realms.forEach((row, index) => {
      const realm = keeps[index];
      row.set(realm ? this.describe(land, realm) : null, realm && playerColor(land.owner(realm)));
    });
    this.readyButton.set(keep && phase === SET_UP ? (this.isReady ? 'Not ready' : 'Ready') : null, 0x7be06a);

    this.notice.secondsLeft -= seconds;
    if (this.notice.secondsLeft > 0) this.advice.set(this.notice.text, 0xffb0a0);
    else this.advice.set(keep ? this.adviceFor(land, commander, touch) : null);

    const { winner } = land.match;
    if (phase === COUNTDOWN) this.announceOnce(String(left));
    else if (phase === BATTLE) this.announceOnce('To battle!');
    else if (phase === OVER) this.announceOnce(winner ? `${playerName(this.context, winner)} wins` : 'A draw');
  }

  private adviceFor(land: Land, { tool, selected }: Commander, touch: boolean): string | null {
    const click = touch ? 'Tap' : 'Click';
    if (tool === MINE) return `${click} a vein of gold`;
    if (typeof tool === 'number') return `${click} where to build. ${KINDS[tool].hint}`;
    if (tool) return `${click} where to ${tool}`;
    if (selected.length > 0) return `${selected.length} selected. ${touch ? 'Tap' : 'Right-click'} a place or an enemy`;
    if (!buildingsOf(land, this.context.player).some((building) => land.Body.kind[building] === MINE)) {
      return 'Build mines on the gold beside your keep';
    }
    return touch ? 'Tap troops to select them, or hold and drag' : 'Drag to select troops';
  }

  private describe(land: Land, keep: Entity): string {
    const player = land.owner(keep);
    const name = playerName(this.context, player);
    if (phaseOf(land) === SET_UP) return `${land.Realm.ready[keep] ? '✓' : '…'} ${name}`;
    return `■ ${name} · army ${troopsOf(land, player).length} · score ${land.player.score[player]}`;
  }

  private announceOnce(text: string): void {
    if (text !== this.lastAnnounced) this.hud.announce((this.lastAnnounced = text));
  }
}
