// The steps that work on each token's vector alone. A view takes a step, and gives its pictures.

const followed = (side) => token(TOKENS[side][cursor(side)], "followed");

/** The worked example for one number: `formula` is given a function that reads it from any rows. */
function oneNumber(side, formula, width = MODEL.d_model) {
  return worked(() => {
    const column = cursor("column", width);
    const here = (rows) => rows[cursor(side)][column];
    return [say("one_number", { token: followed(side), column }), arithmetic(formula(here, column))];
  });
}

function sumOf(side, titles, names) {
  const [a, b, sum] = names.map((name) => rowsOf(name));
  return [
    oneNumber(side, (here) => [`${decimal(here(a))} + ${operand(here(b))} ≈ `, result(decimal(here(sum)))]),
    matrix(say(titles[0]), a, side), operator("+"),
    matrix(say(titles[1]), b, side), operator("="),
    matrix(say(titles[2]), sum, side),
  ];
}

/** A square for each unit of the feed-forward network, lit if it fired for the cursor's token. */
function units(hidden, side) {
  const down = range(MODEL.dff + 1).findLast((n) => MODEL.dff % n === 0 && 3 * n * n <= MODEL.dff) ?? 1;
  const across = MODEL.dff / down;
  const mark = make("i", "cell-mark");
  const cells = make("div", "cells");
  cells.style.cssText = `aspect-ratio: ${across} / ${down}; max-width: ${24 * across}px; --across: ${across}; --down: ${down}`;
  const at = () => [Math.floor(cursor("unit") / across), cursor("unit") % across];
  pointable(cells, plain("units"), [down, across], (row, column) => ({ unit: row * across + column }), at);
  return watch(make("figure", "units", cells), () => {
    // The square root keeps a unit that only just fired from looking like one that did not.
    const lit = hidden[cursor(side)].map((value) => (value > 0 ? Math.sqrt(value) : 0));
    const rows = range(down).map((row) => lit.slice(row * across, (row + 1) * across));
    cells.replaceChildren(painted(rows, largest(lit) || 1), mark);
    place(mark, "top", at()[0], down);
    place(mark, "left", at()[1], across);
  });
}

const VECTOR_VIEWS = {
  overview() {
    const card = (stack, labels) => make(
      "div", "card", make("p", "", say(`overview_${stack}`)), make("p", "tokens", labels.map((label) => token(label))),
      aboutSpaces(labels),
    );
    return [
      sideBySide(card("encoder", TOKENS.source), card("decoder", DATA.target.next_tokens)),
      make("p", "", say("overview_pictures")),
      matrix(say("overview_sample"), rowsOf("encoder/input"), "source"),
      make("p", "quiet", say("overview_hint")),
    ];
  },

  tokens({ side }) {
    const { ids, tokens, next_tokens: next } = DATA[side];
    const heads = ["position", "token", "id", ...(next ? ["comes_next"] : [])];
    const columns = tokens.map((label, n) => make(
      "div", "", make("span", "quiet", n), token(label), make("b", "id", ids[n]), next && token(next[n], "next"),
    ));
    return [
      make("figure", "", caption(say(`${side}_text`)), make("p", "sentence", make("bdi", "", next ? DATA.translation : DATA.sentence))),
      operator("↓"),
      make(
        "figure", "", caption(make("span", "", say("ids")), make("span", "shape", say("numbers", { count: ids.length }))),
        make("div", "token-table", make("div", "quiet", heads.map((key) => make("span", "", say(key)))), columns),
        aboutSpaces(tokens),
      ),
    ];
  },

  embedding(step) {
    const { side } = step;
    const [rows, scaled] = ["rows", "embedding"].map((name) => rowsOf(arrayOf(step, name)));
    return [
      worked(() => say("lookup", {
        token: followed(side), id: DATA[side].ids[cursor(side)], count: whole(MODEL[step.stack].vocab_size),
      })),
      matrix(say("table_rows"), rows, side, { places: 4, shown: 4 }),
      operator(`× √${MODEL.d_model}`),
      matrix(say("embeddings"), scaled, side),
      oneNumber(side, (here) => [
        `${decimal(here(rows), 4)} × ${decimal(Math.sqrt(MODEL.d_model))} ≈ `, result(decimal(here(scaled))),
      ]),
    ];
  },

  positions: (step) => sumOf(
    step.side, ["embeddings", "position_vectors", "first_input"],
    ["embedding", "positions", "input"].map((name) => arrayOf(step, name)),
  ),

  add: (step) => sumOf(
    step.side, ["residual", step.sublayer === "ffn" ? "ffn_output" : "attention_output", "sum"],
    [inputOf(step), arrayOf(step, "update"), arrayOf(step, "sum")],
  ),

  norm(step) {
    const { side, stack, sublayer } = step;
    const before = !sublayer ? lastLayerOutput(stack) : MODEL.norm_first ? inputOf(step) : arrayOf(step, "sum");
    const [input, output] = [rowsOf(before), rowsOf(arrayOf(step, "norm"))];
    const [[gamma], [beta]] = ["gamma", "beta"].map((name) => rowsOf(arrayOf(step, name)));
    const statistics = () => {
      const row = input[cursor(side)];
      const mean = total(row) / row.length;
      return [mean, Math.sqrt(total(row.map((value) => (value - mean) ** 2)) / row.length + MODEL.epsilon)];
    };
    return [
      worked(() => {
        const [mean, deviation] = statistics().map((value) => decimal(value));
        return say("statistics", { token: followed(side), mean, deviation });
      }),
      matrix(say("input"), input, side), operator("↓ LayerNorm"), matrix(say("normed"), output, side),
      oneNumber(side, (here, column) => {
        const [mean, deviation] = statistics();
        const standard = `(${decimal(here(input))} − ${operand(mean)}) ÷ ${decimal(deviation)}`;
        return [`${standard} × ${operand(gamma[column])} + ${operand(beta[column])} ≈ `, result(decimal(here(output)))];
      }),
    ];
  },

  ffn(step) {
    const { side } = step;
    const hidden = rowsOf(arrayOf(step, "hidden"));
    return [
      matrix(say("input"), rowsOf(readBy(step)), side),
      operator(say(MODEL.activation === "relu" ? "widen_relu" : "widen")),
      matrix(say("hidden"), hidden, side, { columnAxis: "unit" }),
      worked(() => {
        const [row, unit] = [hidden[cursor(side)], cursor("unit")];
        const count = result(whole(row.filter((value) => value > 0).length));
        return say("fired", { token: followed(side), count, unit, value: decimal(row[unit]) });
      }),
      units(hidden, side),
      operator(say("narrow")),
      matrix(say("ffn_output"), rowsOf(arrayOf(step, "update")), side),
    ];
  },

  layers({ stack, side }) {
    const count = MODEL[stack].num_layers;
    const outputs = range(count + 1).map((n) => rowsOf(layerOutput(stack, n - 1)));
    const limit = colourLimit(outputs.flat());
    const strips = live("figure", "strips", () => [
      caption(make("span", "", say("through_layers", { token: followed(side) })), legend(limit)),
      outputs.map((rows, n) => [
        make("span", "quiet", n ? say("after_layer", { n: n - 1 }) : say("before_layers")),
        make("div", "cells", painted([rows[cursor(side)]], limit)),
      ]),
    ]);
    return [strips, matrix(say("last_output"), outputs.at(-1), side)];
  },
};
