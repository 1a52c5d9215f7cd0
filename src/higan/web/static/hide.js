// The Hide tab.

import { NO_ANSWER, call } from "./api.js";
import { Task } from "./task.js";
import { bytes, decibels, element, sentence } from "./text.js";

const WAYS = { file: {}, chat: { format: "jpg" }, quiet: { method: "stealth" }, paper: { model: "paper" } };

const task = new Task("hide", { prepare, render });
const { form, panel } = task;
let residuals = {};
let measuring = null;

function prepare(body) {
  for (const [name, value] of Object.entries(WAYS[body.get("way")])) body.set(name, value);
  body.delete("way");
  body.set("previews", true);
}

function render(stego) {
  const { previews } = stego;
  const { received } = previews;
  task.showDownload(stego);
  task.showSecret(received.secret, received);
  task.slot("cover").src = previews.cover;
  task.slot("stego").src = previews.stego;
  task.slot("stego").onload = ({ target }) => {
    task.slot("scale").textContent = target.naturalWidth < stego.width ? "Scaled down for display" : "";
  };
  const shape = stego.width / stego.height;
  panel.querySelector(".compare").style.setProperty("--shape", shape);
  panel.querySelector(".views").classList.toggle("landscape", shape > 1.2);
  residuals = previews.residuals;
  showResidual();
  const figures = {
    Method: stego.method,
    [stego.name.endsWith(".jpg") ? "Cover PSNR, before JPEG" : "Cover PSNR"]: decibels(stego.psnr),
    [received.secret ? `Secret PSNR, ${received.width}×${received.height}` : "Secret"]: decibels(received.psnr),
  };
  const tiles = Object.entries(figures).map(([name, value]) => element("div", element("dt", name), element("dd", value)));
  task.slot("figures").replaceChildren(...tiles);
}

function showResidual() {
  task.slot("residual").src = residuals[panel.querySelector("[name=gain]:checked").value];
}

async function showCapacities() {
  measuring?.abort();
  const { signal } = (measuring = new AbortController());
  const places = form.querySelectorAll("[data-capacity]");
  places.forEach((place) => place.replaceChildren());
  const [cover] = form.elements.cover.files;
  if (!cover) return;
  const body = new FormData();
  body.set("cover", cover);
  try {
    const { neural, stealth, robust } = await call("capacity", body, signal);
    const holds = {
      file: neural.summary + (stealth.file_bytes ? `, or a file of ${bytes(stealth.file_bytes)}` : ""),
      chat: robust.summary,
      quiet: stealth.file_bytes
        ? `${bytes(stealth.quiet_bytes)} quietly, and ${bytes(stealth.file_bytes)} at most`
        : stealth.summary,
    };
    places.forEach((place) => place.replaceChildren(...sentence(`holds ${holds[place.dataset.capacity]}`)));
  } catch (problem) {
    if (!signal.aborted) task.showError("cover", problem.message);
  }
}

async function useSamples() {
  for (const field of form.querySelectorAll("file-field")) {
    const name = `${field.dataset.name}.png`;
    const sample = await (await fetch(`samples/${name}`)).blob();
    field.take(new File([sample], name, { type: sample.type }));
  }
}

form.elements.cover.addEventListener("input", showCapacities);
form.addEventListener("input", () => {
  form.elements.passphrase.disabled = form.elements.exact.disabled = form.elements.way.value === "paper";
});
panel.querySelector("[role=radiogroup]").onchange = showResidual;
panel.querySelector("[type=range]").oninput = ({ target }) => {
  target.parentElement.style.setProperty("--divide", `${target.value}%`);
};
document.getElementById("samples").onclick = () => useSamples().catch(() => task.showError("cover", NO_ANSWER));
