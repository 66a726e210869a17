// Empties fairsched's queue.  Like graphile-worker, it asks for more while a completion is under way.

import pg from "pg";

import { options, report, task } from "./task.js";

const pool = new pg.Pool({ max: options.connections });

/** @typedef {{lease_id: string, payload: {data: string}}} Lease */

/** @returns {Promise<Lease[]>} */
async function lease() {
  const text = "SELECT lease_id, payload FROM fairsched.lease_jobs($1, $2)";
  const node = Math.floor(Math.random() * options.nodes);
  return (await pool.query({ name: "lease", text, values: [node, options.batch] })).rows;
}

/**
 * @param {Lease[]} leases
 * @returns {Promise<unknown>}
 */
function complete(leases) {
  const text = "SELECT count(*) FROM fairsched.complete_jobs($1, $2)";
  const values = [leases.map((held) => held.lease_id), leases.map((held) => task(held.payload))];
  return pool.query({ name: "complete", text, values });
}

/** @returns {Promise<void>} */
async function work() {
  let leases = await lease();
  while (leases.length > 0) [, leases] = await Promise.all([complete(leases), lease()]);
}

await Promise.all(Array.from({ length: options.concurrency }, work));
await pool.end();
report();
