// The tabs, and the two small ones: Reveal and Detect.

import "./hide.js";
import { Task } from "./task.js";

const reveal = new Task("reveal", {
  prepare: (body) => body.set("previews", true),
  render(secret) {
    reveal.showDownload(secret);
    reveal.showSecret(secret.previews.secret, secret);
  },
});
const { model, passphrase } = reveal.form.elements;
model.oninput = () => (passphrase.disabled = model.checked);

const detect = new Task("detect", {
  render({ score, flagged }) {
    detect.slot("verdict").textContent = flagged ? "Flagged" : "Not flagged";
    detect.slot("meaning").textContent = flagged
      ? "It looks like the stegos that the detector was trained on. An ordinary picture can, too."
      : "This proves nothing: a quiet method, or one that the detector has not met, gets past it.";
    detect.slot("score").textContent = score.toFixed(3);
    detect.slot("meter").value = score;
  },
});

const tabs = [...document.querySelectorAll("[role=tab]")];

function select(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

tabs.forEach((tab, index) => {
  tab.onclick = () => select(tab);
  tab.onkeydown = (event) => {
    const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    select(tabs.at(next));
    tabs.at(next).focus();
  };
});
select(tabs[0]);
