import { stored } from '../shell/storage.js';

const LINES_KEPT = 100;

/** Something said, or a notice, which may be about the one named. */
export interface LogLine {
  readonly id: number;
  readonly kind: 'said' | 'notice';
  readonly name?: string;
  readonly text: string;
}

interface ChatLog {
  readonly roomId: string;
  readonly lines: readonly LogLine[];
  /** What has been typed and not yet sent. */
  readonly draft: string;
}

const emptyLog = (roomId: string): ChatLog => ({ roomId, lines: [], draft: '' });

/** The chat of the room that this tab was in last. A room stores none, so a reload would otherwise wipe it. */
export const chatLog = stored('sessionStorage', 'roomkeep.chat', emptyLog(''));

export function openLog(roomId: string): void {
  if (chatLog.value.roomId !== roomId) chatLog.value = emptyLog(roomId);
}

export function changeLog(change: Partial<ChatLog>): void {
  chatLog.value = { ...chatLog.value, ...change };
}

export function addLine(line: Omit<LogLine, 'id'>): void {
  const { lines } = chatLog.value;
  changeLog({ lines: [...lines, { ...line, id: (lines.at(-1)?.id ?? 0) + 1 }].slice(-LINES_KEPT) });
}
