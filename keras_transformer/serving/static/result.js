/* The result: its text, its warnings, and a sentence's alternatives. */

import { hideAttention, showAttention } from "./attention.js";
import { heading } from "./choices.js";
import { make, part, shortened } from "./parts.js";

const AROUND = 100; // Characters on each side of an answer.

/* The translation on show: its `text`, `choice` and `answer`, and each sentence's chosen alternative. */
export let shown = null;

export const resultText = () => part("translation").textContent;

/* Such as that it is in another script than the model reads. */
export function warningsOfWholeText({ sentences, warnings }) {
  const ofSentences = new Set(sentences.flatMap((each) => each.warnings));
  return warnings.filter((each) => !ofSentences.has(each));
}

export function showTranslation(translation) {
  const { answer, choice } = translation;
  const { sentences } = answer;
  showText(answer.translation, warningsOfWholeText(answer), choice);
  shown = { ranks: sentences.map(() => 0), ...translation };
  part("translation").lang = part("alternatives").lang = choice.target;
  const label = ({ source }, index) => `${index + 1}. ${shortened(source, 60)}`;
  part("sentence").replaceChildren(...sentences.map((...each) => new Option(label(...each))));
  part("sentence").hidden = sentences.length < 2;
  part("details").hidden = sentences.length === 0;
  const leastSureFirst = [...sentences.entries()].sort(([, a], [, b]) => a.confidence - b.confidence);
  leastSureFirst.forEach(([index, sentence]) => {
    if (!sentence.warnings.length) return;
    const name = make("button", { type: "button", dir: "auto" }, `Sentence ${label(sentence, index)}`);
    name.addEventListener("click", () => showSentence(index));
    part("warnings").append(make("li", {}, name, sentence.warnings.join(" ")));
  });
  if (sentences.length) showSentence(0);
}

/* An answer is also shown where the text has it. Its place is in code points. */
export function showReading({ summary, answer, start, end, truncated, warnings }, text, choice) {
  const isPlaced = Number.isInteger(start);
  showText(summary ?? answer, [
    ...warnings,
    ...(truncated ? ["The model stopped at its limit, so this is cut short."] : []),
    ...(answer !== undefined && !isPlaced ? ["The text does not have these words. Check them."] : []),
  ], choice);
  part("caution").hidden = answer === undefined;
  if (!isPlaced) return;
  const letters = [...text];
  const between = (from, to) => letters.slice(Math.max(from, 0), to).join("");
  part("passage").replaceChildren(
    (start > AROUND ? "…" : "") + between(start - AROUND, start),
    make("mark", {}, between(start, end)),
    between(end, end + AROUND) + (end + AROUND < letters.length ? "…" : ""),
  );
  part("passage").hidden = false;
}

function showText(text, warnings, choice) {
  shown = null;
  part("result").dataset.filled = true; // From now on, the heading is the result's.
  part("target-name").textContent = heading(choice);
  part("copied").textContent = "";
  Object.assign(part("translation"), { textContent: text, lang: "" });
  part("warnings").replaceChildren(...warnings.map((each) => make("li", {}, each)));
  part("copy").hidden = !text.trim();
  for (const id of ["details", "passage", "caution", "hint"]) part(id).hidden = true;
  hideAttention();
}

/* The whole translation, with each chosen alternative in the place of its sentence's best.
   Joining the sentences may have changed their spaces, so they are found without them. */
function withChosen({ answer: { translation, sentences }, ranks }) {
  const unspaced = (text) => text.replace(/\s/g, "");
  const letters = unspaced(translation);
  const places = Array.from(translation.matchAll(/\S/g), (match) => match.index);
  let text = "", copied = 0, next = 0;
  sentences.forEach(({ alternatives }, index) => {
    const best = unspaced(alternatives[0].translation);
    const first = letters.indexOf(best, next);
    if (first < 0) return;
    next = first + best.length;
    if (!ranks[index]) return;
    const start = places[first] ?? translation.length;
    text += translation.slice(copied, start) + alternatives[ranks[index]].translation;
    copied = best ? places[next - 1] + 1 : start;
  });
  return text + translation.slice(copied);
}

function showSentence(index) {
  part("sentence").selectedIndex = index;
  const { source, alternatives } = shown.answer.sentences[index];
  const buttons = alternatives.map((alternative, rank) => {
    const about = (alternative.truncated ? "cut short, " : "") + alternative.score.toFixed(2);
    const button = make(
      "button", { type: "button" },
      make("bdi", {}, alternative.translation), make("span", { className: "note" }, about),
    );
    button.addEventListener("click", () => {
      buttons.forEach((each) => each.setAttribute("aria-pressed", each === button));
      showAttention(source, alternative, shown.choice);
      shown.ranks[index] = rank;
      const text = withChosen(shown);
      if (text === resultText()) return;
      part("translation").textContent = text;
      part("copied").textContent = "";
    });
    return button;
  });
  part("alternatives").replaceChildren(...buttons.map((button) => make("li", {}, button)));
  buttons[shown.ranks[index]].click();
}

part("sentence").addEventListener("change", () => showSentence(part("sentence").selectedIndex));

part("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(resultText());
  } catch {
    // A page from another machine has no `clipboard`, unless it came over TLS.
    getSelection().selectAllChildren(part("translation"));
    if (!document.execCommand("copy")) {
      part("copied").textContent = "The text is selected. Copy it with the keyboard or the menu.";
      return;
    }
  }
  part("copied").textContent = "Copied.";
});
