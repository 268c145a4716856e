// `roomkeep/view`: an optional kit for a game's view, on pixi.js.
export { Controls, MOVE_STICK, type ButtonBinding, type StickBinding } from './controls.js';
export { addElement, cssColor } from './dom.js';
export { Feed } from './feed.js';
export { formatSeconds, Hud, type HudItem, type Spot } from './hud.js';
export { Particles, type Burst } from './particles.js';
export { playerColor, playerName, seatColor, teamColor } from './players.js';
export { melody, Sound, type PlayOptions, type Tone } from './sound.js';
export { Sprites } from './sprites.js';
export { createStage, type Stage, type StageOptions } from './stage.js';
export { Standings } from './standings.js';
