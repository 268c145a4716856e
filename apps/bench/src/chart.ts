import { median, show, valuesOf } from './report.js';
import type { Results } from './report.js';

const PANELS = [
  { title: 'Bytes a client-tick, 200 rocks', prefix: 'bytes, 200 ', figure: 'tickBytes' },
  { title: 'CPU, µs a room-tick: 40 rooms, 4 players, 200 rocks', prefix: '40 rooms: ', figure: 'tickMicroseconds' },
  { title: 'CPU, µs a room-tick: 64 players, 1,000 rocks', prefix: '64 players: ', figure: 'tickMicroseconds' },
  { title: 'Memory, MB: 40 rooms', prefix: '40 rooms: ', figure: 'memoryMb' },
];
const [WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW] = [720, 230, 420, 22];

/** An SVG of the medians, with a line for each spread. */
export function chart(results: Results): string {
  const shapes: string[] = [];
  let y = 0;
  for (const { title, prefix, figure } of PANELS) {
    const bars = [...results]
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, runs]) => ({ name: name.slice(prefix.length), values: valuesOf(runs, figure) }))
      .filter(({ values }) => values.length > 0);
    if (bars.length === 0) continue;
    const xOf = (value: number): number =>
      Math.round(LABEL_WIDTH + (BAR_WIDTH * value) / Math.max(...bars.flatMap(({ values }) => values)));
    shapes.push(`<text x="16" y="${(y += 1.5 * ROW)}" font-weight="bold">${title}</text>`);
    for (const { name, values } of bars) {
      const theirs = name.includes('Colyseus');
      const [least, middle, most] = [Math.min(...values), median(values), Math.max(...values)];
      y += ROW;
      shapes.push(
        `<text x="${LABEL_WIDTH - 8}" y="${y}" text-anchor="end">${theirs ? name : name.replace(/UDP|WS/, 'Roomkeep, $&')}</text>`,
        `<rect x="${LABEL_WIDTH}" y="${y - 13}" width="${xOf(middle) - LABEL_WIDTH}" height="16" fill="${theirs ? '#a9b0ba' : '#e8702a'}"/>`,
        `<path d="M${xOf(least)} ${y - 5}H${xOf(most)}" stroke="#222"/>`,
        `<text x="${xOf(most) + 6}" y="${y}">${show(middle)}</text>`,
      );
    }
  }
  const open = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + ROW}" font-family="sans-serif" font-size="13" fill="#222">`;
  return [open, '<rect width="100%" height="100%" fill="#fff"/>', ...shapes, '</svg>\n'].join('\n');
}
