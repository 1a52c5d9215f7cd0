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
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const { aimed, empty, only } = fields(event.target);
  receive(aimed ?? empty ?? only, event.dataTransfer);
});
document.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  if (!files.length || (isTyping(event.target) && types.includes("text/plain"))) return;
  event.preventDefault(); // in a text box too, where pasting nothing would count as an edit
  if (isTyping(event.target)) return;
  // The focus rests on the field that was filled last, so an empty one comes first.
  const { aimed, empty, only } = fields(document.activeElement);
  receive((aimed?.chosen.length ? empty : aimed) ?? aimed ?? empty ?? only, event.clipboardData);
});
