// The Reveal tab.

import { call } from "./api.js";
import { Task, downloadAddress } from "./task.js";
import { element } from "./text.js";

const task = new Task("reveal", { prepare: (fields) => ({ ...fields, previews: true }), render, reword });
const [pictures, keyFile] = task.form.querySelectorAll("file-field");
const { model } = task.form.elements;
const publicKey = document.getElementById("public");

function render(secret) {
  // Under the sender's own name, which the browser makes harmless for the system that it is on.
  task.showDownload({ ...secret, name: secret.kind === "file" ? secret.files[0].name : secret.name });
  task.showSecret(secret.previews.secret, secret);
}

function reword({ kind, missing, count }) {
  const lock = "identity" in task.fields ? "key" : "passphrase";
  const [these, they] = pictures.chosen.length > 1 ? ["these pictures", "They"] : ["this picture", "It"];
  const words = {
    NothingFoundError: model.checked
      ? `Nothing found: the paper’s model did not make ${these}. If there is a passphrase, untick the box below.`
      : `Nothing found in ${these}. ${they} may hold no secret, or have been cropped, resized or re-saved on the way: ` +
        `ask for the original, sent as a file. A wrong ${lock} looks the same.`,
    WrongPassphraseError: `There is a secret here, but this ${lock} does not open it.`,
    OtherModelError: "This picture was made with the paper’s model. Tick this box to open it.",
    MissingPartsError:
      `Found ${count - missing?.length} of ${count} parts. Missing: ${missing?.length > 1 ? "parts" : "part"} ` +
      `${missing?.join(", ")}. Press “Add” to give the other pictures, as they were sent.`,
    DamagedError: "A secret is here, but the picture was changed past repair. Ask for the original, sent as a file.",
  }[kind];
  return { words };
}

async function makeKey() {
  const { identity, recipient } = await call("keygen");
  Object.assign(element("a"), { href: downloadAddress(identity), download: "key.txt" }).click();
  keyFile.take([{ file: new Blob([identity]), path: "key.txt" }]);
  publicKey.hidden = false;
  Object.assign(publicKey.querySelector("textarea"), { value: recipient }).select();
}

keyFile.addEventListener("input", () => (publicKey.hidden = true));
// What was true of one picture is not carried over to the next.
pictures.addEventListener("input", () => (model.checked &&= !pictures.replaced));
document.getElementById("keygen").onclick = () => makeKey().catch((problem) => task.errors.show(problem));
