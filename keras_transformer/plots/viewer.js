/**
 * Fill `element` with an attention viewer for `data`, the value of `Attention.to_dict()`.
 *
 * Viewers share nothing, so a page can hold many, and mounting again replaces the old one.
 * Mount again with the same `view`, at first `{}`, to keep the chosen kind, layer and head.
 * `words` replaces any of `WORDS`, as for another language.
 * Tokens only ever enter the page as text nodes. The style is in viewer.css.
 */
function mountAttentionViewer(element, data, view, words) {
  "use strict";
  view ??= {};

  const PLAY_MILLISECONDS = 900;
  const FAINTEST_LINE = 0.02;
  const MAP_COLOR = [56, 134, 245]; // A blue that shows on both light and dark.
  const LONG_SENTENCE = 24; // With more tokens than this, they are set small and close.
  const source = data.source_tokens;
  const target = data.target_tokens;

  const WORDS = {
    encoder: {
      name: "Encoder",
      about: "Each source token gathers context from the whole source, on both sides of it.",
      queriesAre: "the source",
      keysAre: "the source",
      action: ["To encode ", ", the encoder looks most at "],
    },
    decoder: {
      name: "Masked decoder",
      about: "The decoder looks back at what it has written. A mask hides the tokens still to come.",
      queriesAre: "the token being produced",
      keysAre: "the translation so far",
      action: ["To produce ", ", the decoder looks most at "],
    },
    cross: {
      name: "Cross",
      about: "Before it writes each token of the translation, the decoder looks at the source.",
      queriesAre: "the token being produced",
      keysAre: "the source",
      action: ["To produce ", ", the decoder looks most at "],
    },
    kind: "Kind of attention",
    layer: "Layer",
    head: "Head",
    mean: "Mean",
    query: "Query token",
    queries: "Queries",
    keys: "Keys",
    mask: "mask",
    back: "Back",
    next: "Next",
    play: "Play",
    pause: "Pause",
    place: "Token {number} of {count}",
    joints: ["", ", then ", " and "],
    stop: ".",
    hint: "Point at a query or tap it. With a keyboard, Tab to it and use the arrows.",
    ...words,
  };

  const inputs = ["<s>", ...target.slice(0, -1)];
  const KINDS = [
    { ...WORDS.encoder, weights: data.encoder, queries: source, keys: source },
    { ...WORDS.decoder, weights: data.decoder, queries: target, keys: inputs, writes: true, masked: true },
    { ...WORDS.cross, weights: data.cross, queries: target, keys: source, writes: true },
  ];

  // What is on show. `head` is null for the mean. `pointed` is the query under the pointer, which
  // takes the place of the chosen `query` until the pointer leaves.
  const state = {
    kind: KINDS[view.kind ?? 2],
    layer: view.layer ?? Infinity,
    head: view.head ?? null,
    query: 0,
    pointed: null,
  };
  let playing = null;

  // ---- The weights ----

  const shownQuery = () => state.pointed ?? state.query;
  const layerHeads = () => state.kind.weights[state.layer];
  const percent = (weight) => `${Math.round(100 * weight)}%`;

  /** The weights that one query gives to the keys, in one head of the chosen layer. */
  function weightsOf(head, query) {
    const heads = layerHeads();
    if (head !== null) return heads[head][query];
    return state.kind.keys.map(
      (_, key) => heads.reduce((sum, rows) => sum + rows[query][key], 0) / heads.length,
    );
  }

  // ---- The parts ----

  function make(tag, name, ...children) {
    const node = document.createElement(tag);
    node.className = `kt-${name}`;
    node.append(...children);
    return node;
  }

  function button(name, onClick, ...children) {
    const node = make("button", name, ...children);
    node.type = "button";
    node.addEventListener("click", onClick);
    return node;
  }

  function token(text) {
    const node = make("span", "text", text);
    if (text === "<s>" || text === "</s>") node.dir = "ltr"; // A mark sets no line's direction.
    return node;
  }

  /** A row of options with one tab stop, in which the arrow keys move the choice. */
  function choices(name, label, onChoose) {
    const row = make("div", name);
    row.setAttribute("role", "radiogroup");
    row.setAttribute("aria-label", label);
    row.addEventListener("keydown", (event) => {
      const options = [...row.children];
      const at = options.indexOf(event.target);
      const right = getComputedStyle(row).direction === "rtl" ? -1 : 1;
      const moves = { ArrowLeft: -right, ArrowRight: right, ArrowUp: -1, ArrowDown: 1 };
      const move = { ...moves, Home: -at, End: options.length - 1 - at }[event.key];
      if (move === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      options[at + move]?.focus();
      options[at + move]?.click();
    });
    return {
      row,
      fill(contents) {
        const options = contents.map((parts, n) => button("option", () => onChoose(n), ...parts));
        options.forEach((option) => option.setAttribute("role", "radio"));
        row.replaceChildren(...options);
      },
      check(chosen) {
        [...row.children].forEach((option, n) => {
          option.setAttribute("aria-checked", n === chosen);
          option.tabIndex = n === chosen ? 0 : -1;
        });
      },
    };
  }

  const kinds = choices("kinds", WORDS.kind, (n) => showKind(KINDS[n]));
  const layers = choices("layers", WORDS.layer, showLayer);
  const heads = choices("heads", WORDS.head, (n) => update({ head: n === 0 ? null : n - 1 }));
  const queries = choices("queries", WORDS.query, goTo);
  const keys = make("div", "keys");
  const about = make("p", "about");
  const keysAre = make("span", "note");
  const queriesAre = make("span", "note");
  const lines = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const back = button("step", () => goTo(state.query - 1), WORDS.back);
  const play = button("step kt-play", togglePlay, WORDS.play);
  const next = button("step", () => goTo(state.query + 1), WORDS.next);
  const place = make("span", "place");
  const summary = make("p", "summary");

  const caption = (...parts) => make("div", "caption", ...parts);
  const stage = make(
    "div", "stage",
    lines,
    caption(WORDS.keys, keysAre), keys,
    queries.row, caption(WORDS.queries, queriesAre),
  );
  const root = make(
    "div", "viewer",
    kinds.row, about,
    make(
      "div", "settings",
      make("div", "setting", caption(WORDS.layer), layers.row),
      make("div", "setting", caption(WORDS.head), heads.row),
    ),
    stage,
    make("div", "stepper", back, play, next, place),
    summary,
    make("p", "hint", WORDS.hint),
  );

  // ---- Drawing ----

  function showKind(kind) {
    stop();
    if (kind.queries !== state.kind.queries) state.query = 0;
    Object.assign(state, { kind, pointed: null });
    kinds.check(KINDS.indexOf(kind));
    const length = Math.max(kind.keys.length, kind.queries.length);
    stage.classList.toggle("kt-long", length > LONG_SENTENCE);
    about.textContent = kind.about;
    keysAre.textContent = kind.keysAre;
    queriesAre.textContent = kind.queriesAre;
    layers.fill(kind.weights.map((_, n) => [n]));
    const names = [WORDS.mean, ...kind.weights[0].keys()];
    if (state.head >= names.length - 1) state.head = null;
    const map = () => make("span", "map", make("canvas", "cells"));
    heads.fill(names.map((name) => [map(), name]));
    queries.fill(kind.queries.map((text) => [token(text)]));
    keys.replaceChildren(
      ...kind.keys.map((text) => make("span", "key", token(text), make("span", "weight"))),
    );
    showLayer(Math.min(state.layer, kind.weights.length - 1));
  }

  function showLayer(layer) {
    state.layer = layer;
    layers.check(layer);
    heads.row.querySelectorAll("canvas").forEach((canvas, n) => {
      drawMap(canvas, n === 0 ? null : n - 1);
    });
    update({});
  }

  /** Draw a whole head in miniature, one pixel for each query and key. */
  function drawMap(canvas, head) {
    const rows = state.kind.queries.map((_, query) => weightsOf(head, query));
    [canvas.width, canvas.height] = [rows[0].length, rows.length];
    const image = new ImageData(canvas.width, canvas.height);
    shades(rows.flat()).forEach((shade, n) => image.data.set([...MAP_COLOR, 255 * shade], 4 * n));
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  /** Give the greatest weight full colour and lift the rest, or a long sentence would look blank. */
  function shades(weights) {
    const greatest = weights.reduce((a, b) => Math.max(a, b)) || 1;
    return weights.map((weight) => Math.max(weight / greatest, 0) ** 0.75);
  }

  function update(changes) {
    Object.assign(state, changes);
    const { kind } = state;
    Object.assign(view, { kind: KINDS.indexOf(kind), layer: state.layer, head: state.head });
    const query = shownQuery();
    const weights = weightsOf(state.head, query);
    const keyShades = shades(weights);

    heads.check(state.head === null ? 0 : state.head + 1);
    heads.row.style.setProperty("--row", (query + 0.5) / kind.queries.length);
    queries.check(state.query);
    [...queries.row.children].forEach((option, n) => {
      option.classList.toggle("kt-shown", n === query);
      option.classList.toggle("kt-unwritten", Boolean(kind.writes) && n > query);
    });
    [...keys.children].forEach((key, n) => {
      const hidden = Boolean(kind.masked) && n > query && weights[n] === 0;
      key.classList.toggle("kt-masked", hidden);
      key.classList.toggle("kt-faint", weights[n] < 0.005);
      key.style.setProperty("--shade", percent(keyShades[n]));
      key.lastChild.textContent = hidden ? WORDS.mask : percent(weights[n]);
      key.title = key.lastChild.textContent;
    });
    // Not `disabled`: a disabled button would drop the keyboard's focus.
    back.setAttribute("aria-disabled", state.query === 0);
    next.setAttribute("aria-disabled", state.query === kind.queries.length - 1);
    place.textContent = WORDS.place
      .replace("{number}", query + 1)
      .replace("{count}", kind.queries.length);
    describe(query, weights);
    drawLines();
  }

  function describe(query, weights) {
    const { action, queries: queryTokens, keys: keyTokens } = state.kind;
    const quote = (text) => make("b", "quote", token(text));
    const strongest = [...weights.keys()]
      .sort((a, b) => weights[b] - weights[a])
      .filter((key, rank) => rank === 0 || (rank < 3 && weights[key] >= 0.05));
    summary.replaceChildren(
      action[0], quote(queryTokens[query]), action[1],
      ...strongest.flatMap((key, rank) => [
        WORDS.joints[rank],
        quote(keyTokens[key]),
        ` (${percent(weights[key])})`,
      ]),
      WORDS.stop,
    );
  }

  /** Join the query to the keys it looks at, with a thicker line for a greater weight. */
  function drawLines() {
    // Across wrapped rows a line would seem to end at the wrong token, so colour works alone.
    const wrapped = [keys, queries.row].some(
      (row) => row.firstChild.offsetTop !== row.lastChild.offsetTop,
    );
    stage.classList.toggle("kt-wrapped", wrapped);
    lines.replaceChildren();
    if (wrapped) return;

    const middle = (node) => node.offsetLeft + node.offsetWidth / 2;
    const start = middle(queries.row.children[shownQuery()]);
    const [low, high] = [queries.row.offsetTop, keys.offsetTop + keys.offsetHeight];
    const bend = (low + high) / 2;
    weightsOf(state.head, shownQuery()).forEach((weight, key) => {
      if (weight < FAINTEST_LINE) return;
      const end = middle(keys.children[key]);
      const path = document.createElementNS(lines.namespaceURI, "path");
      path.setAttribute("d", `M ${start} ${low} C ${start} ${bend} ${end} ${bend} ${end} ${high}`);
      path.setAttribute("stroke-width", 1 + 9 * weight);
      path.setAttribute("stroke-opacity", 0.25 + 0.7 * weight);
      lines.append(path);
    });
  }

  // ---- Stepping through the sentence ----

  function goTo(query) {
    stop();
    if (query >= 0 && query < state.kind.queries.length) update({ query, pointed: null });
  }

  function togglePlay() {
    if (playing !== null) return stop();
    const last = state.kind.queries.length - 1;
    update({ query: state.query === last ? 0 : state.query, pointed: null });
    play.textContent = WORDS.pause;
    playing = setInterval(() => {
      update({ query: Math.min(state.query + 1, last), pointed: null });
      if (state.query === last || !root.isConnected) stop();
    }, PLAY_MILLISECONDS);
  }

  function stop() {
    clearInterval(playing);
    playing = null;
    play.textContent = WORDS.play;
  }

  queries.row.addEventListener("pointermove", (event) => {
    const pointed = [...queries.row.children].indexOf(event.target.closest("button"));
    if (pointed >= 0 && pointed !== state.pointed) update({ pointed });
  });
  queries.row.addEventListener("pointerleave", () => update({ pointed: null }));

  keys.dir = queries.row.dir = "auto";
  lines.setAttribute("aria-hidden", true);
  summary.setAttribute("aria-live", "polite");
  kinds.fill(KINDS.map((kind) => [kind.name]));
  element.replaceChildren(root);
  showKind(state.kind);
  new ResizeObserver(() => requestAnimationFrame(drawLines)).observe(stage);
}
