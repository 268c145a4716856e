// The score, the clock, and the referee's calls.
import type { Scene } from 'roomkeep/client';
import { addElement, cssColor, formatSeconds, teamColor } from 'roomkeep/view';
import type { Hud, Sound } from 'roomkeep/view';
import { ballOf } from '../physics.js';
import { goalsField, TEAM_NAMES, TICK_RATE } from '../schema.js';
import type { Pitch } from '../schema.js';
import { INK } from './art.js';
import { COUNT, FINAL_WHISTLE, WHISTLE } from './sounds.js';

const LAST_SECONDS = 10;
const URGENT_COLOR = 0xffe45c;

/** Returns what to call on each frame. */
export function createScoreboard(hud: Hud, sound: Sound): (scene: Scene<Pitch>) => void {
  const board = addElement(
    hud.stack('top-left'),
    'div',
    'display:flex;border-radius:.5em;overflow:hidden;box-shadow:0 2px 10px #000a;text-shadow:none;text-align:center',
  );
  const addTeam = (team: number) => {
    const side = addElement(
      board,
      'div',
      `width:4em;padding:.15em 0;color:${INK};background:${cssColor(teamColor(team))}`,
    );
    addElement(side, 'div', 'font-size:max(12px,.8em)', TEAM_NAMES[team - 1]);
    return addElement(side, 'div', 'font-size:1.6em;font-weight:800;line-height:1');
  };
  const ember = addTeam(1);
  const clock = addElement(
    board,
    'div',
    `width:3.9em;display:grid;place-items:center;font-size:1.2em;background:${INK}`,
  );
  const tide = addTeam(2);
  const note = hud.text('top-left', 0.85);
  const write = (element: HTMLElement, text: string) => element.textContent !== text && (element.textContent = text);
  let lastCall: string | undefined;

  /** The call for this moment of the match. Each is made once, when it differs from the one before. */
  function callFor(scene: Scene<Pitch>, secondsLeft: number): { key: string; make?(): void } {
    const { decided, winningTeam, overtime, lineUpAt, kickOffAt } = scene.match;
    const say = (text: string, tones = COUNT, color = 0xffffff, seconds = 0.7) => ({
      key: text,
      make() {
        hud.announce(text, color, seconds, 3.6);
        sound.play(tones);
      },
    });
    if (decided) {
      const text = winningTeam ? `${TEAM_NAMES[winningTeam - 1]} wins` : 'A draw';
      return say(text, FINAL_WHISTLE, winningTeam ? teamColor(winningTeam) : 0xffffff, 3);
    }
    const count = scene.Ball.countdown[ballOf(scene)];
    if (count > 0) return count > 3 ? { key: '' } : say(String(count));
    if (scene.tick <= lineUpAt) return overtime ? say('Overtime', WHISTLE, URGENT_COLOR, 2.5) : { key: '' };
    if (scene.tick < kickOffAt + TICK_RATE) return say('Go!', WHISTLE);
    return secondsLeft > LAST_SECONDS
      ? { key: '' }
      : { key: `${secondsLeft} left`, make: () => sound.play(COUNT, { volume: 0.5 }) };
  }

  return (scene) => {
    const { endsAt, kickOffAt, overtime } = scene.match;
    const secondsLeft = Math.ceil((endsAt - Math.max(scene.tick, kickOffAt)) / TICK_RATE);
    [ember, tide].forEach((goals, index) => write(goals, String(scene.match[goalsField(index + 1)])));
    write(clock, formatSeconds(secondsLeft));
    clock.style.color = cssColor(overtime || secondsLeft <= LAST_SECONDS ? URGENT_COLOR : 0xffffff);
    const opposed = new Set(scene.players().map((player) => scene.team(player))).size > 1;
    note.set(
      !opposed ? 'No opponents: the match will end' : overtime ? 'Overtime: next goal wins' : null,
      URGENT_COLOR,
    );

    const { key, make } = callFor(scene, secondsLeft);
    if (key !== lastCall) make?.();
    lastCall = key;
  };
}
