import type { VNode } from 'preact';

const SIDE = 7;

/** A small mirrored figure that stands for a game, the same for the same id. */
export function Emblem({ id }: { id: string }): VNode {
  let noise = 0x9e3779b9;
  const stir = (value: number) => (noise = Math.imul(noise ^ (noise >>> 15) ^ value, 0x2c1b3c6d) >>> 0);
  for (const letter of id) stir(letter.codePointAt(0)!);

  let cells = '';
  for (let y = 0; y < SIDE; y++) {
    for (let x = 0; x <= SIDE >> 1; x++) {
      const isEye = x === 2 && y === 2;
      const isFace = x >= 1 && y >= 1 && y <= 3;
      if (isEye || !(isFace || stir(x) >>> 31)) continue;
      cells += `M${x} ${y}h1v1h-1zM${SIDE - 1 - x} ${y}h1v1h-1z`;
    }
  }
  return (
    <svg class="emblem" viewBox={`0 0 ${SIDE} ${SIDE}`} aria-hidden="true">
      <path d={cells} />
    </svg>
  );
}
