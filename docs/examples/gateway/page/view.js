// Puts things on the page.  Whatever comes from the gateway goes in as text, never as HTML.

const REASONS = {
  idle: ["Ready when you are", "Nothing runs until you press Start."],
  connecting: ["Connecting", "Saying hello to the gateway."],
  working: ["Working", "Leave this tab open. If you close it, your jobs go on elsewhere."],
  stopped: ["Stopped", "Your unfinished jobs have gone back to the queue."],
  replaced: ["Stopped", "Another tab has taken over. Press Start to work here instead."],
  failed: ["Stopped", ""],
  ready: ["Waiting", "A job is on its way."],
  no_jobs: ["Waiting", "There are no jobs just now. The next one starts by itself."],
  not_your_turn: ["Waiting", "Jobs are scarce, and others are ahead of you in the line."],
  at_limit: ["Waiting", "As many jobs are running as are allowed."],
  over_share: ["Waiting", "You have had your share for now."],
  not_eligible: ["Waiting", "The jobs that are ready are for other computers."],
  paused: ["Waiting", "The work is paused."],
  unhealthy: ["Waiting", "This browser was reported as unhealthy."],
  draining: ["Waiting", "This browser is about to join again."],
  unapproved: ["Waiting", "The operator has to approve this browser first."],
  disabled: ["Waiting", "The operator has turned this browser or account off."],
  quarantined: ["Waiting", "Several jobs failed here, so this browser is resting for a while."],
  unreachable: ["Waiting", "The server cannot be reached. Your results are kept until it is back."],
  too_many_requests: ["Waiting", "The gateway has asked this browser to slow down."],
};

const IDLE_AFTER_MS = 500; // so that a slot does not flicker between jobs

const number = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });

/**
 * @param {string} id An element's id.
 * @returns {HTMLElement} The element.
 */
export function byId(id) {
  return document.getElementById(id);
}

/**
 * @param {string} id A template's id.
 * @returns {HTMLElement} A new copy of its element.
 */
function copyOf(id) {
  return byId(id).content.firstElementChild.cloneNode(true);
}

/**
 * @param {Element} element An element.  A screen reader repeats it whenever it is written.
 * @param {string} text What it should say.
 * @returns {void}
 */
function say(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/**
 * @param {string} reason A key of REASONS.
 * @param {?string} [detail] A further sentence.
 * @returns {void}
 */
export function showStatus(reason, detail) {
  const busy = document.querySelector(".slot.busy") && reason !== "unreachable";
  const [headline, why] = REASONS[busy ? "working" : reason] || ["Waiting", reason];
  byId("status").dataset.state = headline.toLowerCase();
  say(byId("headline"), headline);
  say(byId("why"), busy || !detail ? why : `${why} ${sentence(detail)}`.trim());
}

/**
 * @param {string} text A message.
 * @returns {string} The same, with a capital and a full stop.
 */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

/**
 * @param {number} count How many slots to show, all empty.
 * @returns {void}
 */
export function showSlots(count) {
  byId("slots").replaceChildren(...Array.from({ length: count }, () => copyOf("slot")));
}

/**
 * @param {number} index A slot.
 * @param {?object} job What it holds.
 * @param {?ImageData} preview The job's picture so far.
 * @returns {void}
 */
export function showSlot(index, job, preview) {
  const slot = byId("slots").children[index];
  slot.classList.toggle("busy", Boolean(job));
  const describe = (title, line, progress) => {
    say(slot.querySelector(".project"), title);
    say(slot.querySelector(".job"), line);
    slot.querySelector("progress").value = progress;
  };
  if (job) {
    describe(job.project, `Job ${job.lease.job_id} · ${Math.floor(100 * job.progress)}%`, job.progress);
  } else {
    setTimeout(() => slot.classList.contains("busy") || describe("Idle", "No job", 0), IDLE_AFTER_MS);
  }
  if (preview) {
    const canvas = Object.assign(slot.querySelector("canvas"), { width: preview.width, height: preview.height });
    canvas.getContext("2d").putImageData(preview, 0, 0);
  }
}

/**
 * @param {?string} account Who is signed up in this browser.
 * @returns {void}
 */
export function showAccount(account) {
  byId("newcomer").hidden = byId("newcomer").disabled = byId("have-token").hidden = Boolean(account);
  byId("member").hidden = byId("credit").hidden = byId("add-device").hidden = !account;
  say(byId("account"), account || "");
  say(byId("no-leaders"), account ? "Finish a job to be the first." : "Press Start to see who has done most.");
}

/**
 * @param {number} count The jobs completed since the page was opened.
 * @returns {void}
 */
export function showCompleted(count) {
  say(byId("completed"), number.format(count));
}

/**
 * @param {object} credit The reply to the call "credit".
 * @returns {void}
 */
export function showCredit(credit) {
  say(byId("jobs"), number.format(credit.jobs));
  say(byId("cost"), number.format(credit.cost));
  say(byId("rank"), credit.rank ? number.format(credit.rank) : "–");

  const listed = !credit.rank || credit.leaders.some(({ account }) => account === credit.account);
  byId("no-leaders").hidden = credit.leaders.length > 0;
  byId("leaders").replaceChildren(...(listed ? credit.leaders : [...credit.leaders, credit]).map(leader => {
    const row = copyOf("leader");
    row.classList.toggle("you", leader.account === credit.account);
    row.style.setProperty("--share", Number(leader.cost) / Number(credit.leaders[0].cost));
    say(row.querySelector(".rank"), number.format(leader.rank));
    say(row.querySelector(".name"), leader.account);
    say(row.querySelector(".cost"), number.format(leader.cost));
    return row;
  }));
}

/**
 * @param {object} about What the gateway says of itself.
 * @returns {void}
 */
export function showAbout({ invitations, report, pictures }) {
  byId("invited").hidden = !invitations;
  byId("report").hidden = !report;
  byId("gallery").hidden = pictures.length === 0;

  const figures = byId("pictures");
  if (figures.children.length !== pictures.length) {
    figures.replaceChildren(...pictures.map(() => copyOf("picture")));
  }
  pictures.forEach(({ name, version }, index) => {
    const image = figures.children[index].querySelector("img");
    const source = `gallery/${encodeURIComponent(name)}?${version}`;
    // A slow line must finish one version before it starts on the next.
    if (image.complete && image.getAttribute("src") !== source) {
      Object.assign(image, { src: source, alt: `The picture that ${name} has so far` });
    }
    say(figures.children[index].querySelector("figcaption"), name);
  });
}
