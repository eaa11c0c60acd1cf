/* The task, the languages and the model: what the server offers, and which of it is chosen. */

import { part, remembered } from "./parts.js";
import { health } from "./server.js";

const TASKS = { translate: "Translate", summarize: "Summarise", answer: "Answer" };
const RESULTS = { translate: "Translation", summarize: "Summary", answer: "Answer" };
const FIELDS = ["task", "source", "target", "model"]; // Each narrows those that follow.

let offers = []; // Each has those fields. A language that is not known is "".
const preferred = Object.fromEntries(FIELDS.map((name) => [name, remembered(name)]));
let lastSeen = "";
export let chosen = { task: "translate", source: "", target: "", model: "" };

export function languageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code.replace("_", "-"));
  } catch {
    return code; // Not a code that the browser knows.
  }
}

export const sameLanguage = (a, b) => a.split(/[-_]/)[0] === b.split(/[-_]/)[0];

/* The fields with which a request asks for this choice. */
export const naming = ({ source, target, model }) => (
  { model: model || null, source_lang: source || null, target_lang: target || null }
);

/* The server may have been started again, with other models. */
export async function refresh() {
  const { models, through_english, key_required } = await health();
  part("key-field").hidden = !key_required;
  if (lastSeen === (lastSeen = JSON.stringify(models))) return;
  offers = models.flatMap(({ name, tasks, languages }) =>
    tasks.flatMap((task) =>
      (task === "translate" ? languages : [{}]).map((each) => (
        { task, source: each.source_lang ?? "", target: each.target_lang ?? "", model: name }
      )),
    ),
  );
  offers.push(...through_english.map(({ source_lang, target_lang, model }) => (
    { task: "translate", source: source_lang, target: target_lang, model, isThroughEnglish: true }
  )));
  show({});
}

export function choose(wanted) {
  show(wanted);
  // Another task has no languages, and leaves those of translating as they were.
  const names = chosen.task === "translate" ? FIELDS : ["task", "model"];
  for (const name of names) remembered(name, (preferred[name] = chosen[name]));
}

/* The languages of a way to translate from this one, if possible into that one. */
export function offerFrom(source, target) {
  const from = offers.filter((each) => each.source && sameLanguage(each.source, source));
  const offer = from.find((each) => sameLanguage(each.target, target)) ?? from[0];
  return offer && { source: offer.source, target: offer.target };
}

export function reverse() {
  const offer = offerFrom(chosen.target, chosen.source);
  return offer && sameLanguage(offer.target, chosen.source) ? offer : undefined;
}

/* A menu's last choice is stored for each setting of the menus before it. */
function storedAs(name, choice) {
  return [name, ...FIELDS.slice(0, FIELDS.indexOf(name)).map((each) => choice[each])].join(" ");
}

function show(wanted) {
  let left = offers;
  for (const name of FIELDS) {
    const values = [...new Set(left.map((each) => each[name]))];
    const last = left.length ? remembered(storedAs(name, left[0])) : null;
    // A language stays while it can. A model belongs to its pair of languages.
    const earlier = name === "model" ? [last, preferred[name]] : [preferred[name], last];
    const value = [wanted[name], ...earlier].find((each) => values.includes(each)) ?? values[0];
    part(name).replaceChildren(...values.map((each) => new Option(label(name, each), each)));
    part(name).value = value;
    left = left.filter((each) => each[name] === value);
  }
  chosen = left[0] ?? chosen;
  const { task, source, target, model } = chosen;
  for (const name of ["task", "model"]) part(name).hidden = part(name).length < 2;
  part("languages").hidden = !source && !target && part("source").length < 2;
  part("swap").disabled = !reverse();
  part("swap").title = reverse() ? "Swap the languages" : "No model here goes the other way";
  part("served").textContent = model;
  part("source-name").textContent = source ? languageName(source) : "Text";
  if (!part("result").dataset.filled) part("target-name").textContent = heading(chosen);
  part("text").lang = source;
  part("go").textContent = TASKS[task];
  part("question-field").hidden = task !== "answer";
  document.body.dataset.task = task;
}

/* Of a result. It names the model if there is a choice of them. */
export function heading({ task, source, target, model }) {
  const rivals = offers.filter((x) => x.task === task && x.source === source && x.target === target);
  return (target ? languageName(target) : RESULTS[task]) + (rivals.length > 1 ? `, by ${model}` : "");
}

function label(name, value) {
  if (name === "task") return TASKS[value];
  return name === "model" ? value : languageName(value) || "Unnamed language";
}

export function onChoice(then) {
  for (const name of FIELDS) {
    part(name).addEventListener("change", () => {
      choose({ [name]: part(name).value });
      remembered(storedAs(name, chosen), chosen[name]);
      then();
    });
  }
}
