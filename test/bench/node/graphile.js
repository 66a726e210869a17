// Empties graphile-worker's queue with its own worker.

import { Logger, runOnce } from "graphile-worker";

import { options, report, task } from "./task.js";

// Its workers share one local queue, which gets a batch for each of them.
const batching = {
  localQueue: { size: options.batch * options.concurrency },
  completeJobBatchDelay: 0,
};

await runOnce({
  taskList: { task },
  logger: new Logger(() => (level, message) => level === "error" && console.error(message)),
  preset: {
    worker: {
      concurrentJobs: options.concurrency,
      maxPoolSize: options.connections,
      ...(options.batch > 1 ? batching : {}),
    },
  },
});
report();
