// Keeps a run's page up to date.

import { Page, find, make, parse, refill, remember } from "../../report/assets/page.js";
import { Amendments } from "./amend.js";
import { Controls } from "./controls.js";

/**
 * @typedef {{id: string, kind: string, goal: string, claim: string, tone: string, about: string, running: boolean}} Listing
 * @typedef {{progress: string, notes: string, noun: string, entries: import("../../report/assets/page.js").Entry[]}} History
 * @typedef {Shown & import("./controls.js").Standing & import("./amend.js").Standing} State
 * @typedef {object} Shown
 * @property {string} project
 * @property {Listing[]} runs
 * @property {Listing[]} [related]
 * @property {string} [problem]
 * @property {string} [result]
 * @property {string} [revision]
 * @property {History} [history]
 */

const POLL_MS = 1500;

let token = "";
/** The run on the page, and the revision of its history. */
let run = "";
let revision = "";
/** Counts refreshes, so that a late answer is dropped. */
let asked = 0;
/** @type {Map<string, string>} what each part of the page was last drawn from */
const drawn = new Map();

const page = new Page(async (subject) => parse(await call(`runs/${encodeURIComponent(run)}/details/${subject}`)));
const controls = new Controls(call, refresh);
const amendments = new Amendments(call, controls);

/**
 * @param {string} path
 * @param {object} [body] makes the request a POST
 * @returns {Promise<any>}
 */
async function call(path, body) {
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}` },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("hone ui is not answering, so this page is no longer live. Runs go on without it.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Redraws a part of the page only if its data has changed, to spare selections and focus.
 * @template T
 * @param {string} selector
 * @param {T} data
 * @param {(data: T) => Node[]} draw
 */
function update(selector, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(selector) === key) return;
  drawn.set(selector, key);
  refill(find(selector, HTMLElement), ...draw(data));
}

/**
 * @param {string} selector
 * @param {string} html
 */
function fill(selector, html) {
  update(selector, html, () => [parse(html)]);
}

/** @param {Listing} listing */
function link(listing) {
  const a = make("a", "",
    make("span", "goal", listing.goal),
    make("small", `outcome ${listing.tone}`, listing.claim),
    make("small", listing.running ? "live" : "", listing.about));
  a.id = `run-${listing.id}`;
  a.href = `#run=${listing.id}`;
  if (listing.id === run) a.setAttribute("aria-current", "page");
  return a;
}

/**
 * Links a refinement to one of its tasks, or a task to its refinement.
 * @param {Listing} listing
 */
function relative(listing) {
  const a = make("a", "", `${listing.kind === "task" ? "Task" : "Refinement"} ${listing.id}`);
  a.href = `#run=${listing.id}`;
  return make("li", "", a, make("small", `outcome ${listing.tone}`, listing.claim));
}

/** @param {string} message */
function complain(message) {
  update("#problem", message, () => [new Text(message)]);
  find("#problem", HTMLElement).hidden = !message;
}

/** @param {State} state */
function show(state) {
  const arrived = state.run !== run;
  if (arrived) {
    page.reset();
    scrollTo(0, 0);
    // Pinned, the page cannot move to a newer run under a hand that is about to stop this one.
    if (state.run) history.replaceState(history.state, "", `#run=${encodeURIComponent(state.run)}`);
  }
  [run, revision] = [state.run, state.revision ?? ""];
  const listing = state.runs.find(({ id }) => id === run);
  document.title = listing ? `${listing.claim} · ${listing.goal} · hone` : "hone";
  find("#project", HTMLElement).textContent = state.project;
  find("#empty", HTMLElement).hidden = run !== "";
  find("#lessons", HTMLElement).hidden = !revision;
  controls.show(state, listing?.goal ?? "");
  amendments.show(state);
  complain(state.problem ?? "");
  update("#runs", { run, runs: state.runs }, ({ runs }) => runs.map(link));
  update("#related", state.related ?? [], (all) => all.map(relative));
  fill("#result", state.result ?? "");
  const past = revision ? state.history : { progress: "", notes: "", noun: "", entries: [] };
  if (past) {
    fill("#progress", past.progress);
    fill("#notes", past.notes);
    page.show(past.noun, past.entries);
  }
  if (arrived) page.arrive();
}

async function refresh() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const wanted = fragment.get("run") ?? "";
  const given = fragment.get("token");
  if (given) {
    // Out of the address bar, it stays out of screenshots and bookmarks.
    token = remember("hone-token", given);
    history.replaceState(null, "", wanted ? `#run=${encodeURIComponent(wanted)}` : "/");
  }
  token ||= remember("hone-token");
  const turn = ++asked;
  try {
    const state = await call(`state?${new URLSearchParams({ run: wanted, seen: revision })}`);
    if (turn === asked) show(state);
  } catch (error) {
    if (turn === asked) complain(error instanceof Error ? error.message : String(error));
  }
}

addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
await refresh();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  // A tab that nobody sees must not disturb the measurements.
  if (!document.hidden) await refresh();
}
