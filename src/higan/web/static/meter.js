// The secret against what the covers hold, before any work starts.

import { tooLarge } from "./advice.js";
import { measure, weigh } from "./room.js";
import { bytes, counted, showShare, totalSize } from "./text.js";
import { chosenWay, sentence } from "./words.js";

const TYPING_PAUSE = 250; // milliseconds
const QUIET_LIMIT = "The quiet limit is what a photo’s texture can hide from a detector.";

export class Meter {
  #turn = 0; // an answer to an earlier state of the form is dropped
  #covers = null;
  #weight = {};

  constructor(task) {
    this.task = task;
    this.view = document.getElementById("room");
    [this.title, this.figure, this.bar, this.note] = this.view.querySelectorAll("b, span, .bar, small");
    task.form.addEventListener("input", ({ target }) => {
      const turn = ++this.#turn;
      this.#covers = null;
      if (target.name === "text") setTimeout(() => this.#weigh(turn), TYPING_PAUSE);
      else this.#weigh(turn);
      this.#measure(turn);
    });
  }

  /** The server's refusal of a secret, with the meter's own figures if it foresaw that. */
  refusal({ kind, needed, room }) {
    return this.#tooLarge(this.#shortfall() ?? { needed, room, quiet: kind === "DetectableError" });
  }

  async #weigh(turn) {
    if (turn !== this.#turn) return;
    if (!this.task.fields.text) this.#weight = {};
    const weight = await weigh(this.task.fields);
    if (turn !== this.#turn) return;
    this.#weight = weight;
    this.#show();
  }

  async #measure(turn) {
    this.#show();
    for await (const covers of measure(this.task.fields)) {
      if (turn !== this.#turn) return;
      this.#covers = covers;
      this.#show();
    }
  }

  #shortfall() {
    const [covers, needed] = [this.#covers, this.#weight.size];
    if (!covers?.count || covers.left || covers.most === null) return null;
    const quiet = covers.quiet !== null && !this.task.fields.allow_detectable;
    const room = quiet ? covers.quiet : covers.most;
    return needed > room || (quiet && !room) ? { needed, room, quiet } : null;
  }

  #tooLarge(shortfall) {
    const { cover, text } = this.task.fields;
    const covers = this.#covers?.left === 0 ? this.#covers : { count: cover.length, size: totalSize(cover) };
    return tooLarge(shortfall, covers, chosenWay(), text ? "text" : "secret");
  }

  #show() {
    const { errors, fields } = this.task;
    const [covers, { kind, problem }, shortfall] = [this.#covers, this.#weight, this.#shortfall()];
    const useless = covers?.left === 0 && !covers.count;
    if (problem) errors.show(problem);
    if (useless) errors.show(covers.problems[0]);
    if (shortfall) errors.show(this.#tooLarge(shortfall));
    const mayBeExact = fields.exact || kind === "picture" || problem?.message.includes("exact=true");
    document.getElementById("exact").hidden = !mayBeExact;
    this.view.hidden = useless || !fields.cover.length;
    if (covers?.left !== 0) this.#draw(`Measuring ${counted(covers?.left ?? fields.cover.length, "cover")}…`);
    else if (covers.most === null) this.#draw(`Holds ${covers.summary}`);
    else this.#drawRoom(covers);
  }

  #drawRoom({ quiet, most, count, summary, problems }) {
    const [limit, { kind, size }] = [quiet ?? most, this.#weight];
    const note = quiet !== null ? [QUIET_LIMIT] : count === 1 ? sentence(summary) : [];
    if (problems.length) note.push(` ${counted(problems.length, "cover")} cannot be used.`);
    const title = quiet === null ? `Holds ${bytes(limit)}` : `Quiet limit: ${bytes(limit)}`;
    if (kind === "picture") this.#draw(title, note, "The picture is compressed to fit", 1, "fitted");
    else if (kind) this.#draw(title, note, `The secret takes ${bytes(size)}`, size && size / limit, size > limit ? "over" : "");
    else this.#draw(title, note);
  }

  #draw(title, note = [], figure = "", share = 0, state = "") {
    this.title.textContent = title;
    this.figure.textContent = figure;
    this.note.replaceChildren(...note);
    showShare(this.bar, share, state);
  }
}
