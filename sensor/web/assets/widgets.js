// Small parts that the panels share.

const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const note = (...text) => el("p", { class: "note" }, text);
const toned = (tone, ...text) => el("span", { class: tone }, text);

// table takes columns of [heading, class], and rows of cells.
function table(columns, rows) {
  const headed = columns.some(([heading]) => heading);
  return el("div", { class: "scroll" }, el("table", {},
    headed && el("thead", {}, el("tr", {}, columns.map(([heading, style]) => el("th", { class: style, scope: "col" }, heading)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell, i) => el("td", { class: columns[i][1] }, cell)))))));
}

// bar runs from `origin` by `length`, both as shares of its cell.
function bar(length, origin = 0) {
  const at = (share) => `${(100 * share).toFixed(1)}%`;
  return svg("svg", { class: "bar", "aria-hidden": "true" },
    svg("rect", { x: at(origin + Math.min(length, 0)), width: at(Math.abs(length)), y: 1, height: 10 }),
    origin > 0 && svg("line", { x1: at(origin), x2: at(origin), y1: 0, y2: 12 }));
}

function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return `${Number((count / 1024 ** power).toPrecision(3))}\u00a0${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

const labValue = (lab, unit) => withUnit((lab.bound ?? "") + lab.value, unit);
