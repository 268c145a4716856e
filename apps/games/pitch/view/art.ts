// Every picture in the game, in the pitch's units. Pale parts are tinted when they are drawn.
import { cssColor, teamColor } from 'roomkeep/view';
import { BALL_RADIUS, CORNER_RADIUS, GOAL_DEPTH, GOAL_HALF_WIDTH, HALF_LENGTH, HALF_WIDTH } from '../field.js';
import { clamp, RUNNER_RADIUS } from '../field.js';

type Pen = CanvasRenderingContext2D;

export const NIGHT = 0x070d18;
export const INK = '#101622';
export const STANDS = { width: 68, height: 44 };
/** Each team, and the sign of x at the end that it defends. */
const ENDS = [
  [1, -1],
  [2, 1],
];

export function disc(pen: Pen, x: number, y: number, radius: number, fill: string | CanvasGradient): void {
  pen.fillStyle = fill;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function fade(gradient: CanvasGradient, ...colors: string[]): CanvasGradient {
  colors.forEach((color, index) => gradient.addColorStop(index / (colors.length - 1), color));
  return gradient;
}

/** The edge of the pitch, or a line that far outside it. */
function outline(outside = 0): Path2D {
  const path = new Path2D();
  const [halfLength, halfWidth] = [HALF_LENGTH + outside, HALF_WIDTH + outside];
  path.roundRect(-halfLength, -halfWidth, 2 * halfLength, 2 * halfWidth, CORNER_RADIUS + outside);
  return path;
}

function stroke(pen: Pen, path: Path2D, width: number, style: string | CanvasGradient): void {
  pen.lineWidth = width;
  pen.strokeStyle = style;
  pen.stroke(path);
}

function drawTurf(pen: Pen): void {
  const fillAll = (style: string | CanvasGradient) => {
    pen.fillStyle = style;
    pen.fillRect(-HALF_LENGTH, -HALF_WIDTH, 2 * HALF_LENGTH, 2 * HALF_WIDTH);
  };
  pen.save();
  pen.clip(outline());
  fillAll('#1d7a4c');
  pen.fillStyle = '#ffffff0d';
  for (let x = -HALF_LENGTH; x < HALF_LENGTH; x += 5) pen.fillRect(x, -HALF_WIDTH, 2.5, 2 * HALF_WIDTH);
  for (let blade = 0; blade < 5000; blade++) {
    pen.fillStyle = blade % 2 ? '#ffffff0c' : '#00200014';
    pen.fillRect((Math.random() * 2 - 1) * HALF_LENGTH, (Math.random() * 2 - 1) * HALF_WIDTH, 0.05, 0.22);
  }
  fillAll(fade(pen.createRadialGradient(0, 0, 2, 0, 0, 25), '#d8ffb024', '#00000000', '#02101c99'));

  const lines = new Path2D(`M0 ${-HALF_WIDTH}V${HALF_WIDTH}M4 0`);
  lines.arc(0, 0, 4, 0, 2 * Math.PI);
  for (const [team, end] of ENDS) {
    const area = new Path2D();
    area.roundRect(end * HALF_LENGTH - 6, -7, 12, 14, 3);
    pen.fillStyle = fade(
      pen.createLinearGradient(end * HALF_LENGTH, 0, end * 13, 0),
      cssColor(teamColor(team), 0.5),
      cssColor(teamColor(team), 0.06),
    );
    pen.fill(area);
    lines.addPath(area);
  }
  stroke(pen, lines, 0.13, '#ffffff99');
  disc(pen, 0, 0, 0.25, '#ffffff99');
  stroke(pen, outline(), 0.9, '#00000026');
  pen.restore();
}

function drawGoal(pen: Pen, team: number): void {
  const [front, back, side] = [HALF_LENGTH, HALF_LENGTH + GOAL_DEPTH, GOAL_HALF_WIDTH];
  const color = cssColor(teamColor(team));
  pen.fillStyle = '#0e2a26';
  pen.fillRect(front - 0.02, -side, GOAL_DEPTH, 2 * side);
  pen.fillStyle = cssColor(teamColor(team), 0.28);
  pen.fillRect(front - 0.02, -side, GOAL_DEPTH, 2 * side);
  const net = new Path2D();
  for (let x = front; x < back; x += GOAL_DEPTH / 5) net.rect(x, -side, 0, 2 * side);
  for (let y = -side; y < side; y += 0.5) net.rect(front, y, GOAL_DEPTH, 0);
  stroke(pen, net, 0.035, '#ffffff66');
  stroke(pen, new Path2D(`M${front} ${-side}V${side}`), 0.13, '#fff');
  pen.shadowColor = color;
  pen.shadowBlur = 18;
  stroke(pen, new Path2D(`M${front + 0.2} ${-side - 0.15}H${back + 0.15}V${side + 0.15}H${front + 0.2}`), 0.3, color);
  for (const sign of [-1, 1]) disc(pen, front + 0.22, sign * (side + 0.22), 0.34, '#fff');
}

export function drawPitch(pen: Pen): void {
  pen.lineJoin = 'round';
  stroke(pen, outline(0.45), 1, '#141f33');
  drawTurf(pen);
  const colors = [cssColor(teamColor(1)), '#f2f6ff', cssColor(teamColor(2))];
  const light = fade(pen.createLinearGradient(-12, 0, 12, 0), ...colors);
  for (const [width, alpha] of [
    [0.9, 0.1],
    [0.5, 0.2],
    [0.2, 1],
  ]) {
    pen.globalAlpha = alpha;
    stroke(pen, outline(0.1), width, light);
  }
  for (const [team, end] of ENDS) {
    pen.save();
    pen.scale(end, 1);
    drawGoal(pen, team);
    pen.restore();
  }
}

/** One team's supporters, in the half of the stands at -x. They are centred on that half. */
export function drawCrowd(pen: Pen, team: number): void {
  const shirts = [cssColor(teamColor(team)), cssColor(teamColor(team)), '#e9eefc', '#46557a'];
  const pick = (colors: string[]) => colors[Math.floor(Math.random() * colors.length)];
  const [straightX, straightY] = [HALF_LENGTH - CORNER_RADIUS, HALF_WIDTH - CORNER_RADIUS];
  pen.translate(STANDS.width / 4, 0);
  for (let row = 0; row < 12; row++) {
    const radius = CORNER_RADIUS + 1.6 + row * 0.95;
    const seats: number[][] = [];
    for (let x = 0.5; x < straightX; x += 0.85) seats.push([x, straightY + radius]);
    for (let turn = 0; turn < Math.PI / 2; turn += 0.85 / radius) {
      seats.push([straightX + Math.sin(turn) * radius, straightY + Math.cos(turn) * radius]);
    }
    for (let y = 0.45; y < straightY - 0.4; y += 0.85) seats.push([straightX + radius, y]);
    for (const [x, y] of seats.flatMap(([x, y]) => [
      [-x, y],
      [-x, -y],
    ])) {
      const isInGoal = -x < HALF_LENGTH + GOAL_DEPTH + 0.9 && Math.abs(y) < GOAL_HALF_WIDTH + 0.9;
      if (isInGoal || Math.random() < 0.12) continue;
      pen.globalAlpha = 0.5 * (1 - row / 12) * clamp((STANDS.height / 2 - Math.abs(y)) / 3, 0, 1);
      disc(pen, x, y, 0.36, pick(shirts));
      disc(pen, x, y - 0.06, 0.18, pick(['#f0c9a0', '#b57b52', '#6b4630', '#2a2026']));
    }
  }
}

export function drawRunner(pen: Pen, team: number): void {
  disc(pen, 0, 0, RUNNER_RADIUS + 0.04, INK);
  disc(pen, 0, 0, RUNNER_RADIUS - 0.04, cssColor(teamColor(team)));
  // The teams differ in pattern too, for those who cannot tell the colours apart.
  pen.clip();
  const pattern = team === 1 ? 'M-1 .62L-.6 .36-.3 .66 0 .36.3 .66.6 .36 1 .62' : 'M-1 .4Q0 .9 1 .4';
  stroke(pen, new Path2D(pattern), 0.17, team === 1 ? '#ffe9a8' : '#0d3f86');
  const light = pen.createRadialGradient(-0.3, -0.45, 0, -0.15, -0.2, 1.25);
  disc(pen, 0, 0, RUNNER_RADIUS, fade(light, '#ffffff80', '#ffffff00', '#00001866'));
}

/** A person has eyes, and a bot a visor. The pupils are drawn apart, since they follow the ball. */
export function drawFace(pen: Pen, isBot: boolean): void {
  if (isBot) stroke(Object.assign(pen, { lineCap: 'round' }), new Path2D('M-.36 0H.36'), 0.56, INK);
  else
    for (const [radius, color] of [[0.34, INK] as const, [0.29, '#fff'] as const]) {
      for (const x of [-0.29, 0.29]) disc(pen, x, 0, radius, color);
    }
}

export function drawPupils(pen: Pen, isBot: boolean): void {
  for (const x of [-0.29, 0.29]) disc(pen, x, 0, isBot ? 0.11 : 0.14, isBot ? '#8dffd8' : INK);
}

/** A ring round a runner, which fills from the bottom. */
export function drawGauge(pen: Pen, share: number): void {
  for (const [filled, color] of [[1, '#ffffff38'] as const, [share, '#fff'] as const]) {
    const arc = new Path2D();
    arc.arc(0, 0, RUNNER_RADIUS + 0.24, Math.PI * (0.5 - filled), Math.PI * (0.5 + filled));
    stroke(pen, arc, 0.15, color);
  }
}

export function drawShadow(pen: Pen): void {
  disc(pen, 0, 0, 1, fade(pen.createRadialGradient(0, 0, 0.6, 0, 0, 1), '#00100866', '#00100800'));
}

/** Light and shade, to lie over the ball's patches. */
export function drawBallShading(pen: Pen): void {
  const light = pen.createRadialGradient(-0.2, -0.25, 0, -0.1, -0.1, 0.8);
  disc(pen, 0, 0, BALL_RADIUS, fade(light, '#ffffff55', '#ffffff00', '#10203c77'));
  stroke(pen, new Path2D(`M${BALL_RADIUS} 0A${BALL_RADIUS} ${BALL_RADIUS} 0 1 1 ${BALL_RADIUS} -.001`), 0.07, INK);
}

/** A chevron that points to +x. */
export function drawChevron(pen: Pen): void {
  pen.lineCap = pen.lineJoin = 'round';
  stroke(pen, new Path2D('M-.25-.5 .25 0-.25 .5'), 0.24, '#fff');
}
