// What to do about a secret that is too large for its covers.

import { about } from "./api.js";
import { bytes, counted } from "./text.js";
import { DEFAULT_CHOICE, labelOf } from "./words.js";

const GO_PAST = "tick “Go past the quiet limit”";

/**
 * A problem in the page's words. `needed` and `room` are bytes, and `quiet` says that `room` is the quiet limit.
 * `covers` has their `count`, their files' `size` and the `most` that they hold. `choice` is the way of travel.
 */
export function tooLarge({ needed, room, quiet }, covers, choice, field) {
  const [these, hold] = covers.count > 1 ? ["these covers", "hold"] : ["this cover", "holds"];
  const mayGoPast = quiet && !(needed > covers.most);
  const kind = mayGoPast ? "DetectableError" : "CapacityError";
  const end = mayGoPast ? `, or ${GO_PAST}.` : ".";
  if (!needed || !room) {
    const cause = `There is too little texture in ${these} to hide this quietly`;
    return { kind, field: "cover", words: `${cause}. Use a busy photo from a camera${end}` };
  }
  const figure = (count) => (bytes(needed) === bytes(room) ? counted(count, "byte") : bytes(count));
  const cause = `The secret takes ${figure(needed)}, and ${these} ${hold} ${figure(room)}${quiet ? " quietly" : ""}`;
  return { kind, field, words: `${cause}. ${wayOut(needed, needed / room, covers, choice)}${end}` };
}

function wayOut(needed, times, { count, size }, choice) {
  if (needed > choice.dataset.ceiling) {
    return `No cover is large enough to take that through a chat app: choose ${labelOf(DEFAULT_CHOICE)}`;
  }
  // How much of the secret one request has room for, with the covers that it needs.
  const share = Math.min(about.max_bytes / (times * size + needed), about.max_files / (times * count));
  if (share < 1) {
    const piece = bytes(Math.floor(0.75 * share * needed));
    return `That needs more covers than the page takes at once: split it into files of ${piece}, and hide each by itself`;
  }
  const more = `Add about ${counted(Math.ceil(times * count) - count, "more cover")} like ${count > 1 ? "these" : "it"}`;
  return choice === DEFAULT_CHOICE ? more : `${more}, or try ${labelOf(DEFAULT_CHOICE)}`;
}
