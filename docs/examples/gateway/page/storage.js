// What the browser remembers between visits.  Where it may not, the page works until it is closed.

import { parse, stringify } from "./client.js";

// One site may have several gateways, under different paths.
const PREFIX = `fairsched ${new URL(".", location.href).pathname} `;
const unsaved = new Map();

/**
 * @param {string} key A name.
 * @returns {*} What was stored under it by any tab, or null.
 */
export function recall(key) {
  try {
    return unsaved.has(key) ? unsaved.get(key) : parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

/**
 * @param {string} key A name.
 * @param {*} value What to store under it.
 * @returns {void}
 */
export function remember(key, value) {
  try {
    localStorage.setItem(PREFIX + key, stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}
