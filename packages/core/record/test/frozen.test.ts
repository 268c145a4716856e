// Files that an earlier version wrote. If one of these fails, matches and replays would be lost in an upgrade.
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { addSchema, decodeCheckpoint, resumeSimulation, verifyReplay } from '#core/record';
import { Frame } from '#core/sim';
import game from './frozen/rules.js';
import { readFrozen, restoredAndReplayed } from './support.js';

const [checkpoint, replay] = readFrozen('frozen');

describe('format 1', () => {
  it('has a replay that verifies, through a restore, to its result', () => {
    const { ok, matchingHashes, info, result } = verifyReplay(replay, () => game);
    expect([ok, matchingHashes, info.lastTick, info.end.reason]).toEqual([true, 10, 300, 'finished']);
    expect(info.names.map(({ name }) => name).sort()).toEqual(['Guest', 'Zoë', '健']);
    expect(result.match.motto).toBe('früh übt sich');
    expect(result.players.map(({ tags }) => tags > 0)).toEqual([true, true]);
  });

  it('has a checkpoint that holds the world of that replay', () => {
    const { tick, restored, replayed } = restoredAndReplayed(game, checkpoint, replay);
    expect([tick, restored.world.options.speed]).toEqual([120, 3.5]);
    expect(restored.save()).toEqual(replayed.save());
  });

  it('has a checkpoint that goes on at another send rate, given the schema of its build', () => {
    const changed = { ...game, schema: { ...game.schema, sendRate: 3 } };
    expect(() => resumeSimulation(changed, decodeCheckpoint(checkpoint))).toThrow('another schema');
    expect(() => addSchema(checkpoint, changed.schema)).toThrow('another schema');
    const resumed = resumeSimulation(changed, decodeCheckpoint(addSchema(checkpoint, game.schema)));
    expect(resumed.hash()).toBe(resumeSimulation(game, decodeCheckpoint(checkpoint)).hash());
  });

  it('has a match that keeps its generator and its meaning of a leave through later checkpoints', () => {
    const keeping = { ...game, rules: { ...game.rules, leave() {} } };
    const [straight, resaved] = [0, 1].map(() => resumeSimulation(keeping, decodeCheckpoint(checkpoint)));
    const [player] = straight.world.players();
    const frame = new Frame(straight.layout);
    frame.seatChanges.push({ change: 'leave', player });
    for (let tick = 0; tick < 30; tick++) {
      resaved.restore(resaved.save());
      for (const simulation of [straight, resaved]) simulation.step(frame);
      if (tick === 0) expect(resaved.state.owner).toContain(player);
    }
    expect([resaved.hash(), resaved.state.edition]).toEqual([straight.hash(), 1]);
  });

  it('has a checkpoint that a room goes on from', () => {
    const room = new TestRoom(game);
    room.restore({ checkpoint });
    const client = room.join();
    room.runUntil(() => client.result !== undefined);
    expect(client.result.match.motto).toBe('früh übt sich');
  });
});
