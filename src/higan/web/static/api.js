// Calls to the server.

import { totalSize } from "./text.js";

export const about = await (await fetch("api/about")).json();

/** As the server reports one, or of a `kind` that only the page meets. */
export class Problem extends Error {
  constructor({ error, ...facts }) {
    super(error);
    Object.assign(this, facts);
  }
}

/**
 * Post `fields` and return the result, telling `onProgress` how far the work has come. Throws a Problem.
 * A field is a string, or a list of `{ file, path }`.
 */
export async function call(verb, fields = {}, signal = undefined, onProgress = () => {}) {
  const body = await formData(fields);
  try {
    const headers = { Accept: "application/x-ndjson" };
    const response = await fetch(`api/${verb}`, { method: "POST", headers, body, signal });
    if (!response.ok) throw new Problem(await response.json());
    for await (const line of lines(response.body)) {
      const { progress, problem, result } = JSON.parse(line);
      signal?.throwIfAborted();
      if (problem) throw new Problem(problem);
      if (result) return result;
      onProgress(progress);
    }
  } catch (error) {
    if (error instanceof Problem) throw error;
  }
  throw new Problem({ kind: "NoAnswer" });
}

async function formData(fields) {
  const lists = Object.entries(fields).filter(([, value]) => Array.isArray(value));
  checkLimits(lists);
  const body = new FormData();
  for (const [field, value] of Object.entries(fields)) {
    if (!Array.isArray(value)) body.set(field, value);
  }
  for (const [field, chosen] of lists) {
    for (const { file, path } of chosen) {
      await checkUnchanged(file, field, path);
      body.append(field, file, path.replace(/%(?=(25)*(22|0D|0A))/g, "%25")); // see `_ESCAPED` in uploads.py
    }
  }
  return body;
}

/** The server would hang up on the upload, and the browser would not show its reason. */
function checkLimits(lists) {
  const withHeaders = (chosen) => totalSize(chosen) + 2048 * chosen.length;
  const limits = [["TooManyBytes", withHeaders, about.max_bytes], ["TooManyFiles", (chosen) => chosen.length, about.max_files]];
  for (const [kind, measure, limit] of limits) {
    if (measure(lists.flatMap(([, chosen]) => chosen)) <= limit) continue;
    const [field] = lists.reduce((most, list) => (measure(list[1]) > measure(most[1]) ? list : most));
    throw new Problem({ kind, field, limit });
  }
}

/** A browser will not read a file that has changed since it was chosen. */
async function checkUnchanged(file, field, path) {
  try {
    const reader = file.stream().getReader();
    await reader.read();
    await reader.cancel();
  } catch {
    throw new Problem({ kind: "FileChanged", field, path });
  }
}

async function* lines(stream) {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const parts = chunk.value.split("\n");
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop();
    yield* parts;
  }
}
