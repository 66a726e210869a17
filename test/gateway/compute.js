// The jobs of the page's tests.

/**
 * @param {object} job Its payload says what to do.
 * @returns {Promise<*>} The payload, with the checkpoint that the job began from.
 */
export async function compute({ payload, checkpoint, report }) {
  if (payload === "throw") {
    throw new Error("it broke");
  }
  if (payload === "hang") {
    await new Promise(() => {});
  }
  if (payload === "stall" && !checkpoint) {
    report(0.5, () => ({ checkpoint: "halfway" }));
    await new Promise(() => {});
  }
  return payload === "huge" ? "x".repeat(2 ** 20) : { payload, checkpoint };
}
