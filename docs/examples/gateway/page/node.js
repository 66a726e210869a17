// The browser as a fairsched node: it asks for jobs, keeps their leases and hands in their results.

import { Client, stringify } from "./client.js";
import { Alarm, sleep } from "./clock.js";
import { Slot } from "./slot.js";
import { recall, remember } from "./storage.js";

const WAIT_SECONDS = 2;
const SHORTEST_GAP = 0.1;
const LONGEST_BACKOFF = 15;
const HEARTBEATS_PER_LEASE = 3;
const SAVE_SECONDS = 2;
const FAREWELL_BYTES = 60000; // a browser sends 64 kB in all for a tab that has closed

/**
 * @typedef {object} View
 * @property {function(number, ?object, ?ImageData): void} slot Shows what a slot holds.
 * @property {function(string, ?string): void} status Takes a reason from explain_lease, and its detail.
 *     The other reasons are "connecting", "working", "unreachable" and "too_many_requests".
 * @property {function(): void} completed A result was accepted.
 * @property {function(Error): void} ended The node has stopped by itself.
 */

/** Runs once, from start() to stop(). */
export class BrowserNode {
  /**
   * @param {string} token The node's token.
   * @param {{queues: string[], max_body: number}} about What the gateway says of itself.
   * @param {number} slots How many jobs to run at once.
   * @param {View} view Where to show what happens.
   */
  constructor(token, about, slots, view) {
    this.client = new Client(token, about.max_body);
    this.queues = about.queues;
    this.view = view;
    this.slots = Array.from({ length: slots }, (_, index) =>
      new Slot((slot, preview) => view.slot(index, slot.held, preview)));
    this.running = false;
    this.slotFreed = new Alarm();
    this.leaseTaken = new Alarm();
  }

  /** @returns {void} */
  start() {
    this.running = true;
    this.view.status("connecting");
    for (const task of [this.askForJobs(), this.keepLeases(), this.saveProgress()]) {
      task.catch(error => this.end(error));
    }
  }

  /**
   * Gives the jobs back with their checkpoints.  It sends everything at once, so a closing tab can call it.
   * @returns {Promise} Resolved when the gateway has answered, or failed to.
   */
  stop() {
    let room = FAREWELL_BYTES;
    const farewell = (name, fields, shorter) => {
      const bytes = sizeOf(fields);
      const fits = bytes <= room;
      room -= fits ? bytes : 0;
      return this.client.call(name, fits ? fields : shorter || fields, fits || Boolean(shorter));
    };

    const calls = [this.client.call("drain", {}, true)];
    for (const { lease: { lease_id }, outcome, progress, checkpoint } of this.jobs()) {
      if (outcome) {
        remember("unsent", { ...recall("unsent"), [lease_id]: outcome });
        calls.push(farewell("error" in outcome ? "fail" : "complete", { lease_id, ...outcome }));
      } else {
        calls.push(farewell("release", { lease_id, progress: progress || null, checkpoint }, { lease_id }));
      }
    }
    this.halt();
    return Promise.allSettled(calls);
  }

  /**
   * @param {Error} error Why the node cannot go on.
   * @returns {void}
   */
  end(error) {
    if (this.running) {
      // The jobs of a node that was replaced are now its successor's.
      if (error.code === "replaced") {
        this.halt();
      } else {
        this.stop();
      }
      this.view.ended(error);
    }
  }

  /** @returns {void} */
  halt() {
    this.running = false;
    for (const slot of this.slots) {
      slot.free();
      slot.dismissWorker();
    }
    this.slotFreed.ring();
    this.leaseTaken.ring();
  }

  /** @returns {object[]} What the slots hold. */
  jobs() {
    return this.slots.map(slot => slot.held).filter(Boolean);
  }

  /**
   * Repeats a call until the gateway answers it, or the node stops.
   * @param {string} name A call that is safe to repeat.
   * @param {object} [fields] Its fields.
   * @returns {Promise<object>} The reply.
   */
  async insist(name, fields) {
    for (let failures = 0; this.running; failures++) {
      try {
        const reply = await this.client.call(name, fields);
        if (failures > 0 && this.running) {
          this.view.status("connecting");
        }
        return reply;
      } catch (error) {
        await this.backOff(error, failures);
      }
    }
    throw new Error("the node has stopped");
  }

  /**
   * @param {Error} error Why a call failed.  It is thrown again unless waiting may help.
   * @param {number} failures How many failed just before it.
   * @returns {Promise<void>} Resolved when it is time to try again.
   */
  async backOff(error, failures) {
    if (!error.passing || !this.running) {
      throw error;
    }
    this.view.status(error.status === 429 ? "too_many_requests" : "unreachable");
    await sleep(Math.max(error.retryAfter, Math.min(2 ** failures, LONGEST_BACKOFF) * jitter()));
  }

  /**
   * Registers, and takes up what a crash, another tab or a lost reply has left with this node.
   * @returns {Promise<void>} Resolved then.
   */
  async join() {
    await this.insist("register", { capacity: this.slots.length, slots: this.slots.length });
    for (const [leaseId, outcome] of Object.entries(recall("unsent") || {})) {
      await this.handIn(leaseId, outcome);
    }
    remember("unsent", null);
    await this.take((await this.insist("held")).leases);
  }

  /** @returns {Promise<void>} Resolved when the node has stopped. */
  async askForJobs() {
    let joined = false;
    let failures = 0;
    while (this.running) {
      if (!joined) {
        await this.join();
      }
      try {
        joined = await this.ask();
        failures = 0;
      } catch (error) {
        // An admin may have removed the node.  If it is the queue that is gone, the next 404 ends it.
        if (error.status !== 404 || failures > 0) {
          await this.backOff(error, failures);
        }
        joined = false;
        failures++;
      }
    }
  }

  /** @returns {Promise<boolean>} When it is time to ask again, whether the node is still registered. */
  async ask() {
    const free = this.slots.length - this.jobs().length;
    if (free === 0) {
      await this.slotFreed.wait();
      return true;
    }
    const reply = await this.client.call("lease", { max_jobs: free, queues: this.queues, wait: WAIT_SECONDS });
    await this.take(reply.leases);
    if (reply.leases.length === 0 && this.running) {
      this.view.status(reply.reason, reply.detail);
      await this.slotFreed.wait(Math.max(reply.retry_after * jitter(), SHORTEST_GAP));
    }
    // The farewell of the page before a reload can arrive after this one has registered.
    return reply.reason !== "draining";
  }

  /**
   * @param {object[]} leases Each is started, unless it is in hand already.  Those with no slot go back.
   * @returns {Promise<void>} Resolved then.
   */
  async take(leases) {
    for (const lease of leases.filter(({ lease_id }) => this.jobs().every(job => job.lease.lease_id !== lease_id))) {
      const slot = this.running && this.slots.find(({ held }) => !held);
      if (slot) {
        this.work(slot, slot.take(lease)).catch(error => this.end(error));
        this.leaseTaken.ring();
        this.view.status("working");
      } else {
        // If this fails, the lease expires.
        await this.client.call("release", { lease_id: lease.lease_id }).catch(() => {});
      }
    }
  }

  /**
   * @param {Slot} slot A slot.
   * @param {object} job What it has just taken.  Whenever it holds something else, the job was abandoned.
   * @returns {Promise<void>} Resolved when the slot is done with the job.
   */
  async work(slot, job) {
    const details = await this.insist("details", { lease_id: job.lease.lease_id });
    if (slot.held === job && details.project !== null) {
      await slot.compute(details);
    }
    if (slot.held === job && job.outcome && await this.handIn(job.lease.lease_id, job.outcome)) {
      this.view.completed();
    }
    if (slot.held === job) {
      slot.free();
      this.slotFreed.ring();
    }
  }

  /**
   * @param {string} lease_id A lease.
   * @param {object} outcome Its result or its error.
   * @returns {Promise<boolean>} Whether a result was accepted.
   */
  async handIn(lease_id, outcome) {
    if ("error" in outcome) {
      await this.insist("fail", { lease_id, ...outcome, error: outcome.error.slice(0, 2000) });
      return false;
    }
    try {
      return (await this.insist("complete", { lease_id, ...outcome })).accepted;
    } catch (error) {
      if (!isAboutTheValue(error)) {
        throw error;
      }
      return this.handIn(lease_id, { error: `bad result: ${error.message}` });
    }
  }

  /** @returns {Promise<void>} Resolved when the node has stopped. */
  async keepLeases() {
    let sentAt = 0;
    while (this.running) {
      const jobs = this.jobs();
      const now = performance.now() / 1000;
      const due = sentAt + Math.min(...jobs.map(job => job.lease.lease_duration)) / HEARTBEATS_PER_LEASE;
      if (jobs.length === 0 || now < due) {
        await this.leaseTaken.wait(jobs.length === 0 ? undefined : due - now);
        continue;
      }
      sentAt = now;
      const good = (await this.insist("heartbeat", { lease_ids: jobs.map(job => job.lease.lease_id) })).lease_ids;
      jobs.filter(job => !good.includes(job.lease.lease_id)).forEach(job => this.abandon(job));
    }
  }

  /** @returns {Promise<void>} Resolved when the node has stopped. */
  async saveProgress() {
    for (await sleep(SAVE_SECONDS); this.running; await sleep(SAVE_SECONDS)) {
      for (const job of this.jobs().filter(({ outcome, progress }) => !outcome && progress > 0)) {
        const { lease: { lease_id }, progress, checkpoint } = job;
        try {
          if (!(await this.insist("progress", { lease_id, progress, checkpoint })).accepted) {
            this.abandon(job);
          }
        } catch (error) {
          // A job can finish without its checkpoint.
          if (!isAboutTheValue(error)) {
            throw error;
          }
        }
        if (job.checkpoint === checkpoint) {
          job.checkpoint = undefined;
        }
      }
    }
  }

  /**
   * @param {object} job One whose lease has ended.
   * @returns {void}
   */
  abandon(job) {
    const slot = this.slots.find(({ held }) => held === job);
    if (slot && !job.outcome) {
      slot.free();
      this.slotFreed.ring();
    }
  }
}

/**
 * @param {Error} error Why a call failed.
 * @returns {boolean} Whether it was the result or checkpoint that the gateway refused.
 */
function isAboutTheValue(error) {
  return error.status === 400 || error.status === 413;
}

/**
 * @param {object} fields A call's fields.
 * @returns {number} The bytes of its body, or Infinity if it has none.
 */
function sizeOf(fields) {
  try {
    return new Blob([stringify(fields)]).size;
  } catch {
    return Infinity;
  }
}

/** @returns {number} A little under 1, so that tabs do not ask in step. */
function jitter() {
  return 0.8 + 0.2 * Math.random();
}
