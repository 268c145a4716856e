// The messages between a gateway's process and its supervisor.

export interface UdpEndpoint {
  /** A name or an IP address. */
  readonly host: string;
  readonly port: number;
}

/** The process's only argument, as JSON. It takes the first port of the range that is free. */
export interface GatewayConfig {
  readonly ports: { readonly first: number; readonly last: number };
  readonly bind: string | undefined;
}

export const PEER_CLOSE_REASONS = ['closed', 'never_opened', 'room_silent', 'replaced', 'junk', 'crashed'] as const;
export type PeerCloseReason = (typeof PEER_CLOSE_REASONS)[number];

/** Since the last report. `dropped` were for a client that was silent, or whose send buffer was full. */
export interface PacketCounts {
  toRoom: number;
  toClient: number;
  dropped: number;
}

export type ToGateway =
  | { readonly type: 'offer'; readonly peerId: number; readonly sdp: string; readonly room: UdpEndpoint }
  | { readonly type: 'close'; readonly peerId: number; readonly reason: PeerCloseReason };

export type FromGateway =
  | { readonly type: 'listening'; readonly port: number }
  | { readonly type: 'failed'; readonly problem: string; readonly permanent: boolean }
  | { readonly type: 'answer'; readonly peerId: number; readonly sdp: string }
  | { readonly type: 'opened'; readonly peerId: number }
  | { readonly type: 'closed'; readonly peerId: number; readonly reason: PeerCloseReason }
  | { readonly type: 'report'; readonly packets: PacketCounts; readonly utilization: number };
