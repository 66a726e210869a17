// Sleeping, in a way that a hidden tab does not slow.

const LONGEST_MS = 2 ** 31 - 1;

const timer = new Worker("timer.js");
const sleepers = new Map();
let lastId = 0;

timer.onmessage = ({ data: id }) => {
  sleepers.get(id)();
  sleepers.delete(id);
};

/**
 * @param {number} seconds How long.
 * @returns {Promise<void>} Resolved then.
 */
export function sleep(seconds) {
  return new Promise(resolve => {
    sleepers.set(++lastId, resolve);
    timer.postMessage({ id: lastId, milliseconds: Math.min(1000 * seconds, LONGEST_MS) });
  });
}

/** A sleep that can be cut short.  A ring that finds nobody asleep ends the next sleep at once. */
export class Alarm {
  constructor() {
    this.rung = false;
    this.wake = () => {};
  }

  /** @returns {void} */
  ring() {
    this.rung = true;
    this.wake();
  }

  /**
   * @param {number} [seconds] The longest to wait.  Without it, until the ring.
   * @returns {Promise<void>} Resolved then.
   */
  async wait(seconds) {
    if (!this.rung) {
      await new Promise(resolve => {
        this.wake = resolve;
        if (seconds !== undefined) {
          sleep(seconds).then(resolve);
        }
      });
    }
    this.rung = false;
  }
}
