import { stored } from '../shell/storage.js';

const LINES_KEPT = 100;

/** Something said, or a notice, which may be about the one named. */
export interface LogLine {
  readonly id: number;
  readonly kind: 'said' | 'notice';
  readonly name?: string;
  readonly text: string;
  /** It was said to the team alone. */
  readonly team?: boolean;
}

interface ChatLog {
  /** The room's invitation code, which a rematch keeps. */
  readonly code: string;
  readonly lines: readonly LogLine[];
  /** What has been typed and not yet sent. */
  readonly draft: string;
  readonly toTeam: boolean;
  /** Whose lines are not shown. By name, which outlasts leaving and coming back. */
  readonly muted: readonly string[];
}

const emptyLog = (code: string): ChatLog => ({ code, lines: [], draft: '', toTeam: false, muted: [] });

/** The chat of the room that this tab was in last. A room stores none, so a reload would otherwise wipe it. */
export const chatLog = stored('sessionStorage', 'roomkeep.chat', emptyLog(''));

export function openLog(code: string): void {
  if (chatLog.value.code !== code) chatLog.value = emptyLog(code);
}

export function changeLog(change: Partial<ChatLog>): void {
  chatLog.value = { ...chatLog.value, ...change };
}

export function addLine(line: Omit<LogLine, 'id'>): void {
  const { lines } = chatLog.value;
  changeLog({ lines: [...lines, { ...line, id: (lines.at(-1)?.id ?? 0) + 1 }].slice(-LINES_KEPT) });
}

/** Muting someone also takes away what they have said. */
export function toggleMuted(name: string): void {
  const { muted, lines } = chatLog.value;
  if (muted.includes(name)) return changeLog({ muted: muted.filter((other) => other !== name) });
  changeLog({ muted: [...muted, name], lines: lines.filter((line) => line.kind !== 'said' || line.name !== name) });
}
