/* A hint, when a text looks like another language than the chosen one. */

import { choose, languageName, offerFrom, sameLanguage } from "./choices.js";
import { part } from "./parts.js";
import { post } from "./server.js";

const SURE = 90; // Of 100.
const SAMPLE = 1000; // Characters.

/* The language that the text is in, if that is surely not the chosen one. */
export async function otherLanguage(text, { source }, signal) {
  if (!source) return null;
  const q = [...text.trim()].slice(0, SAMPLE).join("");
  const [best] = await post("detect", { q }, signal).catch(() => []); // It is only a hint.
  return best?.confidence >= SURE && !sameLanguage(best.language, source) ? best.language : null;
}

export function showHint(language, { source }) {
  const [words, button] = part("hint").children;
  const offer = offerFrom(language, source);
  words.textContent = `This looks like ${languageName(language)}, not ${languageName(source)}.`;
  button.hidden = !offer;
  button.textContent = offer ? `Translate from ${languageName(offer.source)}` : "";
  button.onclick = () => {
    choose({ task: "translate", ...offer });
    part("text").focus();
    part("form").requestSubmit();
  };
  part("hint").hidden = false;
}
