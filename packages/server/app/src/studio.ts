import type { Logger } from 'pino';
import { MAX_CHAT_LENGTH } from '#core/wire';
import { systemClock, type RoomRecord } from '#server/cluster';
import type { HostOptions } from '#server/host';
import { inTime, toBackEndRoom, type LobbyHooks } from '#server/lobby';
import { SettingError, type Hooks, type Settings } from './options.js';
import { sendResult } from './webhook.js';

/** A program's hooks, with the authentication that the settings ask for. */
export async function lobbyHooks(settings: Settings, hooks: Hooks, log: Logger): Promise<LobbyHooks> {
  if (!settings.jwtSecret && !settings.jwksUrl) return hooks;
  if (hooks.authenticate) throw new SettingError(() => 'give JWT settings or an authenticate hook, not both');
  const { jwtAuthenticator } = await import('./jwt.js');
  return {
    authenticate: await jwtAuthenticator(settings, log),
    allowCreate: hooks.allowCreate?.bind(hooks),
    allowJoin: hooks.allowJoin?.bind(hooks),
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

/** Gives a result to the hook and to the webhook. If either fails, both get it again. */
export function resultReceiver(
  { webhookUrl, webhookSecret }: Settings,
  hooks: Hooks,
): ((record: RoomRecord) => Promise<void>) | undefined {
  if (!webhookUrl && !hooks.onResult) return undefined;
  return async (record) => {
    const toHook = async () => inTime(systemClock, hooks.onResult?.(toBackEndRoom(record)));
    await Promise.all([toHook(), webhookUrl && sendResult(webhookUrl, webhookSecret!, toBackEndRoom(record))]);
  };
}
