// What both clients share: their options, and a task that only notes that it ran.

/** @type {{concurrency: number, connections: number, batch: number, nodes: number}} */
export const options = JSON.parse(process.argv[2]);

let jobs = 0;
let start = 0;

/**
 * The clock starts with the first job, so that neither client pays for starting up.
 * @param {{data: string}} payload
 * @returns {{answer: number}}
 */
export function task(payload) {
  if (!payload.data) throw new Error("a job came without its payload");
  if (jobs++ === 0) start = performance.now();
  return { answer: 42 };
}

/** @returns {void} */
export function report() {
  console.log(JSON.stringify({ jobs, seconds: (performance.now() - start) / 1000 }));
}
