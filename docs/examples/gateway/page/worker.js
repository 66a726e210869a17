// Runs one job at a time, away from the page's thread.

import { compute } from "./compute.js";

const REPORT_MS = 100;

self.onmessage = async ({ data: job }) => {
  let reportedAt = -Infinity;
  const report = (progress, describe = () => ({})) => {
    if (progress >= 1 || performance.now() - reportedAt >= REPORT_MS) {
      self.postMessage({ ...describe(), progress: Math.min(Math.max(progress || 0, 0), 1) });
      reportedAt = performance.now();
    }
  };
  try {
    self.postMessage({ outcome: { result: await compute({ ...job, report }) } });
  } catch (error) {
    self.postMessage({ outcome: { error: String(error), permanent: Boolean(error && error.permanent) } });
  }
};
