// The Hide tab.

import { about, call } from "./api.js";
import { announceInput } from "./fields.js";
import { Meter } from "./meter.js";
import { Task } from "./task.js";
import { counted, element, fileList, percent } from "./text.js";
import { DEFAULT_CHOICE, chosenWay, labelOf } from "./words.js";

const task = new Task("hide", { prepare, render, reword });
const { form, panel } = task;
const meter = new Meter(task);
const generated = document.getElementById("generated");
let message = new Blob(); // sent as a file, since a form would turn its line breaks into CR LF
let previews = null;

function prepare(fields) {
  if ("text" in fields) fields.text = [{ file: message, path: "message" }];
  if (fields.secret?.some(({ path }) => path.includes("/"))) fields.folder = true;
  return { format: chosenWay().dataset.format, ...fields, previews: true };
}

function reword(problem) {
  if (problem.kind === "DetectableError" || problem.needed) return meter.refusal(problem);
  if (problem.field === "format") return { field: "method" };
  if (problem.field !== "method") return {};
  const words = `${labelOf(chosenWay())} takes one ordinary picture, one cover and no key. For anything else, choose`;
  return { kind: "Unsuited", words: `${words} ${labelOf(DEFAULT_CHOICE)}.` };
}

function render(stego) {
  ({ previews } = stego);
  const { received } = previews;
  const inParts = stego.files.length > 0;
  task.showDownload(stego);
  task.showSecret(received.secret, received);
  task.slot("pair").hidden = task.slot("changes").hidden = inParts;
  task.slot("parts").hidden = task.slot("unpack").hidden = !inParts;
  task.slot("list").replaceChildren(fileList(stego.files));
  panel.querySelector(".views").classList.toggle("landscape", inParts || stego.width > 1.2 * stego.height);
  if (!inParts) showPair(stego);

  const decibels = (psnr) => (psnr === null ? "unblemished" : `${psnr.toFixed(1)} dB`);
  const tile = (name, value, note) => element("div", element("dt", name), element("dd", value, element("small", note)));
  const arrival = received.exact
    ? ["Exact", "bit for bit"]
    : [decibels(received.psnr), `PSNR, at ${received.width}×${received.height}`];
  task.slot("figures").replaceChildren(
    ...(inParts
      ? [tile("The secret is in", counted(stego.files.length, "photo"), "the recipient needs all that the zip holds")]
      : [
          tile("Likeness to the cover", decibels(stego.psnr), "PSNR: higher is closer"),
          tile("Pixels changed", percent(previews.changed), `of ${(stego.width * stego.height).toLocaleString("en")}`),
        ]),
    tile("The secret arrives", ...arrival),
  );
}

function showPair({ width, height }) {
  task.slot("cover").src = previews.cover;
  task.slot("stego").src = previews.stego;
  task.slot("stego").onload = ({ target }) => {
    task.slot("scale").textContent = target.naturalWidth < width ? "Scaled down for display" : "";
  };
  panel.querySelector(".compare").style.setProperty("--shape", width / height);
  showChanges();
}

function showChanges() {
  const gain = panel.querySelector("[name=gain]:checked").value;
  task.slot("residual").src = gain ? previews.residuals[gain] : previews.changes;
  task.slot("legend").textContent = gain
    ? `The difference, ${gain} times stronger. Black is unchanged, and a small secret leaves nearly all of it black.`
    : "Brighter where more changed, however little that is.";
}

async function useSamples() {
  document.getElementById("as-files").click();
  for (const field of form.querySelectorAll("file-field")) {
    const address = about.samples[field.dataset.name];
    field.take([{ file: await (await fetch(address)).blob(), path: address.split("/").at(-1) }]);
  }
}

async function generatePassphrase() {
  const { passphrase } = await call("passphrase");
  form.elements.passphrase.value = passphrase;
  announceInput(form.elements.passphrase);
  // Whole, since the box would cut it short.
  generated.querySelector("code").textContent = passphrase;
  generated.hidden = false;
}

form.elements.text.oninput = ({ target }) => (message = new Blob([target.value]));
form.elements.passphrase.addEventListener("input", () => (generated.hidden = true));
task.slot("changes").onchange = showChanges;
panel.querySelector("[type=range]").oninput = ({ target }) => {
  target.parentElement.style.setProperty("--divide", `${target.value}%`);
};
// A choice that is folded away would be forgotten.
form.querySelector("details").ontoggle = ({ target }) => (target.open ||= target.contains(chosenWay()));
document.getElementById("samples").onclick = () => useSamples().catch(() => task.errors.show({ kind: "NoAnswer" }));
document.getElementById("generate").onclick = () => generatePassphrase().catch((problem) => task.errors.show(problem));
