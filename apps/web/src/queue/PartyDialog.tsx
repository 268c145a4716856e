import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { GameInfo } from 'roomkeep/client';
import { toWords } from '../shell/format.js';
import { Problem } from '../shell/refusals.js';
import { Dialog } from '../ui/Dialog.js';
import { Field, Form } from '../ui/Form.js';
import { newPartyCode, parseParty } from './party.js';
import { enterQueue, queuePath } from './paths.js';

export const partyQueuesOf = ({ queues }: GameInfo): GameInfo['queues'] =>
  queues.filter(({ maxParty }) => maxParty > 1);

export function PartyDialog({ game, onClose }: { game: GameInfo; onClose(): void }): VNode {
  const queues = partyQueuesOf(game);
  const [queue, setQueue] = useState(queues[0]);
  const [problem, setProblem] = useState<string>();
  const enter = (code: string) => enterQueue(queuePath(game.id, queue.name, code));

  function join(form: FormData) {
    const party = parseParty(String(form.get('code')));
    if (party) enter(party.code);
    else setProblem('A party’s code is a number and eight letters.');
  }

  return (
    <Dialog title={`${game.title} with friends`} onClose={onClose}>
      <div class="form">
        <p class="soft">A party waits together, and plays on one side.</p>
        {queues.length > 1 && (
          <Field label="Queue" hint="everyone chooses the same">
            <select onInput={({ currentTarget }) => setQueue(queues[currentTarget.selectedIndex])}>
              {queues.map(({ name }) => (
                <option key={name}>{toWords(name)}</option>
              ))}
            </select>
          </Field>
        )}
        <Form class="inline-form" onSubmit={(form) => enter(newPartyCode(Number(form.get('size'))))}>
          <Field label="Players" hint="you included">
            <input type="number" name="size" required min={2} max={queue.maxParty} defaultValue={2} />
          </Field>
          <button class="primary">Form a party</button>
        </Form>
        <Form class="inline-form" onSubmit={join}>
          <Field label="Party code">
            <input name="code" required autocomplete="off" autocapitalize="characters" spellcheck={false} />
          </Field>
          <button>Join the party</button>
        </Form>
        <Problem error={problem} />
      </div>
    </Dialog>
  );
}
