// Sends what the user asks of a run, and shows how those requests stand.

import { find, make } from "../../report/assets/page.js";

/**
 * The part of the server's state that concerns the controls.
 * @typedef {object} Standing
 * @property {string} run
 * @property {string} [status]
 * @property {boolean} open
 * @property {boolean} stopping
 * @property {string} [stopState]
 * @property {string[]} [steering]
 * @property {number} [displaced]
 */

/**
 * A question about the run on the page. Each choice sends its body to the action.
 * @typedef {object} Question
 * @property {string} action a name in actions.go
 * @property {string} title
 * @property {string} text commands stand in backticks
 * @property {{label: string, text: string}[]} [changes]
 * @property {{id: string, label: string, body: object, drastic?: boolean}[]} choices
 * @property {(taken: boolean) => void} [sent] is called when a choice has been sent
 */

/**
 * Returns text with what stands in backticks as code.
 * @param {string} text
 */
export function coded(text) {
  const parts = text.split("`");
  return (parts.length % 2 ? parts.map((part, i) => (i % 2 ? make("code", "", part) : part)) : [text]).filter(Boolean);
}

/**
 * Sets an element's text. The same text is left alone, to spare a selection and a screen reader.
 * @param {string} selector
 * @param {string} text
 */
function write(selector, text) {
  const element = find(selector, HTMLElement);
  if (element.dataset.text === text) return;
  element.dataset.text = text;
  element.replaceChildren(...coded(text));
}

export class Controls {
  #run = "";
  #goal = "";
  /** What the last answer was true of. */
  #standing = "";
  #notes = "";
  #sending = false;
  #post;
  #refresh;
  #form = find("#controls", HTMLFormElement);
  #guidance = find("#guidance", HTMLInputElement);
  #dialog = find("#confirm", HTMLDialogElement);

  /**
   * @param {(path: string, body: object) => Promise<{said: string}>} post
   * @param {() => Promise<void>} refresh brings the page up to date
   */
  constructor(post, refresh) {
    this.#post = post;
    this.#refresh = refresh;
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#steer();
    });
    find("#stop", HTMLElement).addEventListener("click", () => this.#askToStop());
    // A question is about the page that it was asked on.
    addEventListener("popstate", () => this.#dialog.close());
    // The bar grows with its news, and the page must know how much of it the bar covers.
    const bar = find(".controls", HTMLElement);
    new ResizeObserver(() => document.documentElement.style.setProperty("--controls-height", `${bar.offsetHeight}px`)).observe(bar);
  }

  /**
   * @param {Standing} state
   * @param {string} goal
   */
  show(state, goal) {
    if (state.run !== this.#run) {
      this.#form.reset();
      this.#dialog.close();
    }
    const standing = [state.run, state.status, state.stopState].join();
    if (standing !== this.#standing) write("#said", "");
    [this.#run, this.#goal, this.#standing] = [state.run, goal, standing];
    this.#form.hidden = !state.open;
    const stop = find("#stop", HTMLButtonElement);
    // A stop that waits can still be hurried, but nothing more can be done to a run without a driver.
    stop.disabled = Boolean(state.stopState) && !state.stopping;
    stop.textContent = state.stopping ? "Stopping…" : "Stop…";
    write("#stop-state", state.stopState ?? "");
    this.#list(state.steering ?? [], state.displaced ?? 0);
  }

  /**
   * Sends an action, unless one is still on its way, and shows the answer.
   * @param {string} action a name in actions.go
   * @param {object} body
   * @param {string} run
   * @returns {Promise<boolean>} whether it was taken
   */
  async act(action, body, run = this.#run) {
    if (this.#sending) return false;
    this.#sending = true;
    const { taken, said } = await this.#post(`runs/${encodeURIComponent(run)}/${action}`, body).then(
      ({ said }) => ({ taken: true, said }),
      (error) => ({ taken: false, said: `Not sent: ${error.message}` }));
    await this.#refresh();
    this.#sending = false;
    write("#said", said);
    return taken;
  }

  /**
   * Asks before an action. The dialog names the run, and can act on no other.
   * @param {Question} question
   */
  confirm({ action, title, text, changes = [], choices, sent }) {
    const run = this.#run;
    write("#confirm-title", title);
    write("#confirm-text", text);
    find("#confirm-goal", HTMLElement).textContent = this.#goal;
    find("#confirm-run", HTMLElement).textContent = run;
    find("#confirm-changes", HTMLElement).replaceChildren(...changes.flatMap((c) => [make("dt", "", c.label), make("dd", "", c.text)]));
    const cancel = { id: `${action}-cancel`, label: choices.length ? "Cancel" : "Close", body: undefined, drastic: false };
    const buttons = [cancel, ...choices].map(({ id, label, body, drastic }) => {
      const button = make("button", drastic ? "drastic" : "", label);
      button.id = id;
      button.addEventListener("click", ({ detail }) => {
        if (detail > 1) return; // the end of a double click that began on what the dialog now covers
        this.#dialog.close();
        if (body) this.act(action, body, run).then(sent);
      });
      return button;
    });
    find("#confirm-choices", HTMLElement).replaceChildren(...buttons);
    this.#dialog.showModal();
  }

  #askToStop() {
    this.confirm({
      action: "stop",
      title: "Stop this run?",
      text: "What it has done stays, and it can be resumed.",
      choices: [
        { id: "stop-now", label: "Stop now", body: { now: true }, drastic: true },
        { id: "stop-after", label: "Finish the work under way", body: { now: false } },
      ],
    });
  }

  async #steer() {
    const text = this.#guidance.value;
    if (!text || this.#sending) return;
    const run = this.#run;
    this.#guidance.value = "";
    const taken = await this.act("steer", { text });
    // A note that was refused comes back, to be shortened or sent again.
    if (!taken && run === this.#run) this.#guidance.value = text + this.#guidance.value;
  }

  /**
   * @param {string[]} steering
   * @param {number} displaced
   */
  #list(steering, displaced) {
    const lines = steering.map((text) => `You said: ${text}`).reverse();
    if (displaced) lines.push(`${displaced} earlier ${displaced === 1 ? "note is" : "notes are"} no longer passed on.`);
    const notes = JSON.stringify(lines);
    if (notes === this.#notes) return;
    this.#notes = notes;
    find("#steering", HTMLElement).replaceChildren(...lines.map((line) => make("li", "", line)));
  }
}
