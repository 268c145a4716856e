// The entity encoder and its replica with nothing between them, so that a test says which packets are lost.
import { defineSchema, int, teamOnly } from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { layoutOf, packRole, RESHAPED, WorldState } from '#core/sim';
import { BitReader, BitWriter } from '#core/wire';
import { scaled } from '../../../../test/support/scale.js';
import { EntityEncoder } from '../src/entities/encoder.js';
import { codeAt, LIFE } from '../src/entities/format.js';
import { EntityPublisher } from '../src/entities/publisher.js';
import { EntityReplica } from '../src/entities/replica.js';
import { TeamWatch } from '../src/team-watch.js';

const DEPTH = 32;
const ROOMY_BITS = 8000;
const [VIEWER, OTHER] = [1, 2];

const layoutWith = (Thing) =>
  layoutOf(defineSchema({ players: { min: 1, max: 2 }, teams: { count: 2 }, maxEntities: 3, components: { Thing } }));
const PUBLIC = layoutWith({ size: int(0, 999) });
const WITH_TEAM_SECRET = layoutWith({ ...teamOnly({ plan: int(0, 999) }), size: int(0, 999) });
const writer = new BitWriter();

/** One world, and one player's client. */
class Pair {
  /** How many further packets are written before the room hears of one. */
  ackDelay = 0;
  /** By entity, as `interest` gives them. */
  weights = undefined;
  packetBits = ROOMY_BITS;
  private inFlight = [];
  private publication = 0;

  constructor(layout = PUBLIC) {
    this.state = new WorldState(layout);
    this.replica = new EntityReplica(layout, VIEWER, DEPTH);
    this.startRoom();
  }

  put(entity, size, owner = 0) {
    const { state } = this;
    state.place(entity, 1, owner);
    state.codes.at(-1)[entity] = size;
    state.touched[entity] = RESHAPED;
  }

  tick() {
    this.state.tick++;
    this.publisher.publish(++this.publication, 0);
    const changed = this.teams.takeChanges();
    if (changed.length > 0) this.encoder.view.followTeams(changed);
  }

  send(arrives = true) {
    const sent = { publication: this.publication, entities: new Uint16Array(0) };
    writer.truncate();
    this.encoder.write(writer, this.packetBits, ROOMY_BITS, this.weights, sent);
    if (arrives) this.replica.read(new BitReader(writer.bytes()), this.state.tick);
    this.inFlight.push([sent, arrives]);
    while (this.inFlight.length > this.ackDelay) this.encoder.onAck(...this.inFlight.shift());
  }

  run(ticks) {
    for (; ticks > 0; ticks--) {
      this.tick();
      this.send();
    }
  }

  move() {
    writer.truncate();
    this.encoder.view.save(writer);
    this.startRoom();
    this.publisher.publish(++this.publication, 0);
    this.encoder.view.restore(new BitReader(writer.bytes()));
    this.encoder.forgetBaselines();
    this.replica.connect();
  }

  /** The fields that the client has of an entity, if it has that. */
  held(entity) {
    const { newest } = this.replica;
    if (!newest.has(entity)) return undefined;
    const row = entity * newest.stride;
    const { fields } = this.replica.formatOf(newest.rows[row + LIFE]);
    return Object.fromEntries(fields.map((field) => [field.column.name, codeAt(field, newest.rows, row, 0)]));
  }

  private startRoom() {
    this.publisher = new EntityPublisher(this.state, DEPTH);
    this.encoder = new EntityEncoder(this.publisher, VIEWER);
    this.teams = new TeamWatch(this.state, VIEWER);
    this.inFlight = [];
    this.publication = 0;
  }
}

describe('a new entity arrives whichever of the next packets are lost', () => {
  const PACKETS = scaled(8, 13);
  it.each([
    ['in step', 4, 1],
    ['that has just connected', 0, 1],
    ['that has just connected, and gets two packets a tick', 0, 2],
  ])('at a client %s', (_, ticksBefore, packetsPerTick) => {
    const failures = [];
    for (let ackDelay = 0; ackDelay <= scaled(1, 3); ackDelay++) {
      for (let losses = 0; losses < 2 ** PACKETS; losses++) {
        const pair = Object.assign(new Pair(), { ackDelay });
        pair.run(ticksBefore);
        pair.put(1, 7);
        for (let packet = 0; packet < PACKETS + 8; packet++) {
          if (packet % packetsPerTick === 0) pair.tick();
          pair.send(((losses >> packet) & 1) === 0);
        }
        if (pair.held(1)?.size !== 7) failures.push({ ackDelay, losses: losses.toString(2) });
      }
    }
    expect(failures).toEqual([]);
  });
});

describe("where a packet holds one record, a player's own new entity", () => {
  function crowded(ackDelay) {
    const pair = Object.assign(new Pair(), { ackDelay });
    pair.run(ackDelay + 4);
    pair.packetBits = 60;
    pair.put(1, 7, VIEWER);
    pair.put(2, 8);
    return pair;
  }

  it("gives way to another's after two copies, and not only after a round trip", () => {
    const pair = crowded(8);
    pair.run(2);
    expect([pair.held(1), pair.held(2)]).toEqual([{ size: 7 }, undefined]);
    pair.run(1);
    expect([pair.held(1), pair.held(2)]).toEqual([{ size: 7 }, { size: 8 }]);
  });

  it('arrives, and the other too, whichever of the next packets are lost', () => {
    const PACKETS = scaled(8, 13);
    for (const ackDelay of [0, 3]) {
      for (let losses = 0; losses < 2 ** PACKETS; losses++) {
        const pair = crowded(ackDelay);
        for (let packet = 0; packet < PACKETS + 12; packet++) {
          pair.tick();
          pair.send(((losses >> packet) & 1) === 0);
        }
        expect([pair.held(1), pair.held(2)], losses.toString(2)).toEqual([{ size: 7 }, { size: 8 }]);
      }
    }
  });
});

describe('an entity that leaves the view is removed although the first packet to say so is lost', () => {
  function seeing() {
    const pair = Object.assign(new Pair(), { weights: Float32Array.of(0, 1) });
    pair.put(1, 7);
    pair.run(4);
    expect(pair.held(1)).toEqual({ size: 7 });
    return pair;
  }

  it.each([
    ['just after a move', (pair) => pair.move()],
    ['between two packets of one tick', () => {}],
  ])('%s', (_, before) => {
    const pair = seeing();
    before(pair);
    pair.weights[1] = 0;
    pair.send(false);
    pair.send();
    expect(pair.held(1)).toBeUndefined();
  });
});

it("an entity that leaves a seat and returns to it is sent as the seat's new team allows", () => {
  for (const [before, after] of [
    [1, 2],
    [2, 1],
  ]) {
    const pair = Object.assign(new Pair(WITH_TEAM_SECRET), { ackDelay: 4 });
    const setTeam = (player, team) => (pair.state.roles[player] = packRole({ team }));
    setTeam(VIEWER, 1);
    setTeam(OTHER, before);
    pair.put(1, 7, OTHER);
    pair.state.codes[0][1] = 5;
    pair.run(12);
    pair.put(1, 7);
    setTeam(OTHER, after);
    pair.run(1);
    pair.put(1, 8, OTHER);
    pair.run(1);
    expect(pair.held(1)).toEqual(after === 1 ? { plan: 5, size: 8 } : { size: 8 });
  }
});
