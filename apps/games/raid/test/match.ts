import { Frame, seededRandom, Simulation } from '#core/sim';
import bot from '../bot.js';
import { SECOND } from '../figures.js';
import game from '../rules.js';

/** The rules alone, with no network, so that a whole match takes a moment. */
export class Match {
  sim;
  w;
  frame;
  bots = [];
  events = [];

  constructor({ seed = 1, players = 1, bots = false, difficulty = 1 } = {}) {
    this.sim = new Simulation(game, { seed, options: { difficulty } });
    this.w = this.sim.world;
    this.frame = new Frame(this.sim.layout);
    for (let player = 1; player <= players; player++) {
      this.frame.seatChanges.push({ change: 'join', player });
      const setInput = (input) => this.setInput(player, input);
      if (bots) this.bots.push(bot({ player, setInput, command() {}, random: seededRandom(seed * 8 + player) }));
    }
    this.step();
  }

  setInput(player, input) {
    const fields = this.sim.layout.input;
    fields.forEach(({ name }, i) => (this.frame.inputs[player * fields.length + i] = Number(input[name] ?? 0)));
  }

  seat(change, player) {
    this.frame.seatChanges.push({ change, player });
    this.step();
  }

  step(beforeClear = () => {}) {
    this.sim.step(this.frame);
    beforeClear();
    this.frame.clear();
    this.events.push(...this.sim.events);
    // A press lasts one tick.
    const fields = this.sim.layout.input;
    for (let i = fields.findIndex(({ name }) => name === 'bomb'); i < this.frame.inputs.length; i += fields.length) {
      this.frame.inputs[i] = 0;
    }
    for (const think of this.bots) think(this.w);
  }

  /** Stops early when `done` holds or the match ends. */
  run(seconds, done = () => false) {
    for (let tick = 0; tick < seconds * SECOND && !this.sim.finished && !done(); tick++) this.step();
    return this;
  }
}
