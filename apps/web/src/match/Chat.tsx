import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { MAX_CHAT_LENGTH, type Connection } from 'roomkeep/client';
import { Form } from '../ui/Form.js';
import type { LogLine } from './useMatch.js';

interface Props {
  connection: Connection;
  lines: readonly LogLine[];
  /** Over a match: lines fade, and opening it takes the focus. */
  floating?: boolean;
  open: boolean;
  onDone?(): void;
}

export function Chat({ connection, lines, floating, open, onDone }: Props): VNode {
  const log = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);

  useLayoutEffect(() => log.current!.scrollTo(0, log.current!.scrollHeight), [lines, open]);
  useLayoutEffect(() => void (floating && input.current?.focus()), [open]);

  function send() {
    const text = input.current!.value.trim();
    if (text) connection.chat(text);
    input.current!.value = '';
    onDone?.();
  }

  return (
    <section class={floating ? 'chat floating' : 'chat'} data-open={open || undefined} aria-label="Chat">
      <div role="log" ref={log} tabIndex={-1}>
        {lines.map(({ id, kind, name, text }) => (
          <p key={id} class={kind}>
            <bdi class="speaker">{name}</bdi> <bdi>{text}</bdi>
          </p>
        ))}
      </div>
      {open && (
        <Form class="inline-form" onSubmit={send}>
          <input
            ref={input}
            dir="auto"
            aria-label="Message"
            placeholder="Say something"
            autocomplete="off"
            enterkeyhint="send"
            maxLength={MAX_CHAT_LENGTH}
          />
          <button>Send</button>
        </Form>
      )}
    </section>
  );
}
