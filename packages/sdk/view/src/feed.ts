import type { Hud, HudItem, Spot } from './hud.js';

const LINE_SECONDS = 6;

/** A kill feed, or the like: the latest few lines, each shown for some seconds. */
export class Feed {
  private readonly rows: HudItem<string>[];
  private lines: { text: string; color: number; secondsLeft: number }[] = [];

  constructor(hud: Hud, spot: Spot, rows = 3) {
    this.rows = Array.from({ length: rows }, () => hud.text(spot, 0.75));
    hud.stage.animate((seconds) => this.draw(seconds));
  }

  add(text: string, color = 0xaab6d8): void {
    this.lines = [...this.lines, { text, color, secondsLeft: LINE_SECONDS }].slice(-this.rows.length);
  }

  private draw(seconds: number): void {
    this.lines = this.lines.filter((line) => (line.secondsLeft -= seconds) > 0);
    this.rows.forEach((row, index) => row.set(this.lines[index]?.text ?? null, this.lines[index]?.color));
  }
}
