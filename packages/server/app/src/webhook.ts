import { createHmac } from 'node:crypto';
import type { Room } from '#core/api';
import { WEBHOOK_TIMEOUT_MS } from './limits.js';

export const webhookKey = (secret: string): Buffer => Buffer.from(secret.replace(/^whsec_/, ''), 'base64');

/** Makes one attempt, signed as Standard Webhooks specifies. It rejects unless the answer is 2xx. */
export async function sendResult(url: string, secret: string, room: Room): Promise<void> {
  const id = `result_${room.id}`;
  const sentAt = Math.floor(Date.now() / 1000);
  const body = JSON.stringify({ type: 'room.ended', timestamp: new Date(room.endedAt!), data: room });
  const signature = createHmac('sha256', webhookKey(secret)).update(`${id}.${sentAt}.${body}`).digest('base64');

  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': `${sentAt}`,
      'webhook-signature': `v1,${signature}`,
    },
    body,
    // Following one would turn the POST into a GET, and take its 200 for a receipt.
    redirect: 'manual',
    signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
  }).catch((error: Error) => {
    // All that `fetch` itself says is that it failed.
    const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
    throw new Error(`The webhook could not be reached: ${message || code}`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The webhook answered with status ${response.status}`);
}
