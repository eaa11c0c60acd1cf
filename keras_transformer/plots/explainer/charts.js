// The pictures that steps are made of. Blue is above zero and orange below, in light and in dark.

const POSITIVE = [47, 125, 240];
const NEGATIVE = [238, 119, 28];
const ROW_HEIGHT = 16;
const LABELLED_ROWS = 12; // A taller matrix has thin rows, and names only the cursor's.
const NUMBERS_SHOWN = 5;

const shade = (value, limit) => [...(value < 0 ? NEGATIVE : POSITIVE), Math.min(Math.abs(value) / limit, 1)];
const tint = (value, limit) => `rgba(${shade(0.72 * value, limit)})`; // Text stays legible on it.
const shapeOf = (...sizes) => make("span", "shape", sizes.map(whole).join(" × "));
const caption = (...parts) => make("figcaption", "", parts);
const operator = (...parts) => make("div", "operator", parts);
const sideBySide = (...parts) => make("div", "side-by-side", parts);

/** A worked example for the place under the cursor. */
const worked = (children) => withAttributes(live("div", "worked", children), { "aria-live": "polite" });
const arithmetic = (...parts) => make("span", "arithmetic", parts);
const result = (text) => make("output", "", text);

/** The size that gets full colour. If it were the largest, a few outliers would bleach the rest. */
function colourLimit(rows) {
  const sizes = Float32Array.from(rows.flat(), Math.abs).sort();
  return sizes[Math.floor(0.99 * sizes.length)] || sizes.at(-1) || 1;
}

function painted(rows, limit) {
  // With more columns than the screen has pixels, they must be blended, or some would vanish.
  // Each row is then painted many times, so that rows stay apart.
  const isWide = rows[0].length > 256;
  if (isWide) rows = rows.flatMap((row) => Array(Math.ceil(96 / rows.length)).fill(row));
  const image = new ImageData(rows[0].length, rows.length);
  rows.flat().forEach((value, n) => {
    const [red, green, blue, alpha] = shade(value, limit);
    image.data.set([red, green, blue, 255 * alpha], 4 * n);
  });
  const canvas = withAttributes(make("canvas", isWide ? "" : "sharp"), { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function legend(limit) {
  return make("span", "legend", decimal(-limit), make("i"), decimal(limit));
}

/** Lay `mark` over part `index` of `count`, from the top or from the left. */
function place(mark, edge, index, count) {
  mark.style[edge] = `${(100 * index) / count}%`;
  mark.style[edge === "top" ? "height" : "width"] = `${100 / count}%`;
}

/**
 * A matrix with a row for each token, and under it a few numbers of the cursor's row.
 * `axis` and `columnAxis` say which of the cursor's places its rows and columns follow.
 */
function matrix(title, rows, axis, options = {}) {
  const { labels = TOKENS[axis], columnAxis = "column", places = 2, parts = 1 } = options;
  const [height, width] = [rows.length, rows[0].length];
  const limit = options.limit ?? colourLimit(rows);
  const isThin = height > LABELLED_ROWS;
  const at = () => [cursor(axis, height), cursor(columnAxis, width)];

  const names = labels.map((label) => make("span", "", make("bdi", "", label)));
  const [rowMark, cellMark] = [make("i", "row-mark"), make("i", "cell-mark")];
  const dividers = parts > 1 && make("div", "parts", range(parts).map(() => make("i")));
  const cells = make("div", "cells", painted(rows, limit), dividers, rowMark, cellMark);
  cells.style.height = `${isThin ? Math.max(120, 4 * height) : ROW_HEIGHT * height}px`;
  const toPlaces = (row, column) => ({ [axis]: row, [columnAxis]: column });
  pointable(cells, make("span", "", title).textContent, [height, width], toPlaces, at);

  const numbers = live("div", "numbers", () => {
    const [row, column] = at();
    const count = Math.min(options.shown ?? NUMBERS_SHOWN, width);
    const first = within(column - Math.floor(count / 2), width - count + 1);
    const shown = range(count).map((n) =>
      make(first + n === column ? "mark" : "span", "", decimal(rows[row][first + n], places)),
    );
    return ["[", first > 0 && "…", shown, first + count < width && "…", "]"];
  });
  const figure = make(
    "figure", `matrix along-${axis} ${isThin ? "thin" : ""}`,
    caption(make("span", "", title), shapeOf(height, width)),
    make("div", "names", names), cells, make("div", "under", numbers, legend(limit)),
  );
  return watch(figure, () => {
    const [row, column] = at();
    names.forEach((name, n) => name.classList.toggle("current", n === row));
    place(rowMark, "top", row, height);
    place(cellMark, "top", row, height);
    place(cellMark, "left", column, width);
  });
}

/** Queries by keys. `write` gives a cell's text, and `isMasked(row, column)` hatches it. */
function grid(title, rows, axis, keys, { write, isMasked = () => false, limit }) {
  const [height, width] = [rows.length, keys.length];
  limit ??= largest(rows.flat()) || 1;
  const cells = make("div", "cells", rows.map((values, row) => values.map((value, column) => {
    const cell = make("span", "", make("span", "", write(value, row, column)));
    if (isMasked(row, column)) cell.className = "masked";
    else cell.style.background = tint(value, limit);
    return cell;
  })));
  const at = () => [cursor(axis, height), cursor("key", width)];
  const toPlaces = (row, key) => ({ [axis]: row, key });
  pointable(cells, make("span", "", title).textContent, [height, width], toPlaces, at);

  const [down, across] = [TOKENS[axis], keys].map((labels) =>
    labels.map((label) => make("span", "", make("bdi", "", label))),
  );
  const [rowMark, cellMark] = [make("i", "row-mark"), make("i", "cell-mark")];
  cells.append(rowMark, cellMark);
  const figure = make(
    "figure", `grid ${width > 7 ? "many" : ""} ${width > LABELLED_ROWS ? "thin" : ""}`,
    caption(make("span", "", title), shapeOf(height, width)),
    make("div", "corner", say("grid_corner")), make("div", "across", across),
    make("div", "names", down), cells,
  );
  figure.style.setProperty("--columns", width);
  return watch(figure, () => {
    const [row, column] = at();
    down.forEach((name, n) => name.classList.toggle("current", n === row));
    across.forEach((name, n) => name.classList.toggle("current", n === column));
    place(rowMark, "top", row, height);
    place(cellMark, "top", row, height);
    place(cellMark, "left", column, width);
  });
}

/** One vector, as a bar for each of its numbers. */
function bars(title, values, size = say("numbers", { count: values.length })) {
  const limit = largest(values) || 1;
  const path = (sign) => values
    .map((value, n) => (sign * value > 0 ? `M${n + 0.1} 0v${-value / limit}h.8V0z` : ""))
    .join("");
  return make(
    "figure", "vector",
    caption(make("span", "", title), make("span", "shape", size)),
    svg(
      "svg", { viewBox: `0 -1 ${values.length} 2`, preserveAspectRatio: "none", "aria-hidden": true },
      svg("path", { d: path(1), fill: `rgb(${POSITIVE})` }),
      svg("path", { d: path(-1), fill: `rgb(${NEGATIVE})` }),
    ),
  );
}

/** "a × b + c × d + …", for the first terms of a dot product. */
function firstTerms(left, right) {
  const terms = left.slice(0, 2).map((value, n) => `${operand(value)} × ${operand(right[n])}`);
  return [...terms, ...(left.length > 2 ? ["…"] : [])].join(" + ");
}

/** Two vectors, and their products, which add up to a dot product. */
function dotProduct(leftTitle, left, rightTitle, right) {
  const products = left.map((value, n) => value * right[n]);
  return [bars(leftTitle, left), bars(rightTitle, right), bars(say("products"), products, "")];
}

/** A list of { label, share, text, before, classes }, each with a bar that is `share` of the width. */
function barList(entries) {
  return make("div", "bar-list", entries.map(({ label, share, text, before, classes = "" }) => {
    const bar = make("i");
    bar.style.width = `${100 * share}%`;
    const parts = [make("span", "name", label), make("span", "quiet", before), make("span", "bar", bar)];
    return make("div", classes, parts, make("span", "value", text));
  }));
}
