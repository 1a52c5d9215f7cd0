// What Hide, Reveal and Detect have in common: a form, its errors, its progress and its result.

import { call } from "./api.js";
import "./fields.js";
import { bytes, element, sentence } from "./text.js";

export class Task {
  #running = null;

  /** `prepare` adjusts the form's data before it is sent, and `render` fills in the result. */
  constructor(verb, { prepare = () => {}, render }) {
    Object.assign(this, { verb, prepare, render, panel: document.getElementById(verb) });
    this.form = this.panel.querySelector("form");
    this.row = this.form.querySelector("submit-row");
    this.row.cancel.onclick = () => this.#reset();
    // A download left beside a changed passphrase would not open with it.
    this.form.addEventListener("input", ({ target }) => {
      this.#reset();
      this.#clearErrors(target.name === "passphrase" ? "[data-error=passphrase]" : "[data-error]");
    });
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.#run();
    };
  }

  slot(name) {
    return this.panel.querySelector(`[data-slot=${name}]`);
  }

  showError(field, message) {
    const place = this.form.querySelector(`[data-error~="${field}"]`) ?? this.row.querySelector(".error");
    place.id = `${this.verb}-${field}-error`;
    place.replaceChildren(...sentence(message));
    const input = this.form.querySelector(`input[name="${field}"]`);
    input?.setAttribute("aria-invalid", true);
    input?.setAttribute("aria-describedby", place.id);
  }

  showDownload({ name, size, width, height, data, notices }) {
    const text = atob(data);
    const file = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) file[index] = text.charCodeAt(index);
    const link = this.slot("download");
    // Under no other type, so that even opened in a tab it is saved and never rendered.
    link.href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
    link.download = name;
    const facts = [element("bdi", name), ...(width ? [` · ${width}×${height}`] : []), ` · ${bytes(size)}`];
    this.slot("file").replaceChildren(...facts);
    this.slot("notices").replaceChildren(...notices.map((notice) => element("li", ...sentence(notice))));
  }

  showSecret(preview, { name, size }) {
    const view = preview
      ? Object.assign(element("img"), { src: preview, alt: "The secret picture" })
      : element("p", element("b", name), `${bytes(size)}, bit for bit`);
    this.slot("secret").replaceChildren(view);
  }

  async #run() {
    this.#reset();
    this.#clearErrors("[data-error]");
    if (!this.#complete()) return this.#focusError();
    const { signal } = (this.#running = new AbortController());
    const body = new FormData(this.form);
    this.prepare(body);
    this.row.show({ label: "Waiting" });
    try {
      this.render(await call(this.verb, body, signal, (step) => this.row.show(step)));
      this.#showResult(true);
      this.panel.querySelector("h2").focus();
    } catch (problem) {
      if (signal.aborted) return;
      this.showError(problem.field, problem.message);
      this.#focusError();
    }
    this.row.show(null);
  }

  #complete() {
    const inputs = [...this.form.querySelectorAll("[type=file], [name=passphrase]:enabled")];
    const missing = inputs.filter((input) => !input.value);
    for (const { name, type } of missing) {
      this.showError(name, type === "file" ? `choose a ${name === "stego" ? "picture" : name}` : "type a passphrase");
    }
    return missing.length === 0;
  }

  #focusError() {
    this.form.querySelector("[aria-invalid]")?.focus();
  }

  #clearErrors(selector) {
    for (const place of this.form.querySelectorAll(selector)) {
      place.replaceChildren();
      this.form.querySelector(`[aria-describedby="${place.id}"]`)?.removeAttribute("aria-invalid");
    }
  }

  #reset() {
    this.#running?.abort();
    this.row.show(null);
    this.#showResult(false);
    URL.revokeObjectURL(this.slot("download")?.href);
  }

  #showResult(shown) {
    this.panel.querySelector(".result").hidden = !shown;
    this.panel.querySelector(".empty").hidden = shown;
  }
}
