/** A drag of this many pixels is full speed, and a shorter touch is a tap. */
const FULL_DRAG = 60;
const TAP = 8;

/** Returns a function that gives the input for this frame. */
export function readControls(surface: HTMLElement): () => { x: number; z: number; jump: boolean } {
  const held = new Set<string>();
  let drag: { from: PointerEvent; x: number; z: number } | undefined;
  // Kept until it is read, since a key can go down and up between two frames.
  let jump = false;

  addEventListener('keydown', ({ code, repeat, target }) => {
    if (target instanceof HTMLInputElement && !target.readOnly) return;
    held.add(code);
    jump ||= code === 'Space' && !repeat;
  });
  addEventListener('keyup', ({ code }) => held.delete(code));
  addEventListener('blur', () => held.clear());
  surface.addEventListener('pointerdown', (from) => {
    surface.setPointerCapture(from.pointerId);
    drag = { from, x: 0, z: 0 };
  });
  surface.addEventListener('pointermove', ({ clientX, clientY }) => {
    if (drag) [drag.x, drag.z] = [clientX - drag.from.clientX, clientY - drag.from.clientY];
  });
  surface.addEventListener('lostpointercapture', () => {
    jump ||= drag !== undefined && Math.hypot(drag.x, drag.z) < TAP;
    drag = undefined;
  });

  const isHeld = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
  const clamp = (value: number) => Math.max(-1, Math.min(1, value));
  return () => {
    const x = clamp(isHeld('KeyD', 'ArrowRight') - isHeld('KeyA', 'ArrowLeft') + (drag?.x ?? 0) / FULL_DRAG);
    const z = clamp(isHeld('KeyS', 'ArrowDown') - isHeld('KeyW', 'ArrowUp') + (drag?.z ?? 0) / FULL_DRAG);
    const input = { x, z, jump };
    jump = false;
    return input;
  };
}
