import { createHmac } from 'node:crypto';
import { WEBHOOK_TIMEOUT_MS } from './limits.js';

export const webhookKey = (secret: string): Buffer => Buffer.from(secret.replace(/^whsec_/, ''), 'base64');

export interface WebhookEvent {
  /** The same for each attempt. */
  readonly id: string;
  readonly type: 'room.ended' | 'room.report';
  readonly timestamp: Date;
  readonly data: object;
}

/** Makes one attempt, signed as Standard Webhooks specifies. It rejects unless the answer is 2xx. */
export async function sendWebhook(url: string, secret: string, { id, ...event }: WebhookEvent): Promise<void> {
  const sentAtSeconds = Math.floor(Date.now() / 1000);
  const body = JSON.stringify(event);
  const signature = createHmac('sha256', webhookKey(secret)).update(`${id}.${sentAtSeconds}.${body}`).digest('base64');

  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': `${sentAtSeconds}`,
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
