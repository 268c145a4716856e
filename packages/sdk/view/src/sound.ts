import { MAX_VOICES, MIN_REPEAT_SECONDS } from './limits.js';

/** One note or rush of noise, which rises and dies away. A sound is a list of them. */
export interface Tone {
  wave: 'sine' | 'triangle' | 'square' | 'sawtooth' | 'noise';
  /** The pitch; for noise, the highest frequency in it. It slides to `toHz`. */
  hz: number;
  toHz?: number;
  seconds: number;
  /** From 0 to 1. Default 0.2. */
  volume?: number;
  delaySeconds?: number;
  /** How much of `seconds` it takes to reach its volume. Default: none to speak of. */
  attackSeconds?: number;
}

export interface PlayOptions {
  /** These two multiply those of the tones. */
  volume?: number;
  pitch?: number;
  /** From -1, left, to 1, right. */
  pan?: number;
}

/** The same tone at each pitch in turn. */
export const melody = (tone: Omit<Tone, 'hz'>, gapSeconds: number, ...pitchesHz: number[]): Tone[] =>
  pitchesHz.map((hz, note) => ({ ...tone, hz, delaySeconds: note * gapSeconds }));

const ATTACK_SECONDS = 0.004;
const SILENT = 0.001;

/** Plays sounds made of tones. Pass it the view's `context.audio`. */
export class Sound {
  private readonly audio: BaseAudioContext;
  private readonly noise: AudioBuffer;
  private readonly lastPlayed = new WeakMap<readonly Tone[], number>();
  private voices = 0;

  constructor(private readonly output: AudioNode) {
    this.audio = output.context;
    const { sampleRate } = this.audio;
    this.noise = this.audio.createBuffer(1, sampleRate, sampleRate);
    this.noise.copyToChannel(
      Float32Array.from({ length: sampleRate }, () => Math.random() * 2 - 1),
      0,
    );
  }

  play(sound: readonly Tone[], { volume = 1, pitch = 1, pan = 0 }: PlayOptions = {}): void {
    // A browser holds audio back until the first key or touch, and would then play all of it at once.
    if (this.audio.state !== 'running' || volume <= 0) return;
    const now = this.audio.currentTime;
    if (now - (this.lastPlayed.get(sound) ?? -Infinity) < MIN_REPEAT_SECONDS) return;
    this.lastPlayed.set(sound, now);

    for (const tone of sound) {
      if (this.voices >= MAX_VOICES) return;
      const start = now + (tone.delaySeconds ?? 0);
      const end = start + tone.seconds;
      const { source, last, frequency } = this.voice(tone.wave);
      frequency.setValueAtTime(tone.hz * pitch, start);
      frequency.exponentialRampToValueAtTime(Math.max(1, (tone.toHz ?? tone.hz) * pitch), end);
      const envelope = new GainNode(this.audio, { gain: 0 });
      envelope.gain.setValueAtTime(0, start);
      envelope.gain.linearRampToValueAtTime(
        (tone.volume ?? 0.2) * volume,
        start + (tone.attackSeconds ?? ATTACK_SECONDS),
      );
      envelope.gain.exponentialRampToValueAtTime(SILENT, end);
      const panner = new StereoPannerNode(this.audio, { pan: Math.max(-1, Math.min(1, pan)) });
      last.connect(envelope).connect(panner).connect(this.output);

      this.voices++;
      source.onended = () => {
        this.voices--;
        panner.disconnect();
      };
      source.start(start);
      source.stop(end);
    }
  }

  private voice(wave: Tone['wave']): { source: AudioScheduledSourceNode; last: AudioNode; frequency: AudioParam } {
    if (wave !== 'noise') {
      const source = new OscillatorNode(this.audio, { type: wave });
      return { source, last: source, frequency: source.frequency };
    }
    const source = new AudioBufferSourceNode(this.audio, { buffer: this.noise, loop: true });
    const filter = new BiquadFilterNode(this.audio, { type: 'lowpass' });
    source.connect(filter);
    return { source, last: filter, frequency: filter.frequency };
  }
}
