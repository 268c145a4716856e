// A few outlined shapes, from which all of the art is made.
export type Pen = CanvasRenderingContext2D;

const INK = '#1b1a17';
const TURN = 2 * Math.PI;

function finish(pen: Pen, fill: string, outline: number): void {
  pen.fillStyle = fill;
  pen.fill();
  if (!outline) return;
  pen.strokeStyle = INK;
  pen.lineWidth = outline;
  pen.lineJoin = 'round';
  pen.stroke();
}

export function oval(pen: Pen, fill: string, x: number, y: number, rx: number, ry = rx, outline = 2): void {
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, 0, 0, TURN);
  finish(pen, fill, outline);
}

export function box(pen: Pen, fill: string, x: number, y: number, width: number, height: number, outline = 2): void {
  pen.beginPath();
  pen.roundRect(x, y, width, height, 2);
  finish(pen, fill, outline);
}

function trace(pen: Pen, points: readonly number[]): void {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
}

/** `points` are x, y, x, y and so on. */
export function shape(pen: Pen, fill: string, points: readonly number[], outline = 2): void {
  trace(pen, points);
  pen.closePath();
  finish(pen, fill, outline);
}

export function line(pen: Pen, color: string, width: number, points: readonly number[]): void {
  trace(pen, points);
  pen.strokeStyle = color;
  pen.lineWidth = width;
  pen.lineCap = 'round';
  pen.stroke();
}

export const shadow = (pen: Pen, y: number, rx: number, ry = rx * 0.45): void => oval(pen, '#0004', 0, y, rx, ry, 0);
