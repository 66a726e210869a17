// Calls to the gateway, in JSON that keeps large integers.

const TIMEOUT_MS = 120000;
const UNREACHABLE = 0;

/** A call that the gateway refused, or that did not reach it. */
export class Refusal extends Error {
  /**
   * @param {number} status The HTTP status, or 0.
   * @param {{error: ?string, message: ?string}} body The gateway's explanation.
   * @param {number} retryAfter The seconds to wait, or 0 if it did not say.
   */
  constructor(status, body, retryAfter) {
    super(body.message || "the gateway cannot be reached");
    this.status = status;
    this.code = body.error;
    this.retryAfter = retryAfter;
    this.passing = status === UNREACHABLE || status === 408 || status === 429 || status >= 500;
  }
}

/**
 * @param {string} text JSON.
 * @returns {*} Its value, with a BigInt for each integer that a Number would round, if the browser can.
 */
export function parse(text) {
  return JSON.parse(text, (_key, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && context && /^-?\d+$/.test(context.source)
      ? BigInt(context.source) : value);
}

/**
 * @param {*} value What may contain a BigInt.
 * @returns {string} Its JSON.
 */
export function stringify(value) {
  return JSON.stringify(value, (_key, part) => (typeof part === "bigint" ? JSON.rawJSON(String(part)) : part));
}

/** One program's use of a token. */
export class Client {
  /**
   * @param {string} [token] None is needed to sign up.
   * @param {number} [maxBody] The gateway's limit.  Its refusal of a long upload can look like an outage.
   */
  constructor(token, maxBody = Infinity) {
    this.maxBody = maxBody;
    this.headers = {
      "Content-Type": "application/json",
      "Fairsched-Instance": crypto.getRandomValues(new Uint32Array(3)).join("-"),
      ...(token ? { Authorization: `Bearer ${token}` } : {}),
    };
  }

  /**
   * @param {string} name The call.
   * @param {object} [fields] Its fields.
   * @param {boolean} [keepalive] Whether the request should outlive the tab.
   * @returns {Promise<object>} The reply.  It rejects with a Refusal.
   */
  async call(name, fields = {}, keepalive = false) {
    let body, response, reply;
    try {
      body = stringify(fields);
    } catch (error) {
      throw new Refusal(400, { message: error.message }, 0);
    }
    if (new Blob([body]).size > this.maxBody) {
      throw new Refusal(413, { message: `a body may have ${this.maxBody} bytes` }, 0);
    }
    try {
      response = await fetch(`v1/${name}`, {
        method: "POST", headers: this.headers, body, keepalive, signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      reply = parse(await response.text());
    } catch {
      // A proxy's error page has a status, but no JSON.
      throw new Refusal(response && !response.ok ? response.status : UNREACHABLE, {}, 0);
    }
    if (!response.ok) {
      throw new Refusal(response.status, reply, Number(response.headers.get("Retry-After")) || 0);
    }
    return reply;
  }
}
