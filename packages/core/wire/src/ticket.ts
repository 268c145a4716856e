import { MalformedError } from './bits.js';

const PROTOCOL_VERSION = 2;
const KEY_BYTES = 32;
const KEYS_OFFSET = 3;

/** The room speaks another version of the protocol than this client. */
export class ProtocolVersionError extends MalformedError {}

/** The secrets of one connection. They are never saved: a key used twice would repeat its nonces. */
export interface Credentials {
  /** 1 to 65,535, and different for each of a room's live connections. */
  readonly connectionId: number;
  /** Seals what the client sends. */
  readonly clientKey: Uint8Array;
  /** Seals what the room sends. */
  readonly serverKey: Uint8Array;
}

export function newCredentials(randomBytes: (count: number) => Uint8Array, connectionId: number): Credentials {
  return { connectionId, clientKey: randomBytes(KEY_BYTES), serverKey: randomBytes(KEY_BYTES) };
}

/** Every version's ticket is 67 bytes with the version first, so that any client can tell that it is outdated. */
export function encodeTicket({ connectionId, clientKey, serverKey }: Credentials): string {
  return btoa(
    String.fromCharCode(PROTOCOL_VERSION, connectionId & 0xff, connectionId >> 8, ...clientKey, ...serverKey),
  );
}

export function decodeTicket(ticket: string): Credentials {
  if (!/^[A-Za-z0-9+/]{90}==$/.test(ticket)) throw new MalformedError('this is not a Roomkeep ticket');
  const bytes = Uint8Array.from(atob(ticket), (character) => character.charCodeAt(0));
  if (bytes[0] !== PROTOCOL_VERSION) {
    throw new ProtocolVersionError(
      `the ticket is for protocol ${bytes[0]}, and this client speaks ${PROTOCOL_VERSION}`,
    );
  }
  return {
    connectionId: bytes[1] | (bytes[2] << 8),
    clientKey: bytes.slice(KEYS_OFFSET, KEYS_OFFSET + KEY_BYTES),
    serverKey: bytes.slice(KEYS_OFFSET + KEY_BYTES),
  };
}
