// The server speaks to programmers. This says the same in the page's words, and offers only what the page can do.

import { bytes, counted, element } from "./text.js";

// The ways of travel. Each carries its method's name and traits as data.
const CHOICES = [...document.querySelectorAll("[name=method]")];
export const [DEFAULT_CHOICE] = CHOICES;
export const chosenWay = () => CHOICES.find((choice) => choice.checked);
export const labelOf = (choice) => `“${choice.closest("label").querySelector("b").textContent}”`;

const REWRITES = [
  [/; exact=true hides it.*/, ". To send it as it is, tick “Keep it bit for bit”"],
  [/needs the extra: pip install.*/, "this installation cannot read: export it as a JPEG"],
  [/use \.png/, "save as PNG, under “More”"],
  [/[;:,] [^;:,]*(--[a-z]|\w=\w)[^;]*/g, ""], // advice that names an option
  [/holds a `\w+` secret/, "holds a secret"],
  [/`/g, ""],
  [/\bthe network\b/, "the detector"],
  [/\bstego(?=$|[ ,;:])/g, "picture"],
  [/\bstegos(?= )/g, "pictures with secrets"],
  ...CHOICES.map((choice) => [new RegExp(`(?<=^| )${choice.value}(?=$|[ ,;:])`, "g"), labelOf(choice)]),
];

const BY_KIND = {
  NoAnswer: () => "No answer came. Is higan still running in its terminal?",
  FileChanged: ({ path }) => [element("bdi", path), " has changed or moved since you chose it. Choose it again."],
  TooManyBytes: ({ field, limit }) =>
    `That is over the ${bytes(limit)} that higan takes at once. ` +
    (field === "secret" ? "Split it into files of a few megabytes, and hide each by itself." : "Use fewer or smaller files."),
  TooManyFiles: ({ field, limit }) =>
    `That is over the ${counted(limit, "file")} that the page takes at once. ` +
    (field === "secret" ? "Zip them, and hide the zip." : "Use fewer."),
};

/** A problem as text and elements. `names` are the user's files. */
export function worded(problem, names) {
  return problem.words ?? BY_KIND[problem.kind]?.(problem) ?? sentence(problem.message, names);
}

/** One of the library's messages. Where it has one of `names`, that stays exactly as it is. */
export function sentence(message, names = []) {
  const named = names.filter((name) => message.includes(name)).sort((a, b) => b.length - a.length);
  const escaped = named.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = named.length ? message.split(new RegExp(`(?<=^| )(${escaped.join("|")})(?=$|[ ,;:])`)) : [message];
  return [
    ...parts.map((part, index) => {
      if (index % 2) return element("bdi", part);
      const text = REWRITES.reduce((text, [pattern, words]) => text.replace(pattern, words), part);
      return index ? text : text.replace(/^[a-z](?=[a-z]*[ :])(?!igan\b)/, (letter) => letter.toUpperCase());
    }),
    ".",
  ];
}
