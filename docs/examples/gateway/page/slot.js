// One Web Worker, and the job that it has in hand.

/**
 * @typedef {object} Held
 * @property {object} lease As the gateway sent it.
 * @property {?string} project Null until the details have come.
 * @property {number} progress From 0 to 1.
 * @property {*} checkpoint The latest that the job gave, if it is not yet saved.
 * @property {?object} outcome Once it has finished: a `result`, or an `error` and `permanent`.
 */

export class Slot {
  /** @param {function(Slot, ?ImageData): void} show Called whenever there is something new to see. */
  constructor(show) {
    this.show = show;
    this.worker = null;
    /** @type {?Held} */
    this.held = null;
    this.finish = () => {};
  }

  /**
   * @param {object} lease A lease for this slot, which must be free.
   * @returns {Held} The job, which stays in `held` until it is handed in or abandoned.
   */
  take(lease) {
    this.held = { lease, project: null, progress: 0, checkpoint: undefined, outcome: null };
    return this.held;
  }

  /**
   * @param {object} details The lease's details.
   * @returns {Promise<void>} Resolved when the job has an outcome or is abandoned.  It rejects if the
   *     worker cannot be loaded, which is not the job's fault.
   */
  compute({ project, progress, checkpoint, inputs }) {
    const held = Object.assign(this.held, { project, progress: progress || 0 });
    this.show(this, null);
    this.worker = this.worker || new Worker("worker.js", { type: "module" });
    return new Promise((resolve, reject) => {
      this.finish = resolve;
      this.worker.onmessage = ({ data: { preview, ...news } }) => {
        Object.assign(held, news);
        this.show(this, preview);
        if (held.outcome) {
          resolve();
        }
      };
      this.worker.onerror = event => reject(new Error(event.message || "the worker could not be loaded"));
      this.worker.postMessage({ payload: held.lease.payload, checkpoint, inputs });
    });
  }

  /** @returns {void} */
  free() {
    if (this.worker && this.held && !this.held.outcome) {
      this.dismissWorker();
    }
    this.held = null;
    this.finish();
    this.show(this, null);
  }

  /** @returns {void} */
  dismissWorker() {
    if (this.worker) {
      this.worker.onmessage = null;
      this.worker.terminate();
      this.worker = null;
    }
  }
}
