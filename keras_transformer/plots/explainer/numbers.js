// The model's numbers, as explanation.py packed them, and how a number is written.

const DATA = JSON.parse(document.getElementById("data").textContent);
const MODEL = DATA.model;
const unpacked = new Map();

/** Each number is the three high bytes of a float32. An array is unpacked when first shown. */
function valuesOf(name) {
  if (!unpacked.has(name)) {
    const bytes = atob(DATA.arrays[name].base64);
    const bits = new Uint32Array(bytes.length / 3).map((_, n) => {
      const byte = (k) => bytes.charCodeAt(3 * n + k) << (8 * k + 8);
      return byte(0) | byte(1) | byte(2);
    });
    unpacked.set(name, new Float32Array(bits.buffer));
  }
  return unpacked.get(name);
}

/** An array as a list of rows. Of (heads, rows, columns), it is one head. A vector is one row. */
function rowsOf(name, head = 0) {
  const [rows, columns] = [1, ...DATA.arrays[name].shape].slice(-2);
  const values = valuesOf(name).subarray(head * rows * columns);
  return range(rows).map((row) => [...values.subarray(row * columns, (row + 1) * columns)]);
}

const range = (count) => [...Array(count).keys()];
const total = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const argmax = (values) => values.indexOf(Math.max(...values));
const headsOf = (name) => range(MODEL.num_heads).map((head) => rowsOf(name, head));

/** Never with more digits than the page holds. */
function decimal(value, places = 2) {
  const digits = Math.max(Math.floor(Math.log10(Math.abs(value))) + 1, 0);
  const text = Math.abs(value).toFixed(Math.max(0, Math.min(places, 4 - digits)));
  return value < 0 && Number(text) ? `−${text}` : text;
}

/** As an operand, where a minus sign needs brackets. */
const operand = (value, places) => decimal(value, places).replace(/^−.*/, "($&)");
const whole = (value) => value.toLocaleString("en");

function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share < 1 && share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}
