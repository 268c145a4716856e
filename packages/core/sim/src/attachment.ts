// What lets rules use a library with state of its own, such as a physics engine: `prepare` loads it, and the match's
// one attachment saves it.
import { RulesFault, show } from './errors.js';
import { MAX_ATTACHMENT_BYTES } from './limits.js';
import type { Attachment, Game, Schema, View } from './types.js';

const preparations = new WeakMap<object, Promise<void>>();
const prepared = new WeakSet<object>();

/** Runs a game's `prepare`, once however often it is asked. Await it before the game's first tick, wherever that runs. It rejects with a `RulesFault`. */
export function prepareGame({ rules: { prepare } }: Game): Promise<void> {
  if (!prepare) return Promise.resolve();
  if (!preparations.has(prepare)) {
    const run = async (): Promise<void> => {
      try {
        await prepare();
      } catch (cause) {
        throw new RulesFault(0, 'prepare', cause);
      }
      prepared.add(prepare);
    };
    preparations.set(prepare, run());
  }
  return preparations.get(prepare)!;
}

export const isPrepared = ({ rules: { prepare } }: Game): boolean => !prepare || prepared.has(prepare);

/** Holds what `create` or `load` returned. Each method throws what the game's own does. */
export class AttachmentHolder<S extends Schema> {
  exists = false;
  private value: unknown;

  constructor(
    private readonly hooks: Attachment<S, unknown>,
    private readonly publish: (value: unknown) => void,
  ) {}

  create(world: object): void {
    this.hold(this.hooks.create(world as View<S>));
  }

  load(bytes: Uint8Array): void {
    this.hold(this.hooks.load(bytes));
  }

  sync(world: object): void {
    this.hooks.sync?.(this.value, world as View<S>);
  }

  save(): Uint8Array | undefined {
    if (!this.exists) return undefined;
    const bytes: unknown = this.hooks.save(this.value);
    if (!(bytes instanceof Uint8Array)) throw new TypeError(`it must return a Uint8Array, not ${show(bytes)}`);
    if (bytes.length <= MAX_ATTACHMENT_BYTES) return bytes;
    throw new RangeError(`${bytes.length} bytes are more than the ${MAX_ATTACHMENT_BYTES} that an attachment may have`);
  }

  free(): void {
    const { exists, value } = this;
    this.exists = false;
    this.publish((this.value = undefined));
    try {
      if (exists) this.hooks.free?.(value);
    } catch {
      // A library that has just thrown inside a tick often throws here too, and nothing depends on it any more.
    }
  }

  private hold(value: unknown): void {
    this.free();
    this.exists = true;
    this.publish((this.value = value));
  }
}
