// Lets a gamepad work the page: the pad moves the focus, A presses, and the rest stand in for keys.
const POLL_MS = 30;
const STICK_THRESHOLD = 0.6;
const FOCUSABLE = 'a[href], button:enabled, input:enabled, select:enabled, summary';

const held = (pad: Gamepad, button: number) => pad.buttons[button]?.pressed;
const CONTROLS = {
  previous: (pad: Gamepad) => held(pad, 12) || held(pad, 14) || Math.min(...pad.axes.slice(0, 2)) < -STICK_THRESHOLD,
  next: (pad: Gamepad) => held(pad, 13) || held(pad, 15) || Math.max(...pad.axes.slice(0, 2)) > STICK_THRESHOLD,
  accept: (pad: Gamepad) => held(pad, 0),
  back: (pad: Gamepad) => held(pad, 1),
  select: (pad: Gamepad) => held(pad, 8),
  start: (pad: Gamepad) => held(pad, 9),
};
type Control = keyof typeof CONTROLS;

function moveFocus(step: number, within: ParentNode): void {
  const stops = [...within.querySelectorAll<HTMLElement>(FOCUSABLE)].filter((stop) => stop.offsetParent);
  const from = stops.indexOf(document.activeElement as HTMLElement);
  stops.at((from + step) % stops.length)?.focus({ focusVisible: true });
}

function act(control: Control, pressed: boolean): void {
  const sendKey = (key: string) =>
    document.body.dispatchEvent(new KeyboardEvent(pressed ? 'keydown' : 'keyup', { key, code: key, bubbles: true }));
  const dialog = document.querySelector<HTMLDialogElement>('dialog[open]');
  if (control === 'select') sendKey('Tab');
  if (!pressed) return;
  if (dialog && (control === 'back' || control === 'start')) return dialog.close();
  if (control === 'start') sendKey('Escape');
  if (!dialog && document.querySelector('[data-in-play]')) return;
  if (control === 'accept') (document.activeElement as HTMLElement | null)?.click();
  if (control === 'next' || control === 'previous') moveFocus(control === 'next' ? 1 : -1, dialog ?? document);
}

export function steerByGamepad(): void {
  const down = new Set<Control>();
  function poll() {
    const pads = navigator.getGamepads().filter((pad) => pad !== null);
    for (const control of Object.keys(CONTROLS) as Control[]) {
      const pressed = pads.some(CONTROLS[control]);
      if (pressed === down.has(control)) continue;
      down[pressed ? 'add' : 'delete'](control);
      act(control, pressed);
    }
  }
  // Where a browser keeps gamepads from plain HTTP, this event never comes.
  addEventListener('gamepadconnected', () => setInterval(poll, POLL_MS), { once: true });
}
