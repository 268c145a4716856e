import type { Logger } from 'pino';
import type { ZodType } from 'zod';
import { ApiError, SendRequest, StudioRoomRequest, type StudioRoom } from '#core/api';
import { MAX_CHAT_LENGTH } from '#core/wire';
import { systemClock } from '#server/cluster';
import type { HostOptions } from '#server/host';
import { createStudioRoom, inTime, sendServerCommand, toBackEndRoom } from '#server/lobby';
import type { LobbyHooks, LobbyManager } from '#server/lobby';
import { SettingError, type Hooks, type Settings } from './options.js';
import { sendWebhook, type WebhookEvent } from './webhook.js';

/** A program's hooks, with the authentication that the settings ask for. */
export async function lobbyHooks(settings: Settings, hooks: Hooks, log: Logger): Promise<LobbyHooks> {
  if (!settings.jwtSecret && !settings.jwksUrl) return hooks;
  if (hooks.authenticate) throw new SettingError(() => 'give JWT settings or an authenticate hook, not both');
  const { jwtAuthenticator } = await import('./jwt.js');
  return {
    authenticate: await jwtAuthenticator(settings, log),
    allowCreate: hooks.allowCreate?.bind(hooks),
    allowJoin: hooks.allowJoin?.bind(hooks),
    loadPlayer: hooks.loadPlayer?.bind(hooks),
    rating: hooks.rating?.bind(hooks),
  };
}

export function chatFilter(hooks: Hooks): HostOptions['filterChat'] {
  if (!hooks.filterChat) return undefined;
  return async (record, { identity }, text) => {
    const answer = await inTime(systemClock, hooks.filterChat!({ identity, room: toBackEndRoom(record), text }));
    return typeof answer === 'string' ? answer.slice(0, MAX_CHAT_LENGTH) : undefined;
  };
}

/** Each goes to its hook and to the webhook. If either fails, both get it again. */
export function receivers(
  { webhookUrl, webhookSecret }: Settings,
  hooks: Hooks,
): Pick<HostOptions, 'onResult' | 'onReport'> {
  async function deliver(toHook: () => unknown, event: WebhookEvent): Promise<void> {
    const hooked = async () => inTime(systemClock, toHook());
    await Promise.all([hooked(), webhookUrl && sendWebhook(webhookUrl, webhookSecret!, event)]);
  }
  const onResult: HostOptions['onResult'] = (record) =>
    deliver(() => hooks.onResult?.(toBackEndRoom(record)), {
      id: `result_${record.id}`,
      type: 'room.ended',
      timestamp: new Date(record.end!.atMs),
      data: toBackEndRoom(record),
    });
  const onReport: HostOptions['onReport'] = (report) =>
    deliver(() => hooks.onReport?.(structuredClone(report)), {
      id: `report_${report.id}`,
      type: 'room.report',
      timestamp: new Date(),
      data: report,
    });
  return {
    onResult: webhookUrl || hooks.onResult ? onResult : undefined,
    onReport: webhookUrl || hooks.onReport ? onReport : undefined,
  };
}

export interface ServerRooms {
  /** Makes a room for these players. Each seat goes to its player, for `lobby.enter`. */
  create(request: StudioRoomRequest): Promise<StudioRoom>;
  /** Resolves once the tick that applied the command is stored. The same `id` is applied once. */
  send(roomId: string, name: string, values?: Record<string, unknown>, options?: { id?: string }): Promise<void>;
}

/** `lobby` is undefined in the role `host`. */
export function serverRooms(lobby: LobbyManager | undefined): ServerRooms {
  function requireLobby(): LobbyManager {
    if (!lobby) throw new Error('server.rooms needs a lobby, and this server has the role "host"');
    return lobby;
  }
  return {
    create: async (request) => createStudioRoom(requireLobby(), checked(StudioRoomRequest, request)),
    send: async (roomId, name, values, { id } = {}) =>
      sendServerCommand(requireLobby(), roomId, checked(SendRequest, { name, values, id })),
  };
}

function checked<T>(schema: ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  throw new ApiError(
    'bad_request',
    error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
  );
}
