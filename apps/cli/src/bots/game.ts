import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { BuildError, buildGame, bundledGameFolders, loadBot, type LoadedBot } from '#server/builds';
import type { Lobby } from 'roomkeep/client';
import type { Bot } from '#core/session';
import { compileSchema, type Game, type Layout } from '#core/sim';

/** What bots know of the game that they play. */
export interface BotGame {
  readonly id: string;
  readonly layout: Layout;
  /** The rules of a lockstep game, if this machine has the very build that the server runs. */
  readonly rules: Game | undefined;
  /** Without it, bots play at random. */
  readonly bot: LoadedBot<Bot> | undefined;
}

/** `name` is a game's id or its folder. */
export async function findBotGame(lobby: Lobby, name: string): Promise<BotGame> {
  const isFolder = /[\\/]/.test(name) || existsSync(join(name, 'rules.ts'));
  const id = isFolder ? basename(resolve(name)) : name;
  const folder = isFolder ? name : (await bundledGameFolders()).get(id);
  const local = folder === undefined ? undefined : await buildGame(folder);

  const served = await lobby.game(id);
  const layout = compileSchema(served.schema);
  if (local?.layout.hash !== layout.hash) {
    if (isFolder) throw new BuildError(`The server's "${id}" has another schema than ${name}`);
    return { id, layout, rules: undefined, bot: undefined };
  }
  // In lockstep a client without the rules has no world to look at. Otherwise they would only serve to predict, which
  // makes a bot several times more expensive and changes nothing for the server.
  const rules = layout.lockstep && local.build === served.build ? local.game : undefined;
  return { id, layout, rules, bot: layout.lockstep && !rules ? undefined : await loadBot<Bot>(local.folder) };
}

/** A bot that throws plays no more, but the others go on. */
export function guard({ bot, describeError }: LoadedBot<Bot>, threw: (description: string) => void): Bot {
  return (context) => {
    let think: ReturnType<Bot> | undefined;
    return (sight) => {
      try {
        (think ??= bot(context))(sight);
      } catch (error) {
        think = () => {};
        threw(describeError(error));
      }
    };
  };
}
