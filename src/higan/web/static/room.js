// How much the covers hold and the secret takes, from the server. Each answer is asked for once.

import { Problem, call } from "./api.js";
import { sum } from "./text.js";

const answers = new WeakMap(); // by file, or by list of files; then by the call's other fields
let queue = Promise.resolve(); // one at a time, to leave the server free for the job itself

function ask(subject, verb, files, options) {
  if (!answers.has(subject)) answers.set(subject, new Map());
  const [known, key] = [answers.get(subject), JSON.stringify(options)];
  if (!known.has(key)) {
    queue = queue.then(() => call(verb, { ...files, ...options })).catch((problem) => {
      if (!problem.field) known.delete(key); // the server was busy or away
      return { problem };
    });
    known.set(key, queue);
  }
  return known.get(key);
}

/** `{ kind, size }`, `{ problem }`, or `{}` while there is no secret. */
export async function weigh({ secret, text, exact = false, folder = false }) {
  if (secret?.length) return ask(secret, "weigh", { secret }, { exact, folder });
  return text?.[0].file.size ? ask(text[0].file, "weigh", { text }, {}) : {};
}

/** The covers' room so far, after each is measured. `quiet` and `most` are null where they mean nothing. */
export async function* measure({ cover: covers, method, format, recipient }) {
  const [usable, problems] = [[], []];
  for (const cover of covers) {
    const answer = await ask(cover.file, "capacity", { cover: [cover] }, { format, recipient: recipient !== undefined });
    const refusal = answer[method]?.summary.match(/^nothing \((.*)\)$/)?.[1];
    const problem = refusal ? new Problem({ error: refusal, kind: "CapacityError", field: "cover" }) : answer.problem;
    if (problem) problems.push(problem);
    else usable.push({ ...answer[method], size: cover.file.size });
    const total = (name) => (usable.length && usable[0][name] !== null ? sum(usable.map((one) => one[name])) : null);
    yield {
      count: usable.length,
      size: total("size"),
      quiet: total("quiet_bytes"),
      most: total("file_bytes"),
      summary: usable[0]?.summary,
      problems,
      left: covers.length - usable.length - problems.length,
    };
  }
}
