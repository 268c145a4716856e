import type { RoomRecord } from './records.js';

/**
 * Anyone can leave abandoned rooms behind, quickly and without playing. So when too much is kept, the kind that holds
 * more gives up its oldest, and neither can push the other below half.
 */
export const KINDS = ['abandoned', 'concluded'] as const;
export type Kind = (typeof KINDS)[number];

/** Of an ended room. One is `closed` when its creator does not wait for the answer, too. */
export const kindOf = ({ end }: RoomRecord): Kind =>
  end?.reason === 'empty' || end?.reason === 'closed' ? 'abandoned' : 'concluded';

/** Which of these ended rooms, given newest first, must go for the sizes of the rest to fit. */
export function beyondBound<Room extends { readonly record: RoomRecord }>(
  rooms: readonly Room[],
  sizeOf: (room: Room) => number,
  bound: number,
): Room[] {
  const [abandoned, concluded] = KINDS.map((kind) => {
    const kept = rooms.filter((room) => kindOf(room.record) === kind && sizeOf(room) > 0);
    return { kept, size: kept.reduce((sum, room) => sum + sizeOf(room), 0) };
  });
  const beyond: Room[] = [];
  while (abandoned.size + concluded.size > bound) {
    const larger = abandoned.size >= concluded.size ? abandoned : concluded;
    const oldest = larger.kept.pop()!;
    larger.size -= sizeOf(oldest);
    beyond.push(oldest);
  }
  return beyond;
}
