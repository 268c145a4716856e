import { ApiError, type CreateRequest, type GameDetail, type GameInfo, type Setting } from '#core/api';
import type { BuildStore, BuiltGame } from '#server/builds';
import type { HostPool, RoomRecord, RoomSettings } from '#server/cluster';
import { lockstepBounds, lockstepSettings } from '#core/lockstep';
import {
  compileSchema,
  cutText,
  fromCode,
  fitsLayout,
  resolveOptions,
  teamCountOf,
  type Layout,
  type QueueLayout,
  type NamedScalar,
} from '#core/sim';
import { hashPassword } from './passwords.js';

/** The games that this lobby offers, and what a creator may choose in each. */
export class Catalog {
  constructor(
    private readonly games: ReadonlyMap<string, BuiltGame>,
    private readonly builds: BuildStore,
    private readonly pool: HostPool,
  ) {}

  get(id: string): BuiltGame {
    const game = this.games.get(id);
    if (game) return game;
    throw new ApiError('unknown_game', `There is no game "${id}" here. Try ${[...this.games.keys()].join(', ')}.`);
  }

  queue(id: string, name: string): QueueLayout {
    const { queues } = this.get(id).layout;
    const queue = queues.find((other) => other.name === name);
    if (queue) return queue;
    const others = queues.length > 0 ? `Try ${queues.map((other) => other.name).join(', ')}.` : 'It has none.';
    throw new ApiError('unknown_queue', `This game has no queue "${name}". ${others}`);
  }

  list(): GameInfo[] {
    return [...this.games.values()].map(describe);
  }

  /** Whether new rooms get this build. Any other is read from the disk. */
  isCurrent(build: string): boolean {
    return [...this.games.values()].some((game) => game.build === build);
  }

  async detail(id: string, build?: string): Promise<GameDetail> {
    const game = this.get(id);
    const schema = !build || this.sharesSchema(game, build) ? game.schema : (await this.builds.rules(build)).schema;
    const layout = schema === game.schema ? game.layout : compileSchema(schema);
    return {
      ...describe({ ...game, layout }),
      build: build || game.build,
      schema,
      layout,
      catalogue: schema.catalogue,
    };
  }

  async settings(request: CreateRequest): Promise<RoomSettings> {
    const { id, about, layout, hidesState } = this.get(request.game);
    return {
      game: id,
      name: request.name || about.title,
      private: request.private ?? false,
      options: resolveOptions(layout, request.options),
      holdStart: request.holdStart ?? false,
      allowSpectators: request.spectators ?? !hidesState,
      lockstep: chooseLockstep(layout, request.lockstep),
      replays: layout.replays ?? (request.password ? 'players' : 'public'),
      passwordHash: request.password ? await hashPassword(request.password) : undefined,
    };
  }

  /** An ended room's settings, for a new one. If the schema has changed since, only the choices that still fit. */
  async settingsAgain({ settings, build, schemaHash }: RoomRecord): Promise<RoomSettings> {
    const game = this.get(settings.game);
    const { layout, hidesState } = game;
    if (fitsLayout(layout, schemaHash)) return settings;
    const before = await this.detail(settings.game, build).catch(() => undefined);
    const chosen = (values: object | undefined, was: Setting[] | null | undefined, now: Setting[] | null) =>
      Object.fromEntries(
        Object.entries(values ?? {}).filter(
          ([name, value]) =>
            !was?.some((old) => old.name === name && old.default === value) &&
            now?.some((setting) => setting.name === name && fits(setting, value)),
        ),
      );
    const { options, lockstep } = describe(game);
    const texts = layout.textOptions.flatMap(({ name, maxBytes }) => {
      const text = settings.options[name];
      const wasChosen =
        typeof text === 'string' && !before?.textOptions.some((old) => old.name === name && old.default === text);
      return wasChosen ? [[name, cutText(text, maxBytes)] as const] : [];
    });
    return {
      ...settings,
      options: resolveOptions(layout, {
        ...chosen(settings.options, before?.options, options),
        ...Object.fromEntries(texts),
      }),
      allowSpectators: settings.allowSpectators && (!hidesState || !!before?.hides),
      lockstep: layout.lockstep && chooseLockstep(layout, chosen(settings.lockstep, before?.lockstep, lockstep)),
    };
  }

  /** During a deploy a host may run a build that this lobby has never seen. */
  private sharesSchema(game: BuiltGame, build: string): boolean {
    const served = this.pool.hosts().flatMap((host) => host.games);
    return (
      build === game.build || served.some((other) => other.build === build && other.layoutHash === game.layout.hash)
    );
  }
}

function describe({ id, build, about, layout, hidesState, hasView }: BuiltGame): GameInfo {
  const { minPlayers, maxPlayers, tickRate, sendRate, persistent, chat, teams } = layout;
  return {
    id,
    build,
    ...about,
    minPlayers,
    maxPlayers,
    tickRate,
    sendRate,
    options: layout.options.map(optionSetting),
    textOptions: layout.textOptions.map(({ name, maxBytes, initial }) => ({ name, maxBytes, default: initial })),
    lockstep: lockstepChoices(layout),
    hides: hidesState,
    hasView,
    persistent,
    chat,
    bots: layout.bots !== undefined,
    teams: teams ? { names: [...teams.names], option: teams.option } : null,
    queues: layout.queues.map((queue) => {
      const { name, players, rated } = queue;
      return { name, players, rated, maxParty: maxPartyOf(layout, queue) };
    }),
  };
}

/** A party is never split between teams, and friends could fix a rated match in which they are rivals. */
export function maxPartyOf(layout: Layout, { players, rated, options }: QueueLayout): number {
  const teams = teamCountOf(layout, resolveOptions(layout, options));
  return teams > 0 ? players / teams : rated ? 1 : players;
}

const fits = ({ min, max, step }: Setting, value: unknown): boolean =>
  typeof value === 'number' && value >= min && value <= max && (step !== 1 || Number.isInteger(value));

function optionSetting(option: NamedScalar): Setting {
  // Twelve digits drop the noise of a step that is no power of two, which a form would show.
  const natural = (code: number) => Number(fromCode(option, code).toPrecision(12));
  return {
    name: option.name,
    kind: option.kind === 'flag' ? 'flag' : 'number',
    min: natural(option.minCode),
    max: natural(option.maxCode),
    step: natural(2 ** option.fineBits),
    default: natural(option.initialCode),
  };
}

function lockstepChoices({ lockstep }: Layout): Setting[] | null {
  if (!lockstep) return null;
  return Object.entries(lockstepBounds(lockstep)).map(([name, { min, max }]) => {
    return { name, kind: 'number', min, max, step: 1, default: min };
  });
}

function chooseLockstep(layout: Layout, chosen?: Record<string, number>): RoomSettings['lockstep'] {
  if (chosen && !layout.lockstep) throw new ApiError('bad_request', 'lockstep: this game does not run in lockstep');
  for (const { name, min, max } of lockstepChoices(layout) ?? []) {
    const value = chosen?.[name] ?? min;
    if (value < min || value > max)
      throw new ApiError('bad_request', `lockstep.${name}: must be from ${min} to ${max}`);
  }
  return layout.lockstep && lockstepSettings(layout.lockstep, chosen);
}
