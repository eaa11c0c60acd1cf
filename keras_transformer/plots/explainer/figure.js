// Figure 1, drawn from the bottom up with this model's boxes and sizes.

const CENTRES = { encoder: 82, decoder: 258 };
const BOX_WIDTH = 124;
const GAP = 11;
const THIN_BOXES = ["norm", "add", "add_norm", "softmax", "layers"];

function sizesOf({ stack, name }) {
  const side = stack === "encoder" ? "source" : "target";
  const vocabulary = whole(MODEL[stack].vocab_size);
  if (name.endsWith("tokens")) return plain("token_count", { count: TOKENS[side].length });
  if (["self", "masked", "cross"].includes(name)) return plain("head_sizes");
  return {
    embedding: `${vocabulary} × ${MODEL.d_model}`,
    positions: `${TOKENS[side].length} × ${MODEL.d_model}`,
    ffn: `${MODEL.d_model} → ${whole(MODEL.dff)} → ${MODEL.d_model}`,
    linear: `${MODEL.d_model} → ${vocabulary}`,
    search: plain(DATA.search.beam === 1 ? "greedy" : "beam_size"),
  }[name];
}

const nameOf = (box) => plain(`box_${box.name}`, { count: MODEL[box.stack].num_layers });

/** Each box's edges. y is 0 at the bottom, and negative above it. */
function layOut() {
  const edges = new Map();
  const tops = { encoder: 0, decoder: 0 };
  BOXES.forEach((box, n) => {
    const opensSublayer = box.sublayer && box.sublayer !== BOXES[n - 1].sublayer;
    const opensLayer = opensSublayer && box.sublayer === "self";
    const bottom = tops[box.stack] - GAP - (opensLayer ? 14 : opensSublayer ? 6 : 0);
    const top = bottom - (THIN_BOXES.includes(box.name) ? 19 : 33);
    const [x, half] = [CENTRES[box.stack], box.name === "layers" ? 42 : BOX_WIDTH / 2];
    edges.set(box, { x, top, bottom, left: x - half, right: x + half, y: (top + bottom) / 2 });
    tops[box.stack] = top;
  });
  return edges;
}

/** The grey frame of a layer, the arrows between boxes, and those that go round them. */
function wiring(edges) {
  const arrow = (d, classes = "") => svg("path", { d, class: `wire ${classes}`, "marker-end": "url(#tip)" });
  const where = (test) => BOXES.filter(test).map((box) => edges.get(box));
  const parts = [];
  for (const [stack, outwards] of [["encoder", -1], ["decoder", 1]]) {
    const column = where((box) => box.stack === stack);
    const [first] = where((box) => box.stack === stack && box.sublayer);
    const [count] = where((box) => box.stack === stack && box.name === "layers");
    const { x } = first;
    parts.push(
      svg("rect", {
        class: "layer", rx: 10, x: x - 70 + Math.min(outwards, 0) * 9, width: 149,
        y: count.y, height: first.bottom + 17 - count.y,
      }),
      svg("text", { class: "stack", x, y: 8 }, plain(stack)),
      ...column.slice(1).map((box, n) => arrow(`M${x} ${column[n].top}V${box.bottom + 1}`)),
    );
    for (const sublayer of SUBLAYERS[stack]) {
      const own = where((box) => box.stack === stack && box.sublayer === sublayer);
      const [edge, round] = [x + outwards * (BOX_WIDTH / 2 + 1), x + outwards * (BOX_WIDTH / 2 + 11)];
      parts.push(arrow(`M${x} ${own[0].bottom + 10}H${round}V${own.at(-1).y}H${edge}`));
    }
  }
  const encoder = where((box) => box.stack === "encoder").at(-1);
  const [[cross], [search], [inputs]] = ["cross", "search", "decoder_tokens"].map((name) =>
    where((box) => box.name === name),
  );
  return [
    ...parts,
    arrow(`M${encoder.x} ${encoder.top}v-12H170V${cross.y}H${cross.left - 1}`),
    svg("text", { class: "sizes", x: 128, y: encoder.top - 17 }, plain("to_cross")),
    arrow(`M${search.right} ${search.y}H344V${inputs.y}H${inputs.right + 1}`, "loop"),
  ];
}

/** Gives the drawing, and `mark(box)`, which shows where the walk is. It has one tab stop. */
function drawFigure(onChoose) {
  const edges = layOut();
  const nodes = BOXES.map((box) => {
    const { x, y, left, right, top, bottom } = edges.get(box);
    const sizes = sizesOf(box);
    const node = svg(
      "g", { class: `box ${box.name}`, role: "button", "aria-label": `${plain(box.stack)}: ${nameOf(box)}` },
      svg("rect", { x: left, y: top, width: right - left, height: bottom - top, rx: box.name === "layers" ? 10 : 5 }),
      svg("text", { x, y: y + (sizes ? -2 : 4) }, nameOf(box)),
      ...(sizes ? [svg("text", { class: "sizes", x, y: y + 11 }, sizes)] : []),
    );
    node.addEventListener("click", () => onChoose(box));
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onChoose(box);
    });
    return node;
  });
  nodes.forEach((node, n) =>
    onArrows(node, (right, down) => nodes[within(n + right - down, nodes.length)].focus()),
  );

  const top = edges.get(BOXES.at(-1)).top - 4;
  const tip = svg(
    "marker", { id: "tip", viewBox: "0 0 6 6", refX: 5, refY: 3, markerWidth: 4.5, markerHeight: 4.5, orient: "auto" },
    svg("path", { d: "M0 0L6 3L0 6z" }),
  );
  const drawing = svg(
    "svg", { viewBox: `0 ${top} 348 ${14 - top}`, role: "group", "aria-label": plain("figure") },
    tip, ...wiring(edges), ...nodes,
  );
  const mark = (box) => nodes.forEach((node, n) => {
    node.setAttribute("aria-current", BOXES[n] === box ? "step" : "false");
    node.setAttribute("tabindex", BOXES[n] === (box ?? BOXES[0]) ? 0 : -1);
  });
  return { drawing, mark };
}
