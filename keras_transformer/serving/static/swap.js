/* Swapping the languages, in such a way that the user's own text can always be had back. */

import { choose, chosen, reverse } from "./choices.js";
import { make, part } from "./parts.js";
import { resultText, showTranslation, shown } from "./result.js";

let moved = null; // The `translation` that was put in the text box, and the `value` that it gave it.

/* Says whether the translation took the place of the text. It does only if it is a sound one,
   of this very text, between these languages. */
export function swap() {
  const isCurrent = shown?.text === part("text").value
    && shown.choice.source === chosen.source && shown.choice.target === chosen.target;
  const moves = isCurrent && !shown.isMisread && resultText().trim() !== "";
  if (moves) {
    replaceText(resultText());
    moved = { translation: shown, value: part("text").value };
  }
  choose(reverse());
  return moves;
}

/* If the text box still holds the model's words, puts all back as it was before the swap. */
export function swapBack() {
  if (moved?.value !== part("text").value) return false;
  const { translation } = moved;
  moved = null;
  replaceText(translation.text);
  choose(translation.choice);
  showTranslation(translation);
  return true;
}

/* As an edit that Undo takes back. Setting `value` would empty the browser's history of edits. */
function replaceText(text) {
  const [box, focused] = [part("text"), document.activeElement];
  box.focus({ preventScroll: true });
  // Chromium lays the page out for each line of `insertText`. Escaped HTML goes in all at once.
  const edits = [["insertHTML", make("div", {}, text).innerHTML], ["insertText", text]];
  const isDone = edits.some(([command, value]) => {
    box.select();
    return document.execCommand(command, false, value) && box.value === text;
  });
  if (!isDone) box.value = text;
  if (focused === box) return;
  box.blur(); // Or a phone would open its keyboard.
  focused.focus({ preventScroll: true });
}
