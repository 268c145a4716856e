import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { MAX_CHAT_LENGTH } from 'roomkeep/client';
import { useObserved } from '../shell/storage.js';
import { Form } from '../ui/Form.js';
import { ownEntry, type LiveMatch } from './live.js';
import { changeLog, chatLog } from './log.js';

/** A log that is scrolled to within this of its end follows new lines. */
const AT_END_PIXELS = 8;

interface Props {
  live: LiveMatch;
  /** Over a match: lines fade, and opening it takes the focus. */
  floating?: boolean;
  open: boolean;
  onDone?(): void;
}

export function Chat({ live, floating, open, onDone }: Props): VNode {
  const { lines, draft, toTeam } = useObserved(chatLog);
  const ownTeam = ownEntry(live)?.team ?? 0;
  const team = toTeam && ownTeam > 0;
  const log = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const offline = live.status !== 'connected';

  // Measured before the new lines are in the page.
  const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = log.current ?? {};
  const following = !open || scrollHeight - scrollTop - clientHeight < AT_END_PIXELS;
  const scrollToEnd = () => log.current!.scrollTo(0, log.current!.scrollHeight);
  useLayoutEffect(() => void (following && scrollToEnd()), [lines]);
  useLayoutEffect(() => {
    scrollToEnd();
    if (floating) input.current?.focus();
  }, [open]);

  function switchAudience() {
    changeLog({ toTeam: !team });
    input.current!.focus();
  }

  function send() {
    const text = chatLog.value.draft.trim();
    if (text && offline) return;
    if (text) live.connection.chat(text, { team });
    changeLog({ draft: '' });
    scrollToEnd();
    onDone?.();
  }

  return (
    <section class={floating ? 'chat floating' : 'chat'} data-open={open || undefined} aria-label="Chat">
      <div role="log" ref={log} tabIndex={-1}>
        {lines.map(({ id, kind, name, text, team }) => (
          <p key={id} class={kind}>
            {team && (
              <span class="badge lit" data-team={ownTeam}>
                Team
              </span>
            )}{' '}
            <bdi class="speaker">{name}</bdi> <bdi>{text}</bdi>
          </p>
        ))}
      </div>
      {open && (
        <Form class="inline-form" onSubmit={send}>
          {ownTeam > 0 && (
            <button
              type="button"
              class="audience"
              data-team={ownTeam}
              aria-label="Team only"
              aria-pressed={team}
              onClick={switchAudience}
            >
              {team ? 'Team' : 'All'}
            </button>
          )}
          <input
            ref={input}
            dir="auto"
            aria-label="Message"
            placeholder={team ? 'To your team' : 'Say something'}
            autocomplete="off"
            enterkeyhint="send"
            maxLength={MAX_CHAT_LENGTH}
            value={draft}
            onInput={({ currentTarget }) => changeLog({ draft: currentTarget.value })}
          />
          <button>{offline ? 'Offline' : 'Send'}</button>
        </Form>
      )}
    </section>
  );
}
