// Calls to the server.

export const NO_ANSWER = "no answer came: has `higan serve` stopped, or a chosen file been moved?";

class Problem extends Error {
  constructor({ error, field }) {
    super(error);
    this.field = field;
  }
}

/** Post a form and return its result, telling `onProgress` how far the work has come. Throws a Problem. */
export async function call(verb, body, signal, onProgress = () => {}) {
  try {
    const headers = { Accept: "application/x-ndjson" };
    const response = await fetch(`api/${verb}`, { method: "POST", headers, body, signal });
    if (!response.ok) throw new Problem(await response.json());
    for await (const line of lines(response.body)) {
      const { progress, problem, result } = JSON.parse(line);
      signal.throwIfAborted();
      if (problem) throw new Problem(problem);
      if (result) return result;
      onProgress(progress);
    }
  } catch (error) {
    if (error instanceof Problem) throw error;
  }
  throw new Problem({ error: NO_ANSWER });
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
