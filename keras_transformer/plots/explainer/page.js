// The page: the figure on one side, and on the other the step that the walk has reached.

const VIEWS = { ...VECTOR_VIEWS, ...ATTENTION_VIEWS, ...OUTPUT_VIEWS };
const LANGUAGE_NAMES = { en: "English", zh: "中文" };
const WITHOUT_CHOICES = ["overview", "tokens", "viewer", "decoding", "beam"];
const root = document.getElementById("explainer");
let current = 0;
let showStep; // Of the page as it is drawn now.

function goTo(number) {
  const [last, step] = [STEPS[current], STEPS[within(number, STEPS.length)]];
  if (step === last) return;
  current = STEPS.indexOf(step);
  // Each of these starts where there is most to see.
  if (step.view === "decoding") chosen.target = 0;
  if (last.view === "decoding") chosen.target = Math.floor(TOKENS.target.length / 2);
  if (step.view in ATTENTION_VIEWS && step.box !== last.box) {
    chosen.key = argmax(ofHead(step, "weights")[chosen[step.side]]);
  }
  showStep();
}

function choicesFor(step, redraw) {
  if (WITHOUT_CHOICES.includes(step.view)) return null;
  const labels = TOKENS[step.side].map((label) => make("bdi", "", label));
  const hasHead = step.view in ATTENTION_VIEWS && step.view !== "join";
  return make(
    "div", "settings",
    step.sublayer && choices(plain("layer"), step.stack, range(MODEL[step.stack].num_layers), redraw),
    hasHead && choices(plain("head"), "head", range(MODEL.num_heads), redraw),
    withAttributes(choices(plain("follow"), step.side, labels), { class: "choices follow" }),
  );
}

function whereToRead({ code: [name, file, experiment, section = name] }) {
  const lesson = BUILD_LESSON[language];
  return make(
    "footer", "",
    make("span", "", say("in_code", { name, file })),
    make("span", "", say(section ? "built_in_section" : "built_in", { lesson, section })),
    make("span", "", say("tested_in", { lesson: `${experiment}.ipynb` })),
  );
}

/** For a box with several steps, a button for each. */
function partsOf(step) {
  if (!(step.box?.steps.length > 1)) return null;
  return make("div", "parts-of-box", step.box.steps.map((each) => {
    const show = () => {
      goTo(STEPS.indexOf(each));
      root.querySelector(".parts-of-box [aria-current=step]").focus();
    };
    return withAttributes(button("", show, textOf(each).short), { "aria-current": each === step && "step" });
  }));
}

function contentOf(step) {
  const { title, about, formula, note } = textOf(step);
  const values = step.stack ? { layers: MODEL[step.stack].num_layers } : {};
  const view = make("div", "view");
  const redraw = () => view.replaceChildren(...[VIEWS[step.view](step)].flat());
  redraw();
  return [
    make("p", "crumbs", step.box ? `${plain(step.stack)} › ${nameOf(step.box)}` : say("start_here")),
    partsOf(step),
    make("h2", "", fill(title, values)),
    make("p", "about", fill(about, values)),
    formula && make("p", "formula", formula.split("\n").map((line) => make("span", "", fill(line, values)))),
    choicesFor(step, redraw),
    view,
    note && make("p", "note", fill(note, values)),
    whereToRead(step),
  ];
}

function header() {
  const languages = Object.entries(LANGUAGE_NAMES).map(([code, name]) => {
    const change = () => {
      language = code;
      drawPage();
      root.querySelector(`button[lang=${code}]`).focus();
    };
    return withAttributes(button("", change, name), { lang: code, "aria-pressed": code === language });
  });
  return make(
    "header", "",
    make("h1", "", say("title")), make("div", "languages", languages),
    make("p", "pair", make("bdi", "", DATA.sentence), make("span", "quiet", " → "), make("bdi", "", DATA.translation)),
  );
}

function drawPage() {
  // On a narrow screen, the figure is folded away behind a button.
  const unfold = (isOpen) => {
    root.classList.toggle("unfolded", isOpen);
    toggle.setAttribute("aria-expanded", isOpen);
    if (main.getBoundingClientRect().top < 0) main.scrollIntoView();
  };
  const toggle = button("toggle", () => unfold(!root.classList.contains("unfolded")), say("figure"));
  const figure = drawFigure((box) => {
    goTo(STEPS.indexOf(box.steps[0]));
    unfold(false);
    if (toggle.offsetParent) next.focus();
  });
  const back = button("back", () => goTo(current - 1), say("back"));
  const next = button("next strong", () => goTo(current + 1), say("next"));
  const progress = withAttributes(make("progress"), { max: STEPS.length - 1, "aria-hidden": true });
  const count = withAttributes(make("span", "count"), { role: "status" });
  const bar = make("nav", "", back, next, progress, count, toggle);
  const article = make("article");
  const main = make("main", "", bar, make("aside", "", figure.drawing), article);

  showStep = () => {
    const step = STEPS[current];
    pointed = {};
    article.dataset.view = step.view;
    const hadFocus = article.contains(document.activeElement);
    article.replaceChildren(...contentOf(step).filter(Boolean));
    if (hadFocus) next.focus();
    point({});
    figure.mark(step.box);
    progress.value = current;
    count.textContent = `${current + 1} / ${STEPS.length}`;
    count.setAttribute("aria-label", `${count.textContent}: ${article.querySelector("h2").textContent}`);
    back.setAttribute("aria-disabled", current === 0);
    next.setAttribute("aria-disabled", current === STEPS.length - 1);
    unfold(false);
  };
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  document.title = plain("title");
  root.replaceChildren(header(), main);
  showStep();
}

// Left and right turn the page, unless the focus is on something that uses them itself.
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
  goTo(current + by);
});

drawPage();

// In a notebook this page sits in a frame, which should be exactly as tall as the page.
if (window.frameElement) {
  root.classList.add("framed");
  new ResizeObserver(() => {
    window.frameElement.style.height = `${document.body.offsetHeight + 1}px`;
  }).observe(document.body);
}
