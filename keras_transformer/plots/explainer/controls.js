// What the reader has chosen, and the controls that choose it.

const TOKENS = { source: DATA.source.tokens, target: DATA.target.tokens };

// The cursor is one place along each axis. All the pictures of a step show the same place, so that
// one number can be followed from input to output. `pointed` overrides it while the pointer is there.
const chosen = {
  source: argmax(TOKENS.source.slice(0, -1).map((label) => label.length).concat(0)),
  target: Math.floor(TOKENS.target.length / 2),
  key: 0,
  column: 0,
  unit: 0,
  candidate: 0,
  round: 0, // A step of the search.
  head: 0,
  encoder: 0, // The layer of each stack.
  decoder: 0,
};
let pointed = {};
let watchers = [];

const cursor = (axis, count = Infinity) => Math.min(pointed[axis] ?? chosen[axis], count - 1);

/** Call `draw` now, and whenever the cursor moves, for as long as `node` is on the page. */
function watch(node, draw) {
  watchers.push({ node, draw });
  draw();
  return node;
}

/** A node whose children are made anew whenever the cursor moves. */
function live(tag, classes, children) {
  const node = make(tag, classes);
  return watch(node, () => node.replaceChildren(...make("div", "", children()).childNodes));
}

function point(places) {
  pointed = places;
  watchers = watchers.filter(({ node }) => node.isConnected);
  watchers.forEach(({ draw }) => draw());
}

function choose(places) {
  Object.assign(chosen, places);
  point({});
}

function button(classes, onClick, ...children) {
  const node = withAttributes(make("button", classes, children), { type: "button" });
  node.addEventListener("click", onClick);
  return node;
}

/** Calls `move(right, down)` for an arrow key. Home and End go as far as there is. */
function onArrows(node, move) {
  const MOVES = {
    ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
    Home: [-Infinity, 0], End: [Infinity, 0],
  };
  node.addEventListener("keydown", (event) => {
    if (!MOVES[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    move(...MOVES[event.key]);
  });
}

const within = (place, count) => Math.max(0, Math.min(place, count - 1));

/** A row of options for one axis of the cursor, with one tab stop. */
function choices(label, axis, contents, afterwards) {
  const pick = (n) => {
    choose({ [axis]: n });
    afterwards?.();
  };
  const options = contents.map((content, n) =>
    withAttributes(button("", () => pick(n), content), { role: "radio" }),
  );
  const row = make("div", "choices", make("span", "label", label), options);
  onArrows(row, (right, down) => {
    pick(within(chosen[axis] + right + down, options.length));
    options[chosen[axis]].focus();
  });
  return watch(withAttributes(row, { role: "radiogroup", "aria-label": label }), () => {
    options.forEach((option, n) => {
      option.setAttribute("aria-checked", n === chosen[axis]);
      option.tabIndex = n === chosen[axis] ? 0 : -1;
    });
  });
}

/** Two buttons that move along one axis. They are never `disabled`, which would drop the focus. */
function stepper(axis, count) {
  const move = (by) => () => choose({ [axis]: within(chosen[axis] + by, count) });
  const back = button("", move(-1), say("previous_token"));
  const next = button("strong", move(1), say("next_token"));
  const place = live("span", "quiet", () => say("token_place", { n: chosen[axis] + 1, count }));
  return watch(make("div", "stepper", back, next, place), () => {
    back.setAttribute("aria-disabled", chosen[axis] === 0);
    next.setAttribute("aria-disabled", chosen[axis] === count - 1);
  });
}

/** Pointing at a cell of `node` previews it. A click, a tap or the arrow keys choose it. */
function pointable(node, label, counts, toPlaces, fromCursor) {
  const under = (event) => {
    const { left, top, width, height } = node.getBoundingClientRect();
    const shares = [(event.clientY - top) / height, (event.clientX - left) / width];
    return toPlaces(...shares.map((share, n) => within(Math.floor(share * counts[n]), counts[n])));
  };
  node.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") point(under(event));
  });
  node.addEventListener("pointerleave", () => point({}));
  node.addEventListener("click", (event) => choose(under(event)));
  onArrows(node, (right, down) => {
    const [row, column] = fromCursor();
    choose(toPlaces(within(row + down, counts[0]), within(column + right, counts[1])));
  });
  return withAttributes(node, { tabindex: 0, role: "application", "aria-label": label });
}
