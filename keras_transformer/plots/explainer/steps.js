// The boxes of this model's Figure 1 and their steps, in the order of the computation.

const BUILD_LESSON = { en: "build_the_transformer.ipynb", zh: "build_the_transformer.zh.ipynb" };

// For each kind of box: its class, that class's file, the lesson with an experiment on it, and the
// section of BUILD_LESSON that builds it, if that has another name than the class.
const CODE = {
  overview: ["Transformer", "models/transformer.py", "00_train_a_translator"],
  tokens: ["Tokenizer", "corpus/tokenizers/tokenizer.py", "06_training", null],
  embedding: ["PositionalEmbedding", "layers/embedding.py", "04_position"],
  sinusoidal: ["SinusoidalPositions", "layers/positions.py", "04_position", "PositionalEmbedding"],
  learned: ["LearnedPositions", "layers/positions.py", "04_position", "PositionalEmbedding"],
  attention: ["MultiHeadAttention", "layers/attention.py", "01_attention_by_hand", "attention"],
  heads: ["MultiHeadAttention", "layers/attention.py", "02_many_heads"],
  mask: ["causal_mask", "layers/masks.py", "03_masks"],
  residual: ["AddAndNorm", "layers/residual.py", "05_the_blocks"],
  ffn: ["FeedForward", "layers/feed_forward.py", "05_the_blocks"],
  encoderLayer: ["EncoderLayer", "layers/blocks.py", "05_the_blocks"],
  decoderLayer: ["DecoderLayer", "layers/blocks.py", "05_the_blocks"],
  encoder: ["Encoder", "models/stacks.py", "05_the_blocks"],
  decoder: ["Decoder", "models/stacks.py", "05_the_blocks"],
  logits: MODEL.tied
    ? ["tied_logits", "layers/embedding.py", "07_decoding", "Transformer"]
    : ["Transformer", "models/transformer.py", "07_decoding"],
  softmax: ["write_ids", "decoding/translator.py", "07_decoding", "greedy_search"],
  search: ["beam_search", "decoding/search.py", "07_decoding", "greedy_search"],
};

const SUBLAYERS = { encoder: ["self", "ffn"], decoder: ["self", "cross", "ffn"] };
const BOXES = [];
const STEPS = [{ view: "overview", variants: [], code: CODE.overview }];

/** Each of `steps` is [view, code, ...variants of its text]. `sublayer` is for a box in a layer. */
function addBox(stack, name, steps, sublayer) {
  const box = { stack, name, sublayer };
  const side = stack === "encoder" ? "source" : "target";
  const shared = [stack, sublayer, MODEL.norm_first ? "pre" : "post"];
  box.steps = steps.map(([view, code, ...variants]) => (
    { view, code, variants: [...shared, ...variants], box, stack, side, sublayer }
  ));
  BOXES.push(box);
  STEPS.push(...box.steps);
}

function addSublayer(stack, sublayer) {
  const [add, norm] = [["add", CODE.residual], ["norm", CODE.residual]];
  const isMasked = stack === "decoder" && sublayer === "self";
  const attention = (...views) => views.map((view) => [view, CODE.attention]);
  if (MODEL.norm_first) addBox(stack, "norm", [norm], sublayer);
  if (sublayer === "ffn") {
    addBox(stack, "ffn", [["ffn", CODE.ffn, MODEL.activation === "relu" && "relu"]], sublayer);
  } else {
    addBox(stack, isMasked ? "masked" : sublayer, [
      ["qkv", CODE.heads],
      ...attention("scores", "scale"),
      ...(isMasked ? [["mask", CODE.mask]] : []),
      ...attention("weights", "mix"),
      ["join", CODE.heads],
      ["viewer", CODE.heads],
    ], sublayer);
  }
  if (MODEL.norm_first) addBox(stack, "add", [add], sublayer);
  else addBox(stack, "add_norm", [add, norm], sublayer);
}

for (const stack of ["encoder", "decoder"]) {
  addBox(stack, `${stack}_tokens`, [["tokens", CODE.tokens]]);
  addBox(stack, "embedding", [["embedding", CODE.embedding]]);
  addBox(stack, "positions", [["positions", CODE[MODEL.positions], MODEL.positions]]);
  SUBLAYERS[stack].forEach((sublayer) => addSublayer(stack, sublayer));
  addBox(stack, "layers", [["layers", CODE[`${stack}Layer`], MODEL[stack].num_layers === 1 && "one"]]);
  if (MODEL.norm_first) addBox(stack, "norm", [["norm", CODE[stack], `last_${stack}`]]);
}
addBox("decoder", "linear", [["logits", CODE.logits, MODEL.tied && "tied", MODEL.logits_bias && "bias"]]);
addBox("decoder", "softmax", [["probabilities", CODE.softmax]]);
addBox("decoder", "search", DATA.search.beam === 1 ? [["decoding", CODE.search, "greedy"]] : [
  ["decoding", CODE.search],
  ["beam", CODE.search, DATA.search.published && "published"],
]);

// The names of the arrays around a step.

const OUTPUT = MODEL.norm_first ? "sum" : "norm"; // What a sublayer passes on.
const layerOutput = (stack, layer) => (layer < 0 ? `${stack}/input` : `${stack}/${layer}/ffn/${OUTPUT}`);
const lastLayerOutput = (stack) => layerOutput(stack, MODEL[stack].num_layers - 1);
const stackOutput = (stack) => (MODEL.norm_first ? `${stack}/norm` : lastLayerOutput(stack));

function arrayOf({ stack, sublayer }, name) {
  return sublayer ? `${stack}/${chosen[stack]}/${sublayer}/${name}` : `${stack}/${name}`;
}

/** What enters a sublayer, and goes round it as the residual. */
function inputOf({ stack, sublayer }) {
  const previous = SUBLAYERS[stack][SUBLAYERS[stack].indexOf(sublayer) - 1];
  return previous ? arrayOf({ stack, sublayer: previous }, OUTPUT) : layerOutput(stack, chosen[stack] - 1);
}

/** What its attention or feed-forward network reads. */
const readBy = (step) => (MODEL.norm_first ? arrayOf(step, "norm") : inputOf(step));
