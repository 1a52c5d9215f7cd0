// The tabs, and the smallest of them: Detect.

import "./hide.js";
import "./receiving.js";
import "./reveal.js";
import { Task } from "./task.js";
import { showShare } from "./text.js";
import { sentence } from "./words.js";

const detect = new Task("detect", {
  render({ score, flagged, reason, certain }) {
    detect.slot("verdict").textContent = flagged ? "Flagged" : "Not flagged";
    const meaning = flagged
      ? [...sentence(reason), certain ? "" : " An ordinary picture can, too."]
      : ["This proves nothing: a secret within the quiet limit, or a tool that the tests have not met, gets past them."];
    detect.slot("meaning").replaceChildren(...meaning);
    detect.slot("score").textContent = score.toFixed(3);
    showShare(detect.slot("meter"), score, flagged ? "over" : "plain"); // never green, which would say "safe"
  },
});

// A button can move the form, so the rest of a double click on one does nothing, whatever it lands on.
let beganOnButton = false;
function dropRepeatedClick(event) {
  if (event.detail === 1) beganOnButton = Boolean(event.target.closest("button, a"));
  if (event.detail < 2 || !beganOnButton) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", dropRepeatedClick, { capture: true });

const tabs = [...document.querySelectorAll("[role=tab]")];
const panels = [...document.querySelectorAll("main > section")];

/** The address names the panel, so that reloading and going back keep it. */
function showPanel() {
  const shown = panels.find(({ id }) => `#${id}` === `${location.hash}-panel`) ?? panels[0];
  for (const panel of panels) panel.hidden = panel !== shown;
  const selected = tabs.find((tab) => tab.getAttribute("aria-controls") === shown.id);
  for (const tab of tabs) {
    tab.ariaSelected = tab === selected;
    tab.tabIndex = tab === (selected ?? tabs[0]) ? 0 : -1;
  }
}

function select(tab) {
  history.replaceState(null, "", `#${tab.id.replace("-tab", "")}`);
  showPanel();
  tab.focus();
}

tabs.forEach((tab, index) => {
  tab.onclick = () => select(tab);
  tab.onkeydown = (event) => {
    const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    select(tabs.at(next));
  };
});
addEventListener("hashchange", showPanel);
showPanel();
