// From the decoder's last vectors to a translation: logits, probabilities, and the search.

const candidatesHere = () => DATA.predictions[cursor("target")];

/** Two tokens can look alike, as a word does with and without the space before it. Ids tell them apart. */
function candidateLabel({ token: label, id }, classes) {
  const hasTwin = candidatesHere().some((other) => other.token === label && other.id !== id);
  const node = token(label, classes);
  if (hasTwin) node.append(make("small", "", say("with_id", { id })));
  return node;
}

/** The decoder's inputs up to the cursor, and then `last`. */
function writtenSoFar(last) {
  const before = TOKENS.target.slice(0, cursor("target"));
  return make("p", "tokens", before.map((label) => token(label)), followed("target"), "→", last);
}

function probabilityList(withLogits) {
  const candidates = candidatesHere();
  const rest = Math.max(0, 1 - total(candidates.map((each) => each.probability)));
  return barList([
    ...candidates.map((each) => ({
      label: candidateLabel(each, each.written ? "next" : ""),
      before: withLogits ? `${decimal(each.logit)} →` : "",
      share: each.probability, text: percent(each.probability),
    })),
    { label: say("the_rest"), share: rest, text: percent(rest), classes: "rest" },
  ]);
}

/** Says so where the search passed over the likeliest token. */
function aboutTheChoice() {
  const candidates = candidatesHere();
  const written = token(candidates.find((each) => each.written).token, "next");
  const passedOver = DATA.search.beam === 1 ? "chose_allowed" : "chose_other";
  return [
    make("p", "", say(candidates[0].written ? "chose_best" : passedOver, { token: written })),
    aboutSpaces([written.textContent]),
  ];
}

function hypothesisRow({ tokens, probability, score, kept, finished, wins }) {
  const isNew = probability !== null;
  const words = tokens.map((label, n) => token(label, isNew && n === tokens.length - 1 ? "new" : ""));
  return make(
    "tr", `${kept ? "kept" : "dropped"} ${wins ? "wins" : ""}`,
    make("td", "", make("div", "tokens", words)),
    make("td", "", isNew ? percent(probability) : "–"),
    make("td", "", decimal(score, 3)),
    make("td", "", say(!kept ? "dropped" : finished ? "finished" : "kept"), wins && " ★"),
  );
}

const OUTPUT_VIEWS = {
  logits() {
    const [outputs, vectors] = [rowsOf(stackOutput("decoder")), rowsOf("output/vectors")];
    const count = Math.max(...DATA.predictions.map((each) => each.length));
    const at = () => cursor("candidate", candidatesHere().length);
    const list = live("div", "logits", () => {
      const most = largest(candidatesHere().map((each) => each.logit)) || 1;
      return barList(candidatesHere().map((each, n) => ({
        label: candidateLabel(each), share: Math.abs(each.logit) / most, text: decimal(each.logit),
        classes: `${n === at() ? "current" : ""} ${each.logit < 0 ? "negative" : ""}`,
      })));
    });
    list.style.setProperty("--rows", count);
    pointable(list, plain("logits"), [count, 1], (candidate) => ({ candidate }), () => [at(), 0]);
    return [
      matrix(say("decoder_output"), outputs, "target"),
      operator(say("to_logits")),
      sideBySide(
        make(
          "figure", "",
          caption(make("span", "", say("logits")), shapeOf(outputs.length, MODEL.decoder.vocab_size)),
          live("p", "quiet", () => say("highest_after", { token: followed("target") })), list,
        ),
        worked(() => {
          const { token: label, vector, bias, logit } = candidatesHere()[at()];
          const [x, w] = [outputs[cursor("target")], vectors[vector]];
          return [
            dotProduct(say("output_at", { token: followed("target") }), x, say("vector_of", { token: token(label) }), w),
            say(MODEL.logits_bias ? "add_products_and_bias" : "add_products"),
            arithmetic(firstTerms(x, w), MODEL.logits_bias && ` + ${operand(bias)}`, " ≈ ", result(decimal(logit))),
          ];
        }),
      ),
    ];
  },

  probabilities: () => worked(() => [
    writtenSoFar(token("?", "unknown")),
    make(
      "figure", "",
      caption(make("span", "", say("probabilities")), shapeOf(TOKENS.target.length, MODEL.decoder.vocab_size)),
      probabilityList(true),
    ),
    aboutTheChoice(),
  ]),

  decoding() {
    const heads = headsOf(`decoder/${MODEL.decoder.num_layers - 1}/cross/weights`);
    const mask = rowsOf("decoder/mask");
    const panel = (title, content) => make("figure", "", caption(make("span", "", say(title))), content);
    const maskSoFar = () => {
      const now = cursor("target");
      const cells = make("div", "mask", mask.map((row, n) => row.map((sees) =>
        make("i", n > now ? "" : !sees ? "masked" : n === now ? "newest" : "seen"),
      )));
      cells.style.setProperty("--columns", mask.length);
      const names = TOKENS.target.map((label, n) =>
        make("span", n === now ? "current" : "", n <= now && make("bdi", "", label)),
      );
      return [
        make("div", `matrix ${mask.length > 7 ? "thin" : ""}`, make("div", "names", names), cells),
        make("p", "quiet", say("mask_so_far")),
      ];
    };
    const across = () => barList(TOKENS.source.map((label, n) => {
      const share = total(heads.map((rows) => rows[cursor("target")][n])) / heads.length;
      return { label: token(label), share, text: percent(share) };
    }));
    return [
      stepper("target", TOKENS.target.length),
      worked(() => [writtenSoFar(token(DATA.target.next_tokens[cursor("target")], "next")), aboutTheChoice()]),
      live("div", "side-by-side narrow", () => [
        panel("decoding_mask", maskSoFar()),
        panel("decoding_cross", [across(), make("p", "quiet", say("mean_of_heads"))]),
        panel("decoding_candidates", probabilityList(false)),
      ]),
    ];
  },

  beam() {
    const { steps } = DATA.search;
    const heads = ["hypothesis", "last_probability", "score", "outcome"];
    return [
      stepper("round", steps.length),
      live("div", "", () => {
        const { candidates, more } = steps[cursor("round")];
        const isLast = cursor("round") === steps.length - 1;
        return [
          make(
            "table", "beam",
            make("thead", "", make("tr", "", heads.map((key) => make("th", "", say(key))))),
            make("tbody", "", candidates.map(hypothesisRow)),
          ),
          make("p", "quiet", more > 0 && say("more_dropped", { count: more }), say("star")),
          isLast && make("div", "worked", say("the_end", { translation: token(DATA.translation, "next") })),
        ];
      }),
    ];
  },
};
