// Starts and stops the match of a room that this host owns, and decides what follows when it stops by itself.
// Whoever calls these holds the room exclusively.
import { applyCommand, HELD_ROOM_MS, OPERATOR } from '#core/seats';
import type { BuiltGame } from '#server/builds';
import { checkpointSpacing, NotOwnerError, within, type RoomRecord } from '#server/cluster';
import type { MatchListener, MatchSetup, ThreadedMatch } from '#server/runtime';
import { carryOver, changesUnder, chooseBuild, currentBuild, findBuild } from './builds.js';
import { isOnTrial, noteFailedBuild, talksToBackEnd } from './builds.js';
import type { HostContext } from './context.js';
import { endOfCrashLoop, nextRestoreCount } from './crash-loop.js';
import * as limits from './limits.js';
import type { RestoreCause } from './metrics.js';
import type { ResumePoint } from './resume-point.js';
import type { HostedRoom } from './room.js';
import { TicketIssuer } from './tickets.js';

export function setupOf(host: HostContext, record: RoomRecord, point: ResumePoint | undefined): MatchSetup {
  const { seed, settings } = record;
  const { checkpoint, increments } = point ?? {};
  const { lineup } = applyCommand(record, { type: 'resume' }, host.clock.nowMs(), host);
  return { seed, options: settings.options, lockstep: settings.lockstep, lineup, checkpoint, increments };
}

/** Starts the match, from `point` if there is one. */
export async function launch(
  room: HostedRoom,
  game: BuiltGame,
  point?: ResumePoint,
  readied?: ThreadedMatch,
): Promise<void> {
  const { host } = room;
  const changes = changesUnder(room.record, game);
  const match = readied ?? (await host.manager.reserve({ id: room.record.id, game }));
  const record = { ...room.record, ...changes };
  const options = { screensChat: !!host.filterChat, checkpointSpacing: checkpointSpacing(host.pool.roomCount()) };
  await match.start({ ...setupOf(host, record, point), ...options }, listenerFor(room, game));
  if (room.gone) {
    match.kill();
    throw new NotOwnerError();
  }
  const tickets = new TicketIssuer(host, record.maxPlayers);
  room.running = { match, game, tickets, onIdle: () => void room.exclusively(putToSleep) };
  room.writer.durable = talksToBackEnd(game) || !!record.settings.persistent;
  // Rarer checkpoints mean a longer log. Redis tears no write, so an ordinary match pays for that with its fallback.
  room.writer.keepsFallback = room.writer.durable || options.checkpointSpacing === 1;
  room.change({ ...changes, udpPort: match.udpPort, asleepUntilMs: undefined, retryAtMs: undefined });
  room.apply({ type: 'resume' });
}

/** Goes on from the room's resume point. */
export async function resume(
  room: HostedRoom,
  game: BuiltGame,
  cause: RestoreCause,
  readied?: ThreadedMatch,
): Promise<void> {
  await carryOver(room, game, (under, point) =>
    launch(room, under, point, under === game && readied?.game.build === game.build ? readied : undefined),
  );
  room.host.rooms.add(room);
  room.host.metrics.restored(cause);
  room.log.info({ cause, epoch: room.record.epoch, build: room.record.build }, 'Room restored');
}

/** Stops the match, and sends its players to rejoin. Resolves to false if it was not running. */
export async function pause(room: HostedRoom): Promise<boolean> {
  const match = room.isRunning ? await room.suspend() : undefined;
  match?.redirect();
  return !!match;
}

/** Starts a paused match again from its last tick, which needs no directory. By default its build stays. */
export async function restart(room: HostedRoom, game?: BuiltGame): Promise<void> {
  if (!room.isPaused) return;
  try {
    const { host, record } = room;
    if (record.failedBuild !== record.build) game ??= await findBuild(host, record, record.build);
    await resume(room, game ?? (await chooseBuild(host, record)), 'interrupted');
  } catch (error) {
    room.log.error(`Cannot restart the match here; a rejoin may restore it. ${(error as Error).message}`);
    await giveUp(room);
  }
}

/** Goes on with the build that this host now has of the room's game, or closes a match that cannot run on it. */
export async function upgrade(room: HostedRoom): Promise<void> {
  const game = currentBuild(room.host, room.record);
  const hasNewRules = room.record.build !== game.build;
  if (!room.isRunning || (!hasNewRules && room.running?.game.bot?.build === game.bot?.build)) return;
  if (!hasNewRules || !(room.record.needsSameBuild || game.layout.lockstep)) {
    if (await pause(room)) await restart(room, game);
    if (!room.isRunning || room.record.build === game.build) return;
  }
  room.apply({ type: 'close', by: OPERATOR });
  return room.over;
}

/** A world outlives a fault in its rules: it sleeps at its last whole tick, and is tried again, or a new build is. */
export async function suspendWorld(room: HostedRoom, error: string | undefined): Promise<void> {
  const { clock, metrics } = room.host;
  room.log.error({ error }, 'The world failed. It sleeps at its last stored tick, and will be tried again');
  metrics.worldFailed();
  await room.writer.rewrite();
  await within(clock, limits.LAST_DELIVERIES_MS, room.backEnd.deliver());
  const retryAtMs = clock.wallMs() + limits.FAILED_WORLD_RETRY_MS;
  room.change({ asleepUntilMs: retryAtMs, retryAtMs, restoresInARow: 0 });
  await giveUp(room);
}

/** The claim on its own room moves the room's frames out of this host's log, which will soon drop them. */
export async function giveUp(room: HostedRoom): Promise<void> {
  await room.writer.writePromptly();
  room.releaseOwnership();
  const { host, record, writer } = room;
  if (writer.latest) await Promise.allSettled([host.directory.claimRoom({ ...record, epoch: record.epoch + 1 })]);
}

/** Stores a room that nobody needs for now, and gives it up. The next command wakes it, on any host. */
async function putToSleep(room: HostedRoom): Promise<void> {
  // Only the directory could wake it.
  if (room.writer.state !== 'written' || !(await pause(room))) return;
  const { clock } = room.host;
  if (room.isWorld && (await room.writer.write()) === 'written') {
    await within(clock, limits.LAST_DELIVERIES_MS, room.backEnd.deliver());
  }
  // A sweep wakes a world that still has reports to deliver.
  const worldSleepsUntilMs = room.backEnd.isIdle ? Number.MAX_SAFE_INTEGER : clock.wallMs();
  room.change({ asleepUntilMs: room.isWorld ? worldSleepsUntilMs : clock.wallMs() + HELD_ROOM_MS, restoresInARow: 0 });
  if ((await room.writer.write()) === 'failed') return restart(room);
  room.releaseOwnership();
  room.log.info('Room asleep');
}

/** After another match took down the thread that this one shared. */
async function restartInterrupted(room: HostedRoom): Promise<void> {
  const ending = endOfCrashLoop(room.record);
  if (ending) return room.isWorld ? suspendWorld(room, ending.error) : room.abort({ ...ending, reason: 'lost' });
  room.change({ restoresInARow: nextRestoreCount(room.record) });
  await restart(room);
}

/** A match that has run for long enough clears itself, and then its build, of suspicion. */
function noteRunFor(room: HostedRoom, seconds: number): void {
  const { restoresInARow, lastGoodBuild } = room.record;
  if (restoresInARow > 0 && seconds >= limits.PROVEN_AFTER_SECONDS) room.change({ restoresInARow: 0 });
  if (seconds < limits.BUILD_PROVEN_AFTER_SECONDS) return;
  room.beforeSchemaChange = undefined;
  if (lastGoodBuild) room.change({ lastGoodBuild: undefined });
}

function listenerFor(room: HostedRoom, { layout, build }: BuiltGame): MatchListener {
  const { host, log, writer, backEnd } = room;
  let first: { tick: number; atMs: number } | undefined;
  /** The match then has a thread of its own if it needs one, and a world has its ticks renumbered. */
  const startAgain = () => void room.exclusively(async () => (await pause(room)) && restart(room));
  return {
    command: (command) => room.note(command),
    warn: (message) => log.warn(message),
    async screenChat({ memberId, text }) {
      const sender = room.record.members.find(({ id }) => id === memberId);
      try {
        return (sender && (await host.filterChat?.(room.record, sender, text))) ?? '';
      } catch (err) {
        log.warn({ err }, 'The filterChat hook failed, and the line was dropped');
        return '';
      }
    },
    save(save) {
      room.addSave(save, build, !first);
      first ??= { tick: save.tick, atMs: host.clock.nowMs() };
      if (room.record.state === 'waiting') noteRunFor(room, (host.clock.nowMs() - first.atMs) / 1000);
      void writer.write();
    },
    increment({ tick, bytes, news }) {
      writer.addIncrement(bytes);
      backEnd.add(news);
      const ticksRun = tick - first!.tick;
      noteRunFor(room, ticksRun / layout.tickRate);
      if (ticksRun > limits.MAX_TICKS_PER_RUN && room.isWorld) startAgain();
    },
    async ended(outcome, lastSave) {
      room.clearRun();
      if ('error' in outcome && isOnTrial(room, build)) {
        noteFailedBuild(room, build, outcome.error);
        void room.exclusively(restart);
        return false;
      }
      if ('error' in outcome && room.isWorld) {
        void room.exclusively(() => suspendWorld(room, outcome.error));
        return false;
      }
      if (lastSave) {
        backEnd.keep(lastSave.news?.reports ?? []);
        writer.addToReplay(lastSave.replayChunk);
        room.finish(outcome);
      } else {
        room.abort(outcome);
      }
      await room.over;
      return writer.hasStoredEnd;
    },
    outgrewThread: startAgain,
    interrupted() {
      room.clearRun();
      if (room.record.closing) room.abort({ reason: room.record.closing });
      else if (!room.gone) void room.exclusively(restartInterrupted);
    },
  };
}
