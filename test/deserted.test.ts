// A room goes on ticking for a while after its last player has left, which rules easily forget.
import { readdirSync } from 'node:fs';
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';

const inRepository = (path) => new URL(`../${path}`, import.meta.url);
const gamesIn = (folder) => readdirSync(inRepository(folder)).map((name) => `${folder}/${name}`);

it.each([...gamesIn('apps/games'), ...gamesIn('examples'), 'apps/cli/template'])(
  '%s outlasts its last player',
  async (folder) => {
    const { default: game } = await import(inRepository(`${folder}/rules.ts`).href);
    const room = new TestRoom(game);
    await room.ready;
    for (const client of [room.join(), room.join()]) {
      room.run(1000);
      client.leave();
      // The bot that has taken their place.
      if (game.schema.bots?.takeOver) room.kick(client);
    }
    room.run(2000);
    expect([room.end?.error, room.world.players()]).toEqual([undefined, []]);
  },
);
