import type { VNode } from 'preact';
import { MAX_PASSWORD_LENGTH, MAX_ROOM_NAME_LENGTH, type GameInfo, type Setting } from 'roomkeep/client';
import { formatNumber, toWords } from '../shell/format.js';
import { useAction, useLoaded } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import { createRoom } from '../match/seats.js';
import { loadGame, lobby } from '../shell/server.js';
import { Dialog } from '../ui/Dialog.js';
import { Field, Form, Switch } from '../ui/Form.js';
import { playerName } from './name.js';

/** What a game's catalogue may say of an option. `choices` name its values, from the lowest up. */
interface Wording {
  label?: string;
  choices?: string[];
}
type Wordings = Record<string, Wording | undefined>;

const LOCKSTEP_WORDINGS: Wordings = {
  delayMs: { label: 'Order delay, ms' },
  packetBytes: { label: 'Bytes a packet' },
  packetsPerSecond: { label: 'Packets a second' },
};

export function CreateDialog({ game, onClose }: { game: GameInfo; onClose(): void }): VNode {
  const creation = useAction();
  const detail = useLoaded(() => lobby.game(game.id), [game.id]);
  const catalogue = detail.value?.catalogue as { options?: Wordings } | undefined;
  const defaultName = `${playerName()}’s room`;

  async function create(form: FormData, signal: AbortSignal) {
    const valuesOf = (group: string, settings: Setting[]) =>
      Object.fromEntries(settings.map(({ name }) => [name, Number(form.get(`${group}.${name}`))]));
    const texts = game.textOptions.map(({ name }) => [name, String(form.get(`options.${name}`))] as const);
    const settings = {
      game: game.id,
      name: String(form.get('name')).trim() || defaultName,
      password: String(form.get('password')),
      private: form.has('private'),
      holdStart: form.has('holdStart'),
      spectators: form.has('spectators'),
      bots: Number(form.get('bots')) || undefined,
      options: { ...valuesOf('options', game.options), ...Object.fromEntries(texts) },
      lockstep: game.lockstep ? valuesOf('lockstep', game.lockstep) : undefined,
    };
    // The game is loaded first, since a room that stays empty is closed.
    await loadGame({ game: game.id, build: game.build });
    await createRoom(settings, playerName(), signal);
  }

  return (
    <Dialog title={`New ${game.title} room`} onClose={onClose}>
      <Form onSubmit={(form) => creation.run((signal) => create(form, signal))}>
        <div class="field-grid">
          <Field label="Room name">
            <input
              name="name"
              dir="auto"
              autocomplete="off"
              maxLength={MAX_ROOM_NAME_LENGTH}
              placeholder={defaultName}
            />
          </Field>
          <Field label="Password" hint="optional">
            <input
              name="password"
              autocomplete="off"
              autocapitalize="off"
              spellcheck={false}
              maxLength={MAX_PASSWORD_LENGTH}
            />
          </Field>
        </div>
        <Settings group="options" settings={game.options} wordings={catalogue?.options} />
        {game.textOptions.map((option) => (
          <TextOptionField key={option.name} option={option} wording={catalogue?.options?.[option.name]} />
        ))}
        {game.bots && game.maxPlayers > 1 && (
          <Field label="Bots" hint="They make way for people when the room is full.">
            <input type="number" name="bots" min={0} max={game.maxPlayers - 1} defaultValue={0} />
          </Field>
        )}
        <Switch
          name="holdStart"
          label="Hold the start"
          hint="It begins when you say so, or when everyone is ready."
          on
        />
        <Switch name="private" label="Private" hint="Not listed. Friends come by link or code." />
        <Switch
          name="spectators"
          label="Allow spectators"
          hint={game.hides ? 'They can see what this game hides from players.' : 'They watch and take no seat.'}
          on={!game.hides}
        />
        {game.lockstep && (
          <details>
            <summary>Network settings</summary>
            <p class="soft">Raise the delay for players who are far apart, and the packets on a fast network.</p>
            <Settings group="lockstep" settings={game.lockstep} wordings={LOCKSTEP_WORDINGS} />
          </details>
        )}
        <Problem error={creation.error} />
        <button class="primary">{creation.busy ? 'Opening the room…' : 'Create room'}</button>
      </Form>
    </Dialog>
  );
}

function Settings({ group, settings, wordings }: { group: string; settings: Setting[]; wordings?: Wordings }) {
  if (settings.length === 0) return null;
  return (
    <div class="field-grid">
      {settings.map((setting) => (
        <SettingField
          key={setting.name}
          name={`${group}.${setting.name}`}
          setting={setting}
          wording={wordings?.[setting.name]}
        />
      ))}
    </div>
  );
}

function SettingField({ name, setting, wording }: { name: string; setting: Setting; wording?: Wording }): VNode {
  const { min, max, step } = setting;
  const label = wording?.label ?? toWords(setting.name);
  if (wording?.choices) {
    return (
      <Field label={label}>
        <select name={name}>
          {wording.choices.map((choice, index) => (
            <option key={choice} value={min + index * step} selected={min + index * step === setting.default}>
              {choice}
            </option>
          ))}
        </select>
      </Field>
    );
  }
  if (setting.kind === 'flag') return <Switch name={name} label={label} on={setting.default === 1} />;
  return (
    <Field label={label} hint={`${formatNumber(min)} to ${formatNumber(max)}`}>
      <input
        type="number"
        required
        name={name}
        min={min}
        max={max}
        step={step === 1 ? 1 : 'any'}
        defaultValue={setting.default}
      />
    </Field>
  );
}

function TextOptionField({ option, wording }: { option: GameInfo['textOptions'][number]; wording?: Wording }): VNode {
  // The limit is in bytes, so `maxlength` would let too much through in most scripts.
  const check = (input: HTMLInputElement) =>
    input.setCustomValidity(new TextEncoder().encode(input.value).length > option.maxBytes ? 'This is too long.' : '');
  return (
    <Field label={wording?.label ?? toWords(option.name)} hint={`up to ${option.maxBytes} plain letters`}>
      <input
        name={`options.${option.name}`}
        dir="auto"
        autocomplete="off"
        defaultValue={option.default}
        onInput={({ currentTarget }) => check(currentTarget)}
      />
    </Field>
  );
}
