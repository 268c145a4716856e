// The workload of examples/drift, on whatever objects `field` keeps: the server's state, or a client's plain copy.
const EDGE = 16383;
const LIFE_TICKS = 120;
const [JITTER, STILL] = [1, 2];

export class Drift {
  tick = 0;
  #random = 1;
  #nextId = 0;
  #lanes;

  /** `field` has `add(id, values)`, which returns the rock, and `remove(id)`. */
  constructor({ rocks, motion }, field) {
    this.motion = motion;
    this.field = field;
    this.#lanes = Array.from({ length: rocks }, () => this.#spawn());
  }

  step() {
    const { motion } = this;
    this.tick++;
    for (let lane = 0; lane < this.#lanes.length; lane++) {
      if (motion === STILL && lane % 20 !== 0) continue;
      const body = this.#lanes[lane];
      if ((lane + this.tick) % LIFE_TICKS === 0) {
        this.field.remove(body.id);
        this.#lanes[lane] = this.#spawn();
        continue;
      }
      if (motion === JITTER) {
        body.vx = this.#between(-32, 31);
        body.vy = this.#between(-32, 31);
      } else if (lane % 5 === 0) {
        body.vx += this.#between(-1, 1);
        body.vy += this.#between(-1, 1);
      }
      body.rock.x = (body.rock.x + body.vx) & EDGE;
      body.rock.y = (body.rock.y + body.vy) & EDGE;
    }
  }

  #spawn() {
    const id = String(this.#nextId++);
    const values = { x: this.#between(0, EDGE), y: this.#between(0, EDGE), kind: this.#between(0, 7), health: 100 };
    return { id, rock: this.field.add(id, values), vx: this.#between(-32, 31), vy: this.#between(-32, 31) };
  }

  #between(min, max) {
    this.#random = (Math.imul(this.#random, 1664525) + 1013904223) | 0;
    return min + Math.floor(((this.#random >>> 8) / 2 ** 24) * (max - min + 1));
  }
}
