// The page's controls: signing up, starting and stopping.

import { Client } from "./client.js";
import { BrowserNode } from "./node.js";
import { recall, remember } from "./storage.js";
import * as view from "./view.js";

const { byId } = view;
const MAX_SLOTS = 16;
const SHORTEST_REFRESH = 1;

/** @type {?BrowserNode} */
let node = null;
let completed = 0;

/** @returns {Promise<object>} What the gateway says of itself, which is also put on the page. */
async function fetchAbout() {
  const about = await fetch("about").then(response => (response.ok ? response.json() : null)).catch(() => null);
  if (!about) {
    throw new Error("the gateway cannot be reached");
  }
  view.showAbout(about);
  return about;
}

/** @returns {Promise<void>} Resolved when the account and its credit are on the page. */
async function fetchCredit() {
  const member = recall("member");
  view.showAccount(member && member.account);
  if (member) {
    view.showCredit(await new Client(member.token).call("credit"));
  }
}

/** @returns {Promise<void>} Resolved when the next refresh has been arranged. */
async function refresh() {
  const [about] = document.hidden ? [] : await Promise.allSettled([fetchAbout(), fetchCredit()]);
  setTimeout(refresh, 1000 * Math.max(about && about.value ? about.value.refresh : 5, SHORTEST_REFRESH));
}

/** @returns {Promise<{account: string, token: string}>} A new account, or that of the token typed in. */
async function signUp() {
  const token = byId("token").value.trim();
  if (token && !/^[0-9a-f]{64}$/.test(token)) {
    throw new Error("a token has 64 letters and digits");
  }
  const reply = await (token ? new Client(token).call("credit")
    : new Client().call("signup", { account: byId("name").value, invitation: byId("invitation").value }));
  const member = { account: reply.account, token: token || reply.token };
  remember("member", member);
  byId("token").value = "";
  return member;
}

/** @returns {Promise<void>} Resolved when the node is running. */
async function start() {
  const about = await fetchAbout();
  const { account, token } = recall("member") || await signUp();
  const slots = Number(byId("cores").value);
  remember("slots", slots);
  view.showAccount(account);
  view.showSlots(slots);
  setNode(new BrowserNode(token, about, slots, {
    slot: view.showSlot,
    status: view.showStatus,
    completed: () => view.showCompleted(++completed),
    ended,
  }));
  node.start();
}

/** @returns {Promise<void>} Resolved when the jobs have been given back. */
async function stop() {
  if (node) {
    const stopped = node.stop();
    setNode(null);
    view.showStatus("stopped");
    await stopped;
  }
}

/**
 * @param {Error} error Why the node stopped by itself.
 * @returns {void}
 */
function ended(error) {
  setNode(null);
  if (error.code === "bad_token") {
    remember("member", null);
    view.showAccount(null);
  }
  if (error.code === "replaced") {
    view.showStatus("replaced");
  } else {
    view.showStatus("failed", error.message);
  }
}

/**
 * @param {?BrowserNode} running The node, if there now is one.
 * @returns {void}
 */
function setNode(running) {
  node = running;
  byId("start").textContent = node ? "Stop" : "Start";
  byId("start").classList.toggle("quiet", Boolean(node));
  byId("cores").disabled = Boolean(node);
}

/** @returns {Promise<void>} Resolved when a further token is on the page. */
async function addDevice() {
  const { token } = await new Client(recall("member").token).call("token");
  Object.assign(byId("new-token"), { value: token, hidden: false }).select();
}

/**
 * Keeps a button from being pressed twice, and shows why its action failed.
 * @param {HTMLButtonElement} button The button.
 * @param {function(): Promise} action What it does.
 * @returns {Promise<void>} Resolved when that is done.
 */
async function press(button, action) {
  if (button.getAttribute("aria-disabled") === "true") {
    return;
  }
  button.setAttribute("aria-disabled", "true");
  byId("problem").textContent = "";
  try {
    await action();
  } catch (error) {
    byId("problem").textContent = view.sentence(error.message);
  }
  button.setAttribute("aria-disabled", "false");
}

const cores = Math.min(navigator.hardwareConcurrency || 1, MAX_SLOTS);
byId("cores").append(...Array.from({ length: cores }, (_, index) => new Option(`${index + 1} of ${cores}`, index + 1)));
byId("cores").value = Math.min(recall("slots") || Math.ceil(cores / 2), cores);
byId("name").value = `volunteer ${Math.floor(100000 + 900000 * Math.random())}`;
view.showSlots(Number(byId("cores").value));
view.showAccount((recall("member") || {}).account);
view.showStatus("idle");

byId("controls").addEventListener("submit", event => {
  event.preventDefault();
  press(byId("start"), node ? stop : start);
});
byId("cores").addEventListener("change", () => view.showSlots(Number(byId("cores").value)));
byId("make-token").addEventListener("click", () => press(byId("make-token"), addDevice));
window.addEventListener("pagehide", stop);
byId("start").disabled = false;
refresh();
