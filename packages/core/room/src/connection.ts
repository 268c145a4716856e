import { Channel, CONTROL_MESSAGE, encodeControl, Sealer } from '#core/wire';
import type { Cipher, RoomControl } from '#core/wire';
import { TokenBucket } from './token-bucket.js';
import type { Admission, Peer } from './contract.js';
import { PACKET_BURST, PACKET_RATE_FACTOR } from './limits.js';

export const samePeer = (a: Peer | undefined, b: Peer): boolean => a?.port === b.port && a.address === b.address;

/** What one ticket opens. It is known by its id, so it may change address. */
export class ServerConnection {
  readonly id: number;
  readonly tokenHash: string;
  readonly sealer: Sealer;
  readonly packets: TokenBucket;
  /** Both are set once an address has echoed a challenge. */
  peer: Peer | undefined;
  channel: Channel | undefined;
  challenge: { readonly peer: Peer; readonly token: number; readonly firstMs: number; lastMs: number } | undefined;
  /** Once data has come, the ticket is spent: a hello is no longer answered. */
  spent = false;
  lastReceivedMs = 0;
  /** Set once it has been sent its last message. */
  closeByMs: number | undefined;

  constructor({ tokenHash, credentials }: Admission, cipher: Cipher, packetsPerSecond: number) {
    this.id = credentials.connectionId;
    this.tokenHash = tokenHash;
    this.sealer = new Sealer('room', credentials, cipher);
    this.packets = new TokenBucket(PACKET_RATE_FACTOR * Math.max(packetsPerSecond, 60), PACKET_BURST);
  }

  establish(onControl: (message: Uint8Array) => void, rttMs: number): Channel {
    return (this.channel = new Channel(this.sealer, onControl, rttMs));
  }

  tell(control: RoomControl | Uint8Array): void {
    this.channel?.send(CONTROL_MESSAGE, control instanceof Uint8Array ? control : encodeControl(control));
  }
}
