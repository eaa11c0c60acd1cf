// The words of en.json and zh.json, as nodes. A user's text is only ever a value, never a template.

const TEXTS = JSON.parse(document.getElementById("texts").textContent);
let language = navigator.language.startsWith("zh") ? "zh" : "en";

const MARKS = { "*": "b", "`": "code", "~": "sub", "^": "sup" };
const SIZES = {
  d_model: MODEL.d_model,
  d_k: MODEL.d_k,
  dff: whole(MODEL.dff),
  heads: MODEL.num_heads,
  beam: DATA.search.beam,
  alpha: DATA.search.alpha,
  activation: MODEL.activation,
  target_vocab: whole(MODEL.decoder.vocab_size),
};

/** Strings among the children become text nodes. */
function make(tag, classes, ...children) {
  const node = document.createElement(tag);
  if (classes) node.className = classes;
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.append(...children);
  return withAttributes(node, attributes);
}

/** A template has {values}, *bold*, `code`, ~subscripts~ and ^superscripts^. */
function fill(template, values = {}) {
  return template.split(/(\{\w+\}|\*.+?\*|`.+?`|~.+?~|\^.+?\^)/).flatMap((part, n) => {
    if (n % 2 === 0) return part;
    const inside = part.slice(1, -1);
    if (part[0] !== "{") return make(MARKS[part[0]], "", fill(inside, values));
    return [values[inside] ?? SIZES[inside]].flat().map((value) => value.cloneNode?.(true) ?? value);
  });
}

const say = (key, values) => fill(TEXTS[language].words[key], values);
const plain = (key, values) => make("span", "", say(key, values)).textContent;
const token = (label, classes = "") => make("bdi", `token ${classes}`, label);
const aboutSpaces = (labels) => labels.includes("␣") && make("p", "quiet", say("space"));

/** A step's title, formula and so on. Its variants, such as "qkv.cross", replace some of them. */
function textOf(step) {
  const { steps } = TEXTS[language];
  const variants = step.variants.map((variant) => steps[`${step.view}.${variant}`]);
  return Object.assign({}, steps[step.view], ...variants);
}
