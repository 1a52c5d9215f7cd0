// Files and folders that are dropped or pasted anywhere on the page.

const isTyping = (node) => node?.matches?.("textarea, [type=text], [type=password]");

/** Where files go. Unless it is aimed at, a filled field is replaced only if it is the tab's one field. */
function fields(target) {
  const shown = [...document.querySelectorAll("file-field")].filter((field) => !field.closest("[hidden]"));
  const open = shown.filter((field) => !("aimed" in field.dataset));
  return {
    aimed: shown.find((field) => field.contains(target)),
    empty: open.find((field) => !field.chosen.length),
    only: open.length === 1 && !open[0].closest("#hide-panel") ? open[0] : undefined,
  };
}

async function receive(field, transfer) {
  // Both must be taken now: the transfer is emptied when the event ends.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const given = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const read = ({ entry, file }) => (entry?.isDirectory ? walk(entry) : { file, path: file.name });
  try {
    field?.take((await Promise.all(given.map(read))).flat());
  } catch {
    field?.refuse("The browser could not read all of that. Check that you may open it.");
  }
}

/** WebKitGTK leaves a picture out of the paste event, and gives only the address of a copied file. */
async function receiveWithheld(field) {
  const [item] = await navigator.clipboard.read();
  if (item.types.includes("image/png")) field.take([{ file: await item.getType("image/png"), path: "image.png" }]);
  else if (item.types.includes("text/uri-list")) field.refuse("This browser cannot paste a file. Choose it instead.");
}

async function walk(entry) {
  const settled = (start) => new Promise(start);
  if (entry.isFile) return [{ file: await settled(entry.file.bind(entry)), path: entry.fullPath.slice(1) }];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await settled(reader.readEntries.bind(reader))).length; ) {
    found.push(...(await Promise.all(batch.map(walk))).flat());
  }
  return found;
}

// The browser would offer the page's own pictures as files.
document.addEventListener("dragstart", (event) => {
  if (event.target.matches?.("img, a")) event.preventDefault();
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const hasFiles = event.dataTransfer.files.length > 0;
  if (hasFiles || !isTyping(event.target)) event.preventDefault(); // a browser may leave the page for a dropped link
  if (!hasFiles) return;
  const { aimed, empty, only } = fields(event.target);
  receive(aimed ?? empty ?? only, event.dataTransfer);
});
document.addEventListener("paste", ({ target, clipboardData }) => {
  if (isTyping(target)) return;
  // The focus rests on the field that was filled last, so an empty one comes first.
  const { aimed, empty, only } = fields(document.activeElement);
  const field = (aimed?.chosen.length ? empty : aimed) ?? aimed ?? empty ?? only;
  if (clipboardData.files.length) receive(field, clipboardData);
  else if (field && !clipboardData.types.includes("text/plain")) receiveWithheld(field).catch(() => {});
});

// A picture pasted in a text box types nothing, and yet browsers call that an edit, which would withdraw the result.
let typedBefore = null;
document.addEventListener("beforeinput", ({ target }) => (typedBefore = target.value));
document.addEventListener("input", (event) => {
  if (event.inputType === "insertFromPaste" && event.target.value === typedBefore) event.stopPropagation();
}, { capture: true });
