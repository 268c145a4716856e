import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Seat } from 'roomkeep/client';
import { urlOf } from '../shell/router.js';
import { Icon } from '../ui/Icon.js';

const COPIED_MS = 2000;

/** A code is read aloud in two halves. */
export const groupCode = (code: string): string => `${code.slice(0, code.length / 2)} ${code.slice(code.length / 2)}`;

/** A world's link outlasts any one room. */
export const invitationPath = ({ room: { game, key }, code }: Seat): string =>
  key ? `/world/${encodeURIComponent(game)}/${encodeURIComponent(key)}` : `/join/${code}`;

export function InviteLink({ path }: { path: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);
  function copy() {
    input.current!.select();
    // Unlike the clipboard API, this works over plain HTTP.
    setCopied(document.execCommand('copy'));
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return (
    <div class="invite-link">
      <input ref={input} readOnly aria-label="Invitation link" value={urlOf(path)} />
      <button type="button" onClick={copy} aria-live="polite">
        <Icon name={copied ? 'check' : 'copy'} /> {copied ? 'Copied' : 'Copy link'}
      </button>
    </div>
  );
}
