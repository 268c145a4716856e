import { syncClassOf } from '#core/session';
import { cipher } from '#core/sodium';
import { createLobby } from '../../packages/sdk/client/src/lobby.js';
import { SimulatedProcess } from './timeline.js';

const LINKS = [
  { latencyMs: 5, jitterMs: 2, loss: 0 },
  { latencyMs: 30, jitterMs: 20, loss: 0.01 },
  { latencyMs: 80, jitterMs: 60, loss: 0.05 },
];

/** A player's machine, with the production SDK on it. `onAnswer` sees each HTTP exchange that is completed. */
export class Device extends SimulatedProcess {
  readonly link;
  /** The SDK in the present tab. */
  lobby;
  readonly openTab;
  private lastPort = 0;

  constructor(cluster, name, lobbyOptions, onAnswer?) {
    super(cluster.timeline, name);
    const { network, chance } = cluster;
    this.link = chance.pick(LINKS);
    const openRelay = (url, token) => cluster.openRelay(this, url, token);
    const platform = {
      loadSync: syncClassOf,
      cipher,
      nowMs: this.nowMs,
      after: this.after,
      random: chance.random,
      spentTickets: new Set(),
      fetch: async (url, init) => {
        const answer = await cluster.fetch(this, url, init);
        const { status, body, request, process } = answer;
        this.note(`${request.method} ${request.url} at ${process.name}: ${status} ${status < 400 ? '' : body}`);
        this.timeline.guard(() => onAnswer?.(answer));
        return { status, ok: status < 400, json: async () => JSON.parse(body), arrayBuffer: async () => body };
      },
      openUdp: (address, port, listener) => {
        const ownPort = ++this.lastPort;
        const close = network.bind(this, ownPort, (datagram) => listener.datagram(datagram));
        const cancel = this.after(0, () => listener.ready());
        return {
          send: (datagram) => network.sendDatagram(this, ownPort, { address, port }, datagram),
          close: () => (cancel(), close()),
        };
      },
      // The SDK calls it with `new`.
      WebSocket: function (url, token) {
        return openRelay(url, token);
      },
    };
    this.openTab = () => (this.lobby = createLobby(platform, 'http://lobby', lobbyOptions));
    this.openTab();
  }
}
