import type { VNode } from 'preact';
import { useAction } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import { Dialog } from './Dialog.js';

/** Something that cannot be undone. */
export interface Confirmation {
  readonly verb: string;
  readonly subject: string;
  readonly consequence: string;
  act(): Promise<void>;
}

export function Confirm({ request, onClose }: { request: Confirmation; onClose(): void }): VNode {
  const acting = useAction();
  return (
    <Dialog title={`${request.verb} \u2068${request.subject}\u2069?`} onClose={onClose}>
      <div class="form">
        <p>{request.consequence}</p>
        <Problem error={acting.error} />
        <div class="actions">
          <button onClick={onClose}>Cancel</button>
          <button class="primary" onClick={() => acting.run(() => request.act().then(onClose))}>
            {request.verb}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
