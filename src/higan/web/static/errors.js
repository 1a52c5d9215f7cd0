// A form's errors, each beside its input.

import { worded } from "./words.js";

// These come of several inputs together, so any change may mend them. The rest stay until their own field changes.
const JOINT = /^(Capacity|Detectable|Unsuited|TooMany|NothingFound|WrongPassphrase|OtherModel|Damaged)/;

export class Errors {
  constructor(form) {
    this.form = form;
    form.addEventListener("input", ({ target }) => {
      this.clear((place) => JOINT.test(place.dataset.kind) || place.closest(".field, form").contains(target));
    });
    form.addEventListener("refusal", ({ detail }) => this.show(detail));
  }

  /** The names of the user's files, as the server knows them. */
  get names() {
    const paths = [...this.form.querySelectorAll("file-field")].flatMap((field) => field.chosen.map(({ path }) => path));
    return [...paths, ...paths.map((path) => path.split("/").at(-1))];
  }

  show(problem) {
    const beside = [...this.form.querySelectorAll("[data-error]")].find(({ dataset }) => dataset.error === problem.field);
    const place = beside ?? this.form.querySelector("[data-error=form]");
    place.id = `${this.form.closest("section").id}-${place.dataset.error}-error`;
    place.dataset.kind = problem.kind ?? "";
    place.replaceChildren(...[worded(problem, this.names)].flat());
    const input = beside && this.form.querySelector(`[name=${problem.field}]:is(:checked, :not([type=radio]))`);
    input?.setAttribute("aria-invalid", true);
    input?.setAttribute("aria-describedby", place.id);
  }

  clear(which = () => true) {
    for (const place of this.form.querySelectorAll("[data-kind]")) {
      if (!which(place)) continue;
      place.replaceChildren();
      delete place.dataset.kind;
      for (const input of this.form.querySelectorAll(`[aria-describedby=${place.id}]`)) {
        input.removeAttribute("aria-invalid");
        input.removeAttribute("aria-describedby");
      }
    }
  }

  focusFirst() {
    this.form.querySelector("[aria-invalid]:enabled")?.focus();
    this.form.querySelector("[data-kind]:not([hidden] *)")?.scrollIntoView({ block: "nearest" });
  }
}
