// What Hide, Reveal and Detect have in common: a form, its progress and its result.

import { call } from "./api.js";
import { Errors } from "./errors.js";
import "./fields.js";
import { bytes, element, fileList } from "./text.js";
import { sentence } from "./words.js";

/** Under no other type, so that even opened in a tab it is saved and never rendered. */
export const downloadAddress = (data) => URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));

export class Task {
  #running = null;

  /** `prepare` adjusts the fields that are sent, `render` fills in the result, and `reword` adjusts a problem. */
  constructor(verb, { prepare = (fields) => fields, render, reword = () => {} }) {
    Object.assign(this, { verb, prepare, render, reword, panel: document.getElementById(`${verb}-panel`) });
    this.form = this.panel.querySelector("form");
    this.errors = new Errors(this.form);
    this.row = this.form.querySelector("submit-row");
    this.row.cancel.onclick = () => this.#reset();
    // A download left beside a changed passphrase would not open with it.
    this.form.addEventListener("input", () => this.#reset());
    this.form.onsubmit = (event) => {
      event.preventDefault();
      if (!this.#running) this.#run();
    };
    this.#reset();
  }

  /** What the form would send. A name that starts with _ is the page's own. */
  get fields() {
    const fields = Object.fromEntries([...new FormData(this.form)].filter(([name]) => !name.startsWith("_")));
    for (const { dataset, chosen } of this.form.querySelectorAll("file-field")) {
      if (dataset.name in fields) fields[dataset.name] = chosen;
    }
    return this.prepare(fields);
  }

  slot(name) {
    return this.panel.querySelector(`[data-slot=${name}]`);
  }

  showDownload({ name, size, width, height, data, notices }) {
    const text = atob(data);
    const file = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) file[index] = text.charCodeAt(index);
    Object.assign(this.slot("download"), { href: downloadAddress(file), download: name });
    const facts = [element("bdi", name), ...(width ? [` · ${width}×${height}`] : []), ` · ${bytes(size)}`];
    this.slot("file").replaceChildren(...facts);
    this.slot("notices").replaceChildren(...notices.map((notice) => element("li", ...sentence(notice, this.errors.names))));
  }

  showSecret(preview, { text, files }) {
    const picture = preview && Object.assign(element("img"), { src: preview, alt: "The secret picture" });
    const message = text !== null && Object.assign(element("pre", text), { dir: "auto", tabIndex: 0 });
    this.slot("secret").replaceChildren(picture || message || fileList(files));
  }

  async #run() {
    this.#reset();
    if (!this.#complete()) return this.errors.focusFirst();
    this.errors.clear();
    const { signal } = (this.#running = new AbortController());
    this.row.show({ label: "Waiting" });
    try {
      this.render(await call(this.verb, this.fields, signal, (step) => this.row.show(step)));
      // Until its pictures have their sizes, the page may be too short to scroll to the result.
      await Promise.allSettled([...this.panel.querySelectorAll(".result img")].map((image) => image.decode()));
      signal.throwIfAborted();
      this.#finish();
      this.#showResult(true);
      this.panel.querySelector(".result").scrollIntoView({ block: "nearest" });
      this.panel.querySelector("h2").focus();
    } catch (problem) {
      if (signal.aborted) return;
      this.#finish();
      this.errors.show(Object.assign(problem, this.reword(problem)));
      this.errors.focusFirst();
    }
  }

  #complete() {
    const inputs = [...this.form.querySelectorAll(":enabled[data-missing]")];
    const missing = inputs.filter((input) => !(input.closest("file-field")?.chosen ?? input.value).length);
    for (const { name, dataset } of missing) this.errors.show({ field: name, words: dataset.missing });
    return missing.length === 0;
  }

  #finish() {
    this.#running = null;
    this.row.show(null);
  }

  #reset() {
    this.#running?.abort();
    this.#finish();
    this.#showResult(false);
    URL.revokeObjectURL(this.slot("download")?.href);
    for (const part of this.panel.querySelectorAll("[data-when]")) {
      part.hidden = part.disabled = !this.form.querySelector(part.dataset.when);
    }
  }

  #showResult(shown) {
    this.panel.querySelector(".result").hidden = !shown;
    this.panel.querySelector(".empty").hidden = shown;
  }
}
