// The controls that the three forms share.

import { bytes } from "./text.js";

const THUMBNAIL_TYPES = /^image\/(png|jpeg|webp|avif|gif|bmp)$/; // never SVG, which can hold scripts

class Templated extends HTMLElement {
  connectedCallback() {
    this.append(document.getElementById(this.localName).content.cloneNode(true));
    this.input = this.querySelector("input");
    this.setUp();
  }
}

class FileField extends Templated {
  file = null;

  setUp() {
    this.input.name = this.dataset.name;
    this.querySelector("b").textContent = this.dataset.label;
    this.querySelector("small").textContent = this.dataset.hint;
    this.thumbnail = this.querySelector("img");
    this.thumbnail.onload = () => (this.thumbnail.hidden = false);
    this.input.addEventListener("input", () => this.show());
    this.ondragover = () => this.classList.add("over");
    this.ondragleave = this.ondrop = () => this.classList.remove("over");
  }

  take(file) {
    const transfer = new DataTransfer();
    transfer.items.add(file);
    this.input.files = transfer.files;
    this.input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  show() {
    this.file = this.input.files[0];
    this.classList.toggle("filled", Boolean(this.file));
    this.querySelector(".name").textContent = this.file ? `${this.file.name} · ${bytes(this.file.size)}` : "";
    URL.revokeObjectURL(this.thumbnail.src);
    this.thumbnail.hidden = true;
    this.thumbnail.removeAttribute("src");
    if (THUMBNAIL_TYPES.test(this.file?.type)) this.thumbnail.src = URL.createObjectURL(this.file);
  }
}

class PassphraseField extends Templated {
  setUp() {
    const button = this.querySelector("button");
    button.onclick = () => {
      const show = this.input.type === "password";
      this.input.type = show ? "text" : "password";
      button.setAttribute("aria-pressed", show);
    };
  }
}

class SubmitRow extends Templated {
  setUp() {
    [this.submit, this.cancel] = this.querySelectorAll("button");
    this.submit.textContent = this.dataset.label;
  }

  /** Show a step of the work, or with null the button again. */
  show(step) {
    const [from, to] = step ? [this.submit, this.cancel] : [this.cancel, this.submit];
    const hadFocus = document.activeElement === from;
    this.submit.hidden = Boolean(step);
    this.querySelector(".working").hidden = !step;
    if (hadFocus) to.focus();
    if (!step) return;
    const [status, bar] = this.querySelectorAll("[role=status], progress");
    if (status.textContent !== `${step.label}…`) status.textContent = `${step.label}…`;
    if (step.total > 1) bar.value = step.done / step.total;
    else bar.removeAttribute("value");
  }
}

customElements.define("file-field", FileField);
customElements.define("passphrase-field", PassphraseField);
customElements.define("submit-row", SubmitRow);

/** Files go to the field that was aimed at and those after it, or else to the first empty one. */
function receive(event, files) {
  if (!files.length) return;
  event.preventDefault();
  const fields = [...document.querySelectorAll("[role=tabpanel]:not([hidden]) file-field")];
  const aimed = fields.find((field) => field.contains(event.target)) ?? fields.find((field) => !field.file);
  const targets = fields.slice(aimed ? fields.indexOf(aimed) : -files.length);
  targets.forEach((field, index) => files[index] && field.take(files[index]));
}

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => receive(event, [...event.dataTransfer.files]));
document.addEventListener("paste", (event) => receive(event, [...event.clipboardData.files]));
