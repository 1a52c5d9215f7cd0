// Words and figures. Names come from strangers, so nothing is ever parsed as HTML.

export function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

/** One of the library's messages, with its `words` set as code. It may start with a file's name. */
export function sentence(message) {
  const text = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  const parts = (/[.?]$/.test(text) ? text : `${text}.`).split(/`(\w[\w ]*)`/);
  return parts.map((part, index) => (index % 2 ? element("code", part) : part));
}

/** Rounded down, so that a capacity is never overstated. */
export function bytes(count) {
  if (count < 1e4) return `${count.toLocaleString("en")}\u00a0bytes`;
  return count < 1e6 ? `${Math.floor(count / 1e3)}\u00a0kB` : `${Math.floor(count / 1e5) / 10}\u00a0MB`;
}

export const decibels = (psnr) => (psnr === null ? "Exact" : `${psnr.toFixed(1)} dB`);
