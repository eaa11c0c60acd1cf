// The steps inside an attention box, for the chosen layer and head.

const keySide = (step) => (step.sublayer === "cross" ? "source" : step.side);
const ofHead = (step, name) => rowsOf(arrayOf(step, name), chosen.head);

function maskOf(step) {
  if (step.box.name !== "masked") return () => false;
  const mask = rowsOf("decoder/mask");
  return (row, column) => !mask[row][column];
}

/** The query and the key under the cursor: their places, and their tokens. */
function pairOf(step) {
  const keys = TOKENS[keySide(step)];
  const [row, column] = [cursor(step.side), cursor("key", keys.length)];
  return { row, column, query: followed(step.side), key: token(keys[column]) };
}

/** The grid of scores and, beside it, the two vectors that made the one under the cursor. */
function scoresView(step, name, explain) {
  const [queries, keys, scores] = ["queries", "keys", name].map((each) => ofHead(step, each));
  return sideBySide(
    grid(say(name), scores, step.side, TOKENS[keySide(step)], { write: (value) => decimal(value, 1) }),
    worked(() => {
      const pair = pairOf(step);
      const [query, key] = [queries[pair.row], keys[pair.column]];
      return [
        dotProduct(say("query_of", pair), query, say("key_of", pair), key),
        explain(pair, query, key),
        arithmetic(" ≈ ", result(decimal(scores[pair.row][pair.column]))),
      ];
    }),
  );
}

/** The weights that the cursor's query gives to each key. `before(n)` may say where one came from. */
function weightList(step, weights, before = () => "") {
  const { row, column } = pairOf(step);
  return barList(weights[row].map((share, n) => ({
    label: token(TOKENS[keySide(step)][n]), share, text: percent(share), before: before(row, n),
    classes: n === column ? "current" : "",
  })));
}

/** What `mountAttentionViewer` takes. */
function viewerData() {
  const weights = (stack, sublayer) =>
    range(MODEL[stack].num_layers).map((layer) => headsOf(`${stack}/${layer}/${sublayer}/weights`));
  return {
    source_tokens: TOKENS.source,
    target_tokens: DATA.target.next_tokens,
    encoder: weights("encoder", "self"),
    decoder: weights("decoder", "self"),
    cross: weights("decoder", "cross"),
  };
}

const ATTENTION_VIEWS = {
  qkv(step) {
    const input = matrix(say("input"), rowsOf(readBy(step)), step.side);
    const projected = (name, side) => make(
      "div", "", operator(say(`to_${name}`, { from: side === step.side ? "x" : "z" })), matrix(say(name), ofHead(step, name), side, { shown: 3 }),
    );
    const queries = projected("queries", step.side);
    const [keys, values] = ["keys", "values"].map((name) => projected(name, keySide(step)));
    const narrow = (...parts) => make("div", "side-by-side narrow", parts);
    if (step.sublayer !== "cross") return [input, narrow(queries, keys, values)];
    const context = matrix(say("context"), rowsOf(stackOutput("encoder")), "source");
    return [input, queries, make("hr"), context, narrow(keys, values)];
  },

  scores: (step) => scoresView(step, "scores", (_, query, key) => [
    say("add_products"), arithmetic(firstTerms(query, key)),
  ]),

  scale(step) {
    const scores = ofHead(step, "scores");
    return scoresView(step, "scaled", ({ row, column }) => [
      say("divide_score"), arithmetic(`${decimal(scores[row][column])} ÷ ${decimal(Math.sqrt(MODEL.d_k))}`),
    ]);
  },

  mask(step) {
    const [scaled, isMasked] = [ofHead(step, "scaled"), maskOf(step)];
    const write = (value, row, column) => (isMasked(row, column) ? "−∞" : decimal(value, 1));
    return sideBySide(
      grid(say("masked_scores"), scaled, step.side, TOKENS.target, { write, isMasked }),
      worked(() => {
        const pair = pairOf(step);
        const seen = TOKENS.target.map((label, n) => token(label, isMasked(pair.row, n) ? "masked" : ""));
        const score = decimal(scaled[pair.row][pair.column]);
        return [
          make("p", "", say("may_see", pair)), make("p", "tokens", seen),
          make("p", "", say(isMasked(pair.row, pair.column) ? "is_masked" : "is_visible", { ...pair, score })),
        ];
      }),
    );
  },

  weights(step) {
    const [scaled, weights, isMasked] = [ofHead(step, "scaled"), ofHead(step, "weights"), maskOf(step)];
    const write = (value) => `${Math.round(100 * value)}%`;
    const score = (row, n) => `${isMasked(row, n) ? "−∞" : decimal(scaled[row][n])} →`;
    return sideBySide(
      grid(say("weights"), weights, step.side, TOKENS[keySide(step)], { write, isMasked }),
      worked(() => [make("p", "", say("row_of_weights", pairOf(step))), weightList(step, weights, score)]),
    );
  },

  mix(step) {
    const [weights, values, mixed] = ["weights", "values", "mixed"].map((name) => ofHead(step, name));
    return [
      sideBySide(
        worked(() => [make("p", "", say("weights_of", pairOf(step))), weightList(step, weights)]),
        matrix(say("values"), values, "key", { labels: TOKENS[keySide(step)], shown: 3 }),
      ),
      operator(say("weigh_and_add")),
      matrix(say("mixed", { head: chosen.head }), mixed, step.side),
      oneNumber(step.side, (here, column) => {
        const row = weights[cursor(step.side)];
        const heaviest = range(row.length).sort((a, b) => row[b] - row[a]);
        const terms = firstTerms(heaviest.map((n) => row[n]), heaviest.map((n) => values[n][column]));
        return [`${terms} ≈ `, result(decimal(here(mixed)))];
      }, MODEL.d_k),
    ];
  },

  join(step) {
    const heads = headsOf(arrayOf(step, "mixed"));
    const joined = heads[0].map((_, row) => heads.flatMap((rows) => rows[row]));
    return [
      matrix(say("joined"), joined, step.side, { parts: heads.length }),
      worked(() => {
        const column = cursor("column", joined[0].length);
        return say("from_head", { column, head: Math.floor(column / MODEL.d_k), own: column % MODEL.d_k });
      }),
      operator(say("to_output")),
      matrix(say("attention_output"), rowsOf(arrayOf(step, "update")), step.side),
    ];
  },

  viewer(step) {
    const kind = ["self", "masked", "cross"].indexOf(step.box.name);
    const view = { kind, layer: chosen[step.stack], head: chosen.head };
    const host = make("div");
    mountAttentionViewer(host, viewerData(), view, TEXTS[language].viewer);
    return host;
  },
};
