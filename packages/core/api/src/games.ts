import { z } from 'zod';
import type { Layout, Schema } from '#core/sim';

/** A number that a room's creator may choose: all that a form needs. */
export const Setting = z.object({
  name: z.string(),
  kind: z.enum(['flag', 'number']),
  min: z.number(),
  max: z.number(),
  step: z.number(),
  default: z.number(),
});
export type Setting = z.infer<typeof Setting>;

export const GameInfo = z.object({
  id: z.string(),
  build: z.string(),
  title: z.string(),
  description: z.string(),
  controls: z.string(),
  touchControls: z.string().describe('For a touch screen; empty where `controls` serves there too'),
  minPlayers: z.int(),
  maxPlayers: z.int(),
  tickRate: z.number(),
  sendRate: z.number(),
  options: z.array(Setting),
  textOptions: z.array(z.object({ name: z.string(), maxBytes: z.int().describe('Of UTF-8'), default: z.string() })),
  lockstep: z.array(Setting).nullable().describe('Null unless the game runs in lockstep'),
  hides: z.boolean().describe('It hides something from players, so spectators are off by default'),
  hasView: z.boolean(),
  persistent: z.boolean().describe('A room with a key is a world'),
  chat: z.boolean(),
  bots: z.boolean(),
  teams: z
    .object({
      names: z.array(z.string()),
      option: z.string().optional().describe('A room has teams only if this flag is set'),
    })
    .nullable(),
  queues: z.array(z.object({ name: z.string(), players: z.int(), rated: z.boolean(), maxParty: z.int() })),
});
export type GameInfo = z.infer<typeof GameInfo>;

export const GameDetail = GameInfo.extend({
  schema: z.any() as z.ZodType<Schema>,
  layout: z.any().describe('The schema, flattened into the tables that the protocol codes by') as z.ZodType<Layout>,
  catalogue: z.unknown().optional(),
});
export type GameDetail = z.infer<typeof GameDetail>;
