// Brings a run's page to life: the list of attempts, the chart's cursor, and the
// sheet that shows one attempt. A run's text is set as text, or comes escaped.

/**
 * One iteration. x and y are its place in the chart, in percent.
 * @typedef {object} Entry
 * @property {number} n
 * @property {string} group
 * @property {boolean} [discarded] whether it failed a check or only lost
 * @property {string} verdict
 * @property {string} text
 * @property {string} [value]
 * @property {string} [effect]
 * @property {number} x
 * @property {number} y
 */

/** Rows are made on demand, so that a long run opens as fast as a short one. */
const FIRST_ROWS = 25;
const MORE_ROWS = 200;

/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page lacks ${selector}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Parses HTML that hone's templates made, in which a run's text is escaped.
 * @param {string} html
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/**
 * Replaces what an element holds, keeping the focus and the state of folds by their ids.
 * @param {Element} parent
 * @param {...Node} children
 */
export function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.id : "";
  const folds = [...parent.querySelectorAll("details[id]")];
  parent.replaceChildren(...children);
  for (const fold of folds) document.getElementById(fold.id)?.toggleAttribute("open", fold.hasAttribute("open"));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * Reads, and with a value first writes, what the browser remembers for this page.
 * @param {string} key
 * @param {string} [value]
 * @returns {string}
 */
export function remember(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(key, value);
    return localStorage.getItem(key) ?? "";
  } catch {
    return value ?? ""; // storage is off, or the page is sandboxed
  }
}

/** Makes the theme button go round the system's choice, light and dark. */
function offerThemes() {
  const themes = ["auto", "light", "dark"];
  const button = find("#theme", HTMLButtonElement);
  let current = Math.max(0, themes.indexOf(remember("hone-theme")));
  const apply = () => {
    document.documentElement.dataset.theme = themes[current];
    button.textContent = `Theme: ${themes[current]}`;
  };
  button.addEventListener("click", () => {
    current = (current + 1) % themes.length;
    remember("hone-theme", themes[current]);
    apply();
  });
  apply();
}

/** @param {Entry} entry */
function row(entry) {
  const button = make("button", "",
    make("span", "n", String(entry.n)),
    make("span", "text", entry.text),
    make("span", "numbers", make("span", "", entry.effect ?? ""), make("span", "", entry.value ?? "")),
    make("span", "outcome", make("span", `verdict ${entry.group}`, entry.verdict)));
  button.id = `entry-${entry.n}`;
  button.dataset.open = String(entry.n);
  return make("li", "", button);
}

export class Page {
  /** @type {Entry[]} */
  #entries = [];
  #limit = FIRST_ROWS;
  /** The index of the entry under the chart's cursor, or -1. */
  #cursor = -1;
  /** Whether the keyboard moved the cursor last. */
  #keyed = false;
  /** What the sheet shows or is loading. */
  #subject = "";
  /** The address of the run that is shown. An open sheet has a place of its own in the history, at the same address. */
  #address = "";
  /** Set while the browser is on its way back from a sheet that was closed. */
  #leaving = false;
  #load;
  #sheet = find("#sheet", HTMLDialogElement);
  #search = find("#search", HTMLInputElement);
  #group = find("#group", HTMLSelectElement);

  /** @param {(subject: string) => Promise<Node>} load gets an iteration's details, or the "change" of the whole run */
  constructor(load) {
    this.#load = load;
    offerThemes();
    this.#listen();
    this.#listenToChart();
    this.#listenToHistory();
  }

  /**
   * @param {string} noun what an iteration is called
   * @param {Entry[]} entries
   */
  show(noun, entries) {
    /** @param {Entry[]} all */
    const verdict = (all) => all.find(({ n }) => String(n) === this.#subject)?.verdict;
    // A held attempt may be decided while it is being read.
    if (this.#sheet.open && verdict(entries) !== verdict(this.#entries)) this.open(this.#subject);
    this.#entries = entries;
    find("#attempts", HTMLElement).hidden = entries.length === 0;
    find("#filters", HTMLElement).hidden = noun !== "attempt";
    find("#attempts-title", HTMLElement).textContent = `Every ${noun}`;
    this.#list();
    this.#point(this.#cursor);
    this.#offerSteps();
    document.documentElement.dataset.ready = "";
  }

  /** Notes that a run has been drawn at this address, and opens the sheet that was open here before. */
  arrive() {
    this.#address = location.href;
    if (history.state?.subject) this.open(history.state.subject);
  }

  /** Forgets what belonged to the run that was shown. */
  reset() {
    this.#subject = "";
    this.#sheet.close();
    this.#search.value = this.#group.value = "";
    this.#limit = FIRST_ROWS;
    this.#cursor = -1;
    this.show("", []);
    delete document.documentElement.dataset.ready;
  }

  /** @param {string} subject */
  async open(subject) {
    this.#subject = subject;
    const wasOpen = this.#sheet.open;
    const content = await this.#load(subject).catch((error) => make("p", "notice bad", error.message));
    // While it loaded, the reader may have chosen another subject or closed the sheet.
    if (this.#subject !== subject || (wasOpen && !this.#sheet.open)) return;
    find("#detail", HTMLElement).replaceChildren(content);
    this.#offerSteps();
    if (!this.#sheet.open) {
      this.#sheet.showModal();
      // The autofocus attribute would also bid for the focus while the page loads.
      find("#close", HTMLElement).focus();
    }
    this.#sheet.scrollTop = 0;
    this.#updateHistory();
  }

  /** Gives an open sheet one place in the history, and a closed one none, so that Back closes it. */
  #updateHistory() {
    if (this.#leaving || location.href !== this.#address) return;
    const placed = Boolean(history.state?.subject);
    if (this.#sheet.open) {
      // Going back takes a moment, and would then undo any scrolling since the sheet closed.
      history.scrollRestoration = "manual";
      history[placed ? "replaceState" : "pushState"]({ subject: this.#subject }, "");
    } else if (placed) {
      this.#leaving = true;
      history.back();
    }
  }

  #listenToHistory() {
    this.#sheet.addEventListener("close", () => this.#updateHistory());
    // A page that is loaded again should still open where it was left.
    addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
    addEventListener("popstate", ({ state }) => {
      if (this.#leaving) {
        this.#leaving = false;
        this.#updateHistory(); // a sheet may have been opened meanwhile
      } else if (state?.subject && location.href === this.#address) {
        this.open(state.subject);
      } else {
        this.#subject = "";
        this.#sheet.close();
      }
    });
  }

  #matching() {
    const words = this.#search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const group = this.#group.value;
    return this.#entries.filter((entry) =>
      (!group || (group === "discard" ? entry.discarded : entry.group === group)) &&
      words.every((word) => `${entry.n} ${entry.text} ${entry.verdict}`.toLowerCase().includes(word)));
  }

  #list() {
    const matching = this.#matching();
    const shown = matching.slice(-this.#limit).reverse();
    const partial = shown.length < matching.length;
    refill(find("#entries", HTMLElement), ...shown.map(row));
    find("#more", HTMLElement).hidden = !partial;
    const count = partial ? `The newest ${shown.length} of ${matching.length.toLocaleString("en")}` : "";
    find("#shown", HTMLElement).textContent = matching.length ? count : "Nothing matches.";
  }

  /**
   * Returns the entry before or after the one in the sheet, among those that match.
   * @param {number} way -1 or 1
   */
  #neighbour(way) {
    const n = Number.parseInt(this.#subject);
    const matching = this.#matching();
    return way > 0 ? matching.find((entry) => entry.n > n) : matching.filter((entry) => entry.n < n).pop();
  }

  /** @param {number} way */
  #step(way) {
    const entry = this.#neighbour(way);
    if (entry) this.open(String(entry.n));
  }

  #offerSteps() {
    find("#earlier", HTMLButtonElement).disabled = !this.#neighbour(-1);
    find("#later", HTMLButtonElement).disabled = !this.#neighbour(1);
  }

  #listen() {
    for (const filter of [this.#search, this.#group]) {
      filter.addEventListener("input", () => {
        this.#limit = FIRST_ROWS;
        this.#list();
      });
    }
    find("#more", HTMLElement).addEventListener("click", () => {
      this.#limit += MORE_ROWS;
      this.#list();
    });
    find("#earlier", HTMLElement).addEventListener("click", () => this.#step(-1));
    find("#later", HTMLElement).addEventListener("click", () => this.#step(1));
    find("#close", HTMLElement).addEventListener("click", () => this.#sheet.close());
    document.addEventListener("click", ({ target }) => {
      if (!(target instanceof HTMLElement || target instanceof SVGElement)) return;
      const subject = target.closest("[data-open]")?.getAttribute("data-open");
      if (subject) this.open(subject);
    });
    // Not on click, which also ends a selection that was dragged out of the sheet.
    this.#sheet.addEventListener("pointerdown", ({ clientX }) => {
      if (clientX < this.#sheet.getBoundingClientRect().left) this.#sheet.close();
    });
    document.addEventListener("keydown", (event) => this.#key(event));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
    const asked = event.target instanceof Element && event.target.closest("dialog:not(#sheet)");
    if (typing || asked || event.ctrlKey || event.metaKey || event.altKey) return;
    const way = { j: 1, k: -1 }[event.key];
    if (way && this.#sheet.open) {
      this.#step(way);
    } else if (event.key === "/" && !this.#sheet.open) {
      event.preventDefault();
      this.#search.focus();
    }
  }

  // The chart is redrawn as a run goes on, so its parent does the listening.
  #listenToChart() {
    const parent = find("#progress", HTMLElement);
    const openCursor = () => this.#cursor >= 0 && this.open(String(this.#entries[this.#cursor].n));
    parent.addEventListener("pointermove", (event) => {
      this.#keyed = false;
      this.#point(this.#nearest(event));
    });
    // A resting mouse leaves the chart too, when the page scrolls under it.
    parent.addEventListener("pointerleave", () => this.#keyed || this.#point(-1));
    // A redraw takes the focus away, and has given it back by the time this looks.
    parent.addEventListener("focusout", () => queueMicrotask(() => document.activeElement?.id === "plot" || this.#point(-1)));
    parent.addEventListener("click", (event) => {
      this.#point(this.#nearest(event));
      openCursor();
    });
    parent.addEventListener("keydown", (event) => {
      if (event.target !== document.getElementById("plot")) return;
      const last = this.#entries.length - 1;
      const before = this.#cursor < 0 ? last : this.#cursor - 1;
      const to = { ArrowLeft: before, ArrowRight: this.#cursor + 1, Home: 0, End: last }[event.key];
      if (to !== undefined) this.#point(Math.min(Math.max(to, 0), last));
      else if (event.key === "Enter") openCursor();
      else return;
      this.#keyed = true;
      event.preventDefault();
    });
  }

  /**
   * Returns the index of the entry nearest to a pointer on the chart, or -1.
   * @param {MouseEvent} event
   */
  #nearest({ target, clientX, clientY }) {
    const plot = target instanceof Element && target.closest("#plot");
    if (!plot) return -1;
    const { left, top, width, height } = plot.getBoundingClientRect();
    let [nearest, least] = [-1, Infinity];
    this.#entries.forEach(({ x, y, group }, index) => {
      // Among a crowd of discards, the keep is what the user is after.
      const pull = group === "keep" ? 4 : 0;
      const distance = Math.hypot(left + (x * width) / 100 - clientX, top + (y * height) / 100 - clientY) - pull;
      if (distance < least) [nearest, least] = [index, distance];
    });
    return nearest;
  }

  /** @param {number} index */
  #point(index) {
    const entry = this.#entries[index];
    this.#cursor = entry ? index : -1;
    if (!document.getElementById("plot")) return;
    const [cursor, tip] = [find(".cursor", HTMLElement), find(".tip", HTMLElement)];
    cursor.hidden = tip.hidden = !entry;
    if (!entry) return;
    const facts = [`Attempt ${entry.n}`, entry.verdict, entry.value, entry.effect].filter(Boolean);
    tip.replaceChildren(make("small", "", facts.join(" · ")), entry.text);
    for (const { style } of [cursor, tip]) [style.left, style.top] = [`${entry.x}%`, `${entry.y}%`];
    // Shifted by as much of its own width as it is along the chart, the tip never leaves it.
    tip.style.translate = `${-entry.x}% ${entry.y < 40 ? "16px" : "calc(-100% - 16px)"}`;
  }
}

/** Starts the page of an HTML report, which carries all that it shows. */
export function showReport() {
  const page = new Page(async (subject) => {
    const content = parse(document.getElementById(`attempt-${subject}`)?.textContent ?? "");
    const diff = document.getElementById(`diff-${subject}`)?.cloneNode(true);
    if (diff instanceof HTMLDetailsElement) {
      diff.removeAttribute("id");
      diff.open = true;
      content.append(diff);
    }
    return content.childElementCount ? content : make("p", "aside", "Nothing has changed.");
  });
  /** @type {{noun: string, entries: Entry[]}} */
  const { noun, entries } = JSON.parse(find("#data", HTMLScriptElement).text);
  page.show(noun, entries);
  page.arrive();
}
