// Getting into a room and staying there: joining, the invitation, a reload, and a front end that is out of date.
import { type Connection, connect, LobbyError, type StoredSeat } from 'roomkeep/client';
import game, { type TumbleSchema } from '../rules.js';
import { readControls } from './controls.js';
import { byId, showMatch, showNotice, winnerText } from './hud.js';
import { createPicture } from './picture.js';

type Match = Connection<TumbleSchema>;

const lobby = connect(import.meta.env.VITE_SERVER_URL ?? 'http://localhost:8080');
/** With these the connection predicts, and says when the room's rules are others. */
const rules = { game, build: import.meta.env.BUILD as string };
/** For each tab, so that a second tab is a second player. */
const SEAT_KEY = 'tumble-seat';

const entry = byId<HTMLFormElement>('entry');
const canvas = document.querySelector('canvas')!;
const draw = createPicture(canvas);
let match: Match | undefined;

async function join(name: string): Promise<Match> {
  const code = new URLSearchParams(location.search).get('code');
  if (code) return lobby.join((await lobby.find(code)).id, { name, code, ...rules });
  const { room, creatorKey } = await lobby.create({ game: 'tumble', private: true });
  return lobby.join(room.id, { name, creatorKey, ...rules });
}

async function enter(connecting: Promise<Match>): Promise<void> {
  entry.hidden = true;
  showNotice('Connecting…');
  try {
    play(await connecting);
  } catch (error) {
    if (!(error instanceof LobbyError)) throw error;
    // The seat is kept for these two, since a reload may still get into it.
    if (error.code === 'outdated_client') return askToUpdate();
    if (error.code === 'unreachable') return showNotice(error.message, 'Try again', () => location.reload());
    returnToEntry(error.message);
  }
}

function play(connection: Match): void {
  const { room, token, code } = connection.seat;
  const seat: StoredSeat = { room: { id: room.id }, token };
  sessionStorage.setItem(SEAT_KEY, JSON.stringify(seat));
  history.replaceState(null, '', `?code=${code}`);
  byId<HTMLInputElement>('invitation').value = location.href;
  showNotice();
  match = connection;

  // The SDK rejoins by itself, through a lost network or a restart of the server.
  let isOutdated = false;
  connection.on('status', (status) => isOutdated || showNotice(status === 'reconnecting' ? 'Reconnecting…' : ''));
  connection.on('build', () => {
    isOutdated = true;
    askToUpdate();
  });
  connection.on('closed', (reason) => {
    if (reason === 'incompatible') return askToUpdate();
    if (reason !== 'finished') return returnToEntry(reason === 'left' ? '' : `The match is over for you: ${reason}.`);
    const again = async () => lobby.enter(await lobby.playAgain(seat), rules);
    showNotice(winnerText(connection.result!), 'Play again', () => void enter(again()));
  });
}

function askToUpdate(): void {
  showNotice('There is a new version of Tumble. Please update.', 'Update', () => location.reload());
}

function returnToEntry(why = ''): void {
  match = undefined;
  sessionStorage.removeItem(SEAT_KEY);
  history.replaceState(null, '', location.pathname);
  entry.hidden = false;
  showNotice(why);
}

const nextInput = readControls(canvas);
requestAnimationFrame(function frame() {
  if (match?.status === 'connected') match.setInput(nextInput());
  const scene = match?.scene();
  draw(scene);
  showMatch(scene, match?.roster());
  requestAnimationFrame(frame);
});

entry.addEventListener('submit', (event) => {
  event.preventDefault();
  void enter(join(new FormData(entry).get('player') as string));
});
byId('leave').addEventListener('click', () => {
  void match?.leave();
  returnToEntry();
});

const stored = sessionStorage.getItem(SEAT_KEY);
if (stored) void enter(lobby.rejoin(JSON.parse(stored) as StoredSeat, rules));
else entry.hidden = false;
