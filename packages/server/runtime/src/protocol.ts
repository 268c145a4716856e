// The messages between the main thread and a match's thread. What changes on every tick is in shared memory instead.
import type { MessagePort } from 'node:worker_threads';
import type { RulesBundle } from '#server/builds';
import type { Admission, ChatRequest, Increment, MatchEnd, Save, SentCommand } from '#core/room';
import type { Lineup, RoomCommand } from '#core/seats';
import type { MatchSetup } from './types.js';

export interface HeadStart {
  /** Each native addon's file, with the file of the module that it stands in for. */
  readonly addons: readonly { readonly addon: string; readonly loader: string }[];
  /** The bundle's bytecode. A thread that is given none sends its own when it is ready. */
  readonly codeCache: Uint8Array | undefined;
}

export interface ThreadTask extends HeadStart {
  readonly port: MessagePort;
  readonly signals: SharedArrayBuffer;
  readonly inbound: SharedArrayBuffer;
  readonly outbound: SharedArrayBuffer;
  /** From 0 to 1: where in each send interval this thread wakes. */
  readonly phase: number;
  readonly maxBufferBytes: number;
  /** Whether a match's cost leaves out the time for which other threads had the core. That takes two system calls a tick. */
  readonly countsCpuTime: boolean;
}

export type WorkerCommand =
  | {
      readonly type: 'load';
      readonly rules: RulesBundle;
      readonly bot?: RulesBundle;
      readonly sharedCounters: SharedArrayBuffer;
    }
  /** Answered with the code of the error, if there was one. */
  | { readonly type: 'bind'; readonly address: string; readonly port: number }
  /** In place of `bind`: a bare socket, which stays open until the match has closed. */
  | { readonly type: 'useSocket'; readonly descriptor: number }
  | { readonly type: 'start'; readonly setup: MatchSetup; readonly sendMs: number; readonly tickMs: number }
  /** The ticket works as soon as this is posted. */
  | { readonly type: 'admit'; readonly admission: Admission }
  | { readonly type: 'say'; readonly line: ChatRequest }
  /** Answered with false if the match has too many. A later save or increment says when it has been applied. */
  | { readonly type: 'send'; readonly command: SentCommand }
  /** The back end has taken the reports up to this number. */
  | { readonly type: 'markDelivered'; readonly report: number }
  /** If the room is closing, the match's end follows. */
  | { readonly type: 'follow'; readonly lineup: Lineup }
  | { readonly type: 'attach'; readonly socketId: number; readonly levels: SharedArrayBuffer }
  | { readonly type: 'detach'; readonly socketId: number }
  /** `suspend` is answered with a `Save`. */
  | { readonly type: 'suspend' | 'redirect' | 'endStored' | 'kill' };

/** A slot names a match within this process. A command with a `request` gets an answer. Null only wakes the thread. */
export type WorkerMessage = {
  readonly slot: number;
  readonly command: WorkerCommand;
  readonly request?: number;
} | null;

export interface PeerChange {
  readonly type: 'peer';
  readonly connectionId: number;
  readonly tokenHash: string;
  /** Undefined once the connection has closed. */
  readonly way: 'relay' | 'udp' | undefined;
}

export type MatchMessage =
  | PeerChange
  | { readonly type: 'answer'; readonly request: number; readonly value: unknown }
  | { readonly type: 'command'; readonly command: RoomCommand }
  | { readonly type: 'chat'; readonly line: ChatRequest }
  | { readonly type: 'warning'; readonly message: string }
  | { readonly type: 'save'; readonly save: Save }
  | { readonly type: 'increment'; readonly increment: Increment }
  | { readonly type: 'ended'; readonly end: MatchEnd; readonly save: Save | undefined }
  /** Its port is free. `tidy`: the rules have left no timer or global in the thread. */
  | { readonly type: 'closed'; readonly tidy: boolean };

/** Null says that the outbound ring has datagrams. */
export type ThreadMessage =
  | (MatchMessage & { readonly slot: number })
  | { readonly type: 'ready'; readonly threadId: number; readonly codeCache?: Uint8Array }
  | null;

/** Spreads 1, 2, 3… evenly over 0 to 1, however many there turn out to be. */
export function stagger(serial: number): number {
  const goldenRatio = (1 + Math.sqrt(5)) / 2;
  return (serial * goldenRatio) % 1;
}

// The global `process` is a getter, and calling it on each wake-up cost small rooms 3% of their CPU.
const { uptime } = process;
/** The clock of every thread in the process. A call costs less than one of `performance.now`. */
export const uptimeMs = (): number => uptime() * 1000;

/** Whatever was thrown, as it goes into a message. */
export const describeThrown = (thrown: unknown): string =>
  thrown instanceof Error ? (thrown.stack ?? thrown.message) : String(thrown);
