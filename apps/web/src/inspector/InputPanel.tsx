import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { PlayerControls } from 'roomkeep/client';
import type { Schema } from 'roomkeep/game';
import type { FieldSpec, Value } from '#core/sim';
import { useAction } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import { Form } from '../ui/Form.js';

type Specs = Record<string, FieldSpec>;

/** A game can be played before it has a view: a slider for each input, and a form for each command. */
export function InputPanel({ schema, controls }: { schema: Schema; controls: PlayerControls<Schema> }): VNode {
  const [input, setInput] = useState<Record<string, number>>({});
  const sending = useAction();
  useEffect(() => controls.setInput(input), [input]);

  return (
    <div class="input-panel">
      {Object.entries((schema.input ?? {}) as unknown as Specs).map(([name, spec]) => {
        const [min, max] = spec.kind === 'angle' ? [-Math.PI, Math.PI] : [spec.min ?? 0, spec.max ?? 1];
        return (
          <label key={name}>
            {name}
            <input
              type="range"
              min={min}
              max={max}
              step={spec.kind === 'angle' ? 'any' : spec.step}
              value={input[name] ?? spec.initial ?? 0}
              onInput={({ currentTarget }) => setInput({ ...input, [name]: currentTarget.valueAsNumber })}
            />
          </label>
        );
      })}
      {Object.entries((schema.commands ?? {}) as unknown as Record<string, Specs>).map(([command, fields]) => (
        <Form
          key={command}
          class="inline-form"
          onSubmit={(form) => sending.run(async () => controls.command(command, valuesIn(form, fields)))}
        >
          {Object.keys(fields).map((name) => (
            <input key={name} name={name} aria-label={`${command} ${name}`} placeholder={name} autocomplete="off" />
          ))}
          <button>{command}</button>
        </Form>
      ))}
      <Problem error={sending.error} />
    </div>
  );
}

function valuesIn(form: FormData, fields: Specs): Record<string, Value> {
  const parse = (typed: string, spec: FieldSpec): Value => {
    if (spec.kind === 'list')
      return typed
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((item) => parse(item, spec.item!));
    return spec.kind === 'text' ? typed : Number(typed);
  };
  return Object.fromEntries(Object.entries(fields).map(([name, spec]) => [name, parse(String(form.get(name)), spec)]));
}
