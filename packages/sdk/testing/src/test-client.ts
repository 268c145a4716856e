import type { Peer } from '#core/room';
import type { Member, RoomVerb } from '#core/seats';
import { Session, SimulatedLink, syncClassOf } from '#core/session';
import { layoutOf } from '#core/sim';
import type { LinkOptions } from '#core/session';
import type { Game, Schema } from '#core/sim';
import { cipher } from '#core/sodium';
import type { Credentials } from '#core/wire';

/** A client asks for a new ticket this often while it has no connection. */
const REJOIN_INTERVAL_MS = 2000;

/** What a client needs of the room that it is in. */
export interface ClientWorld {
  readonly nowMs: number;
  newAddress(): Peer;
  /** Undefined if the seat is gone. */
  ticketFor(member: Member): Credentials | undefined;
  /** Does what the lobby would for this member. It throws the lobby's refusal. */
  ask(member: Member, verb: RoomVerb): void;
}

/** The SDK's own session, on a simulated link. It rejoins by itself, as a real one does. */
export class TestClient<S extends Schema = Schema> extends Session<S> {
  address: Peer;
  /** Bytes that the room takes this client's socket to have unsent. */
  backlogBytes = 0;
  readonly up: SimulatedLink<{ readonly datagram: Uint8Array; readonly from: Peer }>;
  readonly down: SimulatedLink<Uint8Array>;
  readonly hasRules: boolean;
  private rejoinAtMs = 0;
  /** Kept as a real client keeps a timer, since the room asks each client at every step. */
  private timerMs = 0;

  /** Change `link` at any time: `link.loss = 1` is an outage. */
  constructor(
    private readonly world: ClientWorld,
    readonly member: Member,
    schema: S,
    game: Game<S> | undefined,
    readonly link: LinkOptions,
  ) {
    super({ schema, game, player: member.player, cipher, Sync: syncClassOf(layoutOf(schema)) });
    this.hasRules = game !== undefined;
    this.address = world.newAddress();
    this.up = new SimulatedLink(link, 'up');
    this.down = new SimulatedLink(link, 'down');
  }

  /** When something next happens at this client. */
  get nextEventMs(): number {
    return Math.min(this.timerMs, this.down.nextDueMs);
  }

  /** As after a change of network. What is sent to the old address is lost. */
  changeAddress(): void {
    this.address = this.world.newAddress();
  }

  /** Starts again with a new ticket, whatever the state of the old connection. */
  rejoin(): void {
    const credentials = this.world.ticketFor(this.member);
    const { latencyMs = 0, jitterMs = 0 } = this.link;
    // The first data comes after two round trips.
    this.rejoinAtMs = this.world.nowMs + Math.max(REJOIN_INTERVAL_MS, 5 * (latencyMs + jitterMs));
    if (credentials) {
      this.changeAddress();
      this.open(credentials);
    } else {
      this.close('lost');
    }
    this.advance();
  }

  leave(): void {
    if (this.status !== 'closed') this.world.ask(this.member, { type: 'leave' });
  }

  setTeam(team: number): void {
    this.world.ask(this.member, { type: 'setTeam', team });
  }

  setReady(ready: boolean): void {
    this.world.ask(this.member, { type: 'setReady', ready });
  }

  /** For `TestRoom`: the match has moved to another schema. */
  closeAsOutdated(): void {
    this.close('incompatible');
    this.changed();
  }

  /** For `TestRoom`: does what is due. */
  wake(): void {
    const { nowMs } = this.world;
    for (let datagram; (datagram = this.down.take(nowMs));) this.receive(datagram);
    if (this.isWelcomeArriving && nowMs >= this.rejoinAtMs) this.rejoinAtMs = nowMs + REJOIN_INTERVAL_MS;
    if (this.status === 'reconnecting' && nowMs >= this.rejoinAtMs) this.rejoin();
    else if (nowMs >= this.nextWakeMs) this.advance();
    this.changed();
  }

  protected nowMs(): number {
    return this.world.nowMs;
  }

  protected transmit(datagram: Uint8Array): void {
    this.up.send({ datagram: datagram.slice(), from: this.address }, this.world.nowMs);
  }

  protected changed(): void {
    if (this.status === 'connected') this.rejoinAtMs = 0;
    this.timerMs = Math.min(this.nextWakeMs, this.status === 'reconnecting' ? this.rejoinAtMs : Infinity);
  }
}
