// Words and figures. Names come from strangers, so nothing is ever parsed as HTML.

export function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

export const counted = (count, noun) => `${count.toLocaleString("en")}\u00a0${noun}${count === 1 ? "" : "s"}`;

/** Rounded down, so that a capacity is never overstated. */
export function bytes(count) {
  if (count < 1e4) return counted(count, "byte");
  return count < 1e6 ? `${Math.floor(count / 1e3)}\u00a0kB` : `${Math.floor(count / 1e5) / 10}\u00a0MB`;
}

export const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const totalSize = (chosen) => sum(chosen.map(({ file }) => file.size));

export function fileList(files) {
  return element("ul", ...files.map(({ name, size }) => element("li", element("bdi", name), element("span", bytes(size)))));
}

/** Fill a bar to `share`, in the colours of `state`. */
export function showShare(bar, share, state) {
  const filled = Math.round(100 * Math.min(share, 1));
  bar.style.setProperty("--share", `${filled}%`);
  bar.setAttribute("aria-valuenow", filled);
  bar.dataset.state = state;
}
