import { stored } from './storage.js';

export const muted = stored('localStorage', 'roomkeep.muted', false);
export const toggleMute = (): void => void (muted.value = !muted.value);

let output: GainNode | undefined;

/** The node that every sound passes through. */
export function audioOutput(): AudioNode {
  return (output ??= openOutput());
}

function openOutput(): GainNode {
  const context = new AudioContext();
  const volume = new GainNode(context, { gain: muted.value ? 0 : 1 });
  volume.connect(context.destination);
  muted.watch((silent) => volume.gain.setTargetAtTime(silent ? 0 : 1, context.currentTime, 0.01));
  // Browsers keep a context suspended until the person does something, as after a reload.
  for (const gesture of ['keydown', 'pointerup']) addEventListener(gesture, () => void context.resume(), true);
  return volume;
}

const CHIMES_HZ = { arrive: [784, 1047], depart: [659, 523], chat: [1319], start: [523, 659, 784, 1047] };
const NOTE_GAP_SECONDS = 0.08;
const RING_SECONDS = 0.5;

/** The page's own notification sounds. */
export function chime(name: keyof typeof CHIMES_HZ): void {
  const output = audioOutput();
  const { context } = output;
  if (context.state !== 'running') return;
  CHIMES_HZ[name].forEach((frequency, index) => {
    const start = context.currentTime + index * NOTE_GAP_SECONDS;
    const note = new OscillatorNode(context, { frequency });
    const envelope = new GainNode(context);
    envelope.gain.setValueAtTime(0.08, start).exponentialRampToValueAtTime(0.0001, start + RING_SECONDS);
    note.connect(envelope).connect(output);
    note.start(start);
    note.stop(start + RING_SECONDS);
  });
}
