import { defineGame, predicted } from 'roomkeep/game';
import { collide, countDown, move, playBall, run } from './physics.js';
import { awardGoals, creditTouches, join, keepTime, start } from './referee.js';
import { schema } from './schema.js';

export const about = {
  title: 'Pitch',
  description: 'Quick football for two teams of up to four. Pass, bend it in, or bank it off the wall.',
  controls: 'WASD or the arrows run, Space kicks and Shift sprints. Hold Space on the way to the ball for a hard shot.',
  touchControls: 'Drag on the left to run. Tap Kick to pass, or hold it on the way to the ball for a hard shot.',
};

export default defineGame(schema, {
  start,
  join,
  systems: [
    predicted(countDown),
    predicted(run),
    predicted(playBall),
    predicted(move),
    predicted(collide),
    creditTouches,
    awardGoals,
    keepTime,
  ],
});
