// Drops a keep, retries an attempt or adds an idea, once the user has seen what would change.

import { find, make } from "../../report/assets/page.js";
import { coded } from "./controls.js";

/**
 * @typedef {{drop?: number, retry?: number, idea?: string}} Wish
 * @typedef {{changes: {label: string, text: string}[], when: string, seal: string}} Preview
 * @typedef {object} Standing
 * @property {string} run
 * @property {boolean} [amendable]
 * @property {{id: string, progress: string, text: string}[]} [amendments]
 */

export class Amendments {
  #run = "";
  /** @type {Set<string> | undefined} the amendments that were settled before this page came to the run, and so are no news */
  #old;
  #listed = "";
  /** Counts what the user has asked or walked away from, so that a late preview is dropped. */
  #turn = 0;
  #post;
  #controls;
  #form = find("#new-idea", HTMLFormElement);
  #idea = find("#idea", HTMLInputElement);

  /**
   * @param {(path: string, body: object) => Promise<Preview>} post
   * @param {import("./controls.js").Controls} controls
   */
  constructor(post, controls) {
    this.#post = post;
    this.#controls = controls;
    find("#progress", HTMLElement).after(this.#form);
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#idea.value.trim()) this.#ask({ idea: this.#idea.value }, "Add this idea?", "Add it");
    });
    addEventListener("popstate", () => this.#turn++);
    find("#detail", HTMLElement).addEventListener("click", ({ target }) => {
      const { drop, retry } = target instanceof HTMLElement ? target.dataset : {};
      if (drop) this.#ask({ drop: Number(drop) }, `Drop keep ${drop}?`, "Drop it");
      if (retry) this.#ask({ retry: Number(retry) }, `Retry attempt ${retry}?`, "Retry it");
    });
  }

  /** @param {Standing} state */
  show({ run, amendable, amendments = [] }) {
    if (run !== this.#run) {
      this.#form.reset();
      [this.#run, this.#old] = [run, undefined];
    }
    this.#form.hidden = !amendable;
    const settled = amendments.filter(({ progress }) => progress === "done" || progress === "refused");
    if (amendable) this.#old ??= new Set(settled.map(({ id }) => id));
    // The page itself shows what was done, so only the last of those is repeated here.
    const lastDone = settled.filter(({ progress }) => progress === "done").at(-1);
    const news = amendments.filter((a) => !this.#old?.has(a.id) && (a.progress !== "done" || a === lastDone)).reverse();
    const listed = JSON.stringify(news);
    if (listed === this.#listed) return;
    this.#listed = listed;
    find("#amendments", HTMLElement).replaceChildren(...news.map(({ progress, text }) => make("li", progress, ...coded(text))));
  }

  /**
   * @param {Wish} wish
   * @param {string} title
   * @param {string} label
   */
  async #ask(wish, title, label) {
    const [run, turn] = [this.#run, ++this.#turn];
    const question = await this.#post(`runs/${encodeURIComponent(run)}/preview`, wish).then(
      ({ changes, when, seal }) => ({ title, changes, text: when, choices: [{ id: "amend", label, body: { ...wish, seal }, drastic: Boolean(wish.drop) }] }),
      (error) => ({ title: "That cannot be done", text: error.message, choices: [] }));
    if (run !== this.#run || turn !== this.#turn) return;
    this.#controls.confirm({
      ...question,
      action: "amend",
      sent: (taken) => {
        find("#sheet", HTMLDialogElement).close(); // it hides the answer
        if (taken && wish.idea && run === this.#run) this.#form.reset();
      },
    });
  }
}
