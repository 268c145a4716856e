import { randomBytes } from 'node:crypto';
import type { WebSocket } from 'ws';
import { newCredentials, type Credentials } from '#core/wire';
import { FAREWELL_MS, MAX_RELAY_SOCKETS_PER_SEAT, MAX_SPECTATORS } from './limits.js';

const CONNECTION_IDS = 0xffff;

interface Line {
  seatId: number | undefined;
  tickets: number;
  sockets: Set<WebSocket>;
}

/**
 * Each seat's way into the match: its tickets and its relay sockets. A line has connection ids of its own,
 * so that however many tickets one player asks for, none has the id of another's connection.
 */
export class Lines {
  private readonly lines: Line[] = [];
  private readonly maxLines: number;

  constructor(maxPlayers: number) {
    this.maxLines = maxPlayers + MAX_SPECTATORS;
  }

  newCredentials(seatId: number): Credentials {
    const line = this.lineOf(seatId);
    const idsPerLine = Math.floor(CONNECTION_IDS / this.maxLines);
    return newCredentials(randomBytes, 1 + this.lines.indexOf(line) * idsPerLine + (line.tickets++ % idsPerLine));
  }

  addSocket(seatId: number, socket: WebSocket): void {
    const { sockets } = this.lineOf(seatId);
    if (sockets.size >= MAX_RELAY_SOCKETS_PER_SEAT) {
      const [oldest] = sockets;
      sockets.delete(oldest);
      oldest.terminate();
    }
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  }

  free(seatId: number): void {
    const line = this.lines.find((other) => other.seatId === seatId);
    if (!line) return;
    for (const socket of line.sockets) setTimeout(() => socket.terminate(), FAREWELL_MS).unref();
    line.seatId = undefined;
    line.sockets = new Set();
  }

  private lineOf(seatId: number): Line {
    let line = this.lines.find((other) => other.seatId === seatId) ?? this.lines.find((other) => !other.seatId);
    if (!line) this.lines.push((line = { seatId, tickets: 0, sockets: new Set() }));
    line.seatId = seatId;
    return line;
  }
}
