// The controls that the three forms share.

import { about } from "./api.js";
import { bytes, counted, element, totalSize } from "./text.js";

const THUMBNAIL_TYPES = /^image\/(png|jpeg|webp|avif|gif|bmp)$/; // never SVG, which can hold scripts
const MAX_THUMBNAILS = 3;

const topOf = ({ path }) => path.split("/")[0];
const isPicture = (path) => !path.includes("/.") && about.suffixes.some((suffix) => path.toLowerCase().endsWith(suffix));

export const announceInput = (input) => input.dispatchEvent(new Event("input", { bubbles: true }));

class Templated extends HTMLElement {
  connectedCallback() {
    this.append(document.getElementById(this.localName).content.cloneNode(true));
    this.input = this.querySelector("input");
    if (this.input) this.input.dataset.missing = this.dataset.missing;
    this.setUp();
  }
}

class FileField extends Templated {
  /** `{ file, path }`. The input itself is kept empty, or choosing the same name again would be no change. */
  chosen = [];
  #adding = false;

  setUp() {
    const { input, dataset } = this;
    Object.assign(input, { name: dataset.name, multiple: "many" in dataset, ariaLabel: dataset.label });
    this.querySelector(".error").dataset.error = dataset.name;
    this.querySelector("small").textContent = dataset.hint;
    this.querySelector(".actions").hidden = !input.multiple;
    input.oninput = (event) => event.isTrusted && event.stopPropagation(); // `take` tells the form
    input.onchange = () => {
      const chosen = [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
      input.value = "";
      if (chosen.length) this.take(chosen, this.#adding);
      this.#choosing();
    };
    input.oncancel = this.querySelector(".drop").onpointerdown = () => this.#choosing();
    for (const button of this.querySelectorAll("[data-action]")) {
      button.ariaLabel = `${dataset.label}: ${button.textContent}`;
      button.onclick = () => this.#act(button.dataset.action);
    }
    this.ondragover = () => this.classList.add("over");
    this.ondragleave = this.ondrop = () => this.classList.remove("over");
  }

  take(given, adding = false) {
    const pictures = "pictures" in this.dataset;
    const wanted = given.filter(({ path }) => !pictures || !path.includes("/") || isPicture(path));
    if (!wanted.length) return this.refuse(`That folder holds no ${pictures ? "pictures" : "files"}.`);
    if (wanted.length > 1 && !this.input.multiple) return this.refuse("Choose one file here.");
    const renewed = new Set(wanted.map(topOf));
    this.#show([...(adding ? this.chosen.filter((item) => !renewed.has(topOf(item))) : []), ...wanted], adding);
  }

  refuse(words) {
    this.dispatchEvent(new CustomEvent("refusal", { bubbles: true, detail: { field: this.dataset.name, words } }));
  }

  #act(action) {
    this.input.focus();
    if (action === "clear") return this.#show([]);
    this.#choosing(action);
    this.input.click();
  }

  #choosing(action = null) {
    this.#adding = action !== null;
    this.input.webkitdirectory = action === "folder";
  }

  #show(chosen, adding = false) {
    this.replaced = this.chosen.length > 0 && !adding;
    this.chosen = chosen;
    this.classList.toggle("filled", chosen.length > 0);
    const names = element("bdi", [...new Set(chosen.map(topOf))].slice(0, 20).join(", "));
    const count = chosen.length > 1 ? `${counted(chosen.length, "file")} · ` : "";
    this.querySelector(".chosen").replaceChildren(names, element("small", count + bytes(totalSize(chosen))));
    this.input.ariaDescription = chosen.length ? names.textContent : null;
    const place = this.querySelector(".thumbnails");
    for (const image of place.children) URL.revokeObjectURL(image.src);
    const pictures = chosen.filter(({ file }) => THUMBNAIL_TYPES.test(file.type)).slice(0, MAX_THUMBNAILS);
    place.replaceChildren(...pictures.map(({ file }) => thumbnail(file)));
    announceInput(this.input);
  }
}

function thumbnail(file) {
  const image = Object.assign(element("img"), { src: URL.createObjectURL(file), alt: "", hidden: true });
  image.onload = () => (image.hidden = false);
  return image;
}

class PassphraseField extends Templated {
  setUp() {
    this.button = this.querySelector("button");
    this.button.onclick = () => this.#show(this.input.type === "password");
    this.#show(false);
  }

  #show(shown) {
    this.input.type = shown ? "text" : "password";
    this.button.textContent = shown ? "Hide" : "Show";
    this.button.ariaLabel = `${this.button.textContent} the passphrase`;
  }
}

class SubmitRow extends Templated {
  setUp() {
    [this.submit, this.cancel] = this.querySelectorAll("button");
    this.submit.textContent = this.dataset.label;
  }

  /** Show a step of the work, or none. The button keeps its place and the focus, to take any second press. */
  show(step) {
    if (!step && document.activeElement === this.cancel) this.submit.focus();
    this.submit.ariaDisabled = Boolean(step);
    this.querySelector(".working").hidden = !step;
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
