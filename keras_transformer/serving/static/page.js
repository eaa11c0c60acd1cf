/* The server's page: sending the form, and what sets that off. */

import { chosen, naming, onChoice, refresh } from "./choices.js";
import { tryFilesAgain } from "./files.js";
import { otherLanguage, showHint } from "./hint.js";
import { part, remembered, showError } from "./parts.js";
import { showReading, showTranslation, warningsOfWholeText } from "./result.js";
import { inTurn, post } from "./server.js";
import { swap, swapBack } from "./swap.js";

const ALTERNATIVES = 4;
const REFRESH_SECONDS = 15;
const COMPOSING = 229; // The key code of whatever goes to an input method.
const nextTurn = inTurn();

/* Hangs up on the request before, and clears what was said of it. */
function startAfresh() {
  showError("");
  showStatus("");
  part("hint").hidden = true;
  return nextTurn();
}

/* Whatever goes wrong, the last result stays. */
async function send({ onSuccess, onFailure } = {}) {
  const signal = startAfresh();
  const text = part("text").value;
  if (!text.trim()) return showStatus("Type some text first.");
  if (chosen.task === "answer" && !part("question").value.trim()) {
    part("question").focus();
    return showStatus("Type a question.");
  }
  showStatus(chosen.task === "translate" ? "Translating…" : "Reading…", true);
  try {
    await refresh();
    if (!signal.aborted) await (chosen.task === "translate" ? translate : read)(text, signal);
  } catch (error) {
    if (signal.aborted) return;
    showStatus("");
    onFailure?.();
    return showError(error.message);
  }
  if (signal.aborted) return;
  showStatus("");
  onSuccess?.();
}

async function translate(text, signal) {
  const choice = chosen;
  const fields = { text, n_best: ALTERNATIVES, unwrap: part("unwrap").checked, ...naming(choice) };
  const answer = await post("translate", fields, signal);
  const language = signal.aborted ? null : await otherLanguage(text, choice, signal);
  if (signal.aborted) return;
  const isMisread = Boolean(language) || warningsOfWholeText(answer).length > 0;
  showTranslation({ text, choice, answer, isMisread });
  if (language) showHint(language, choice);
}

async function read(text, signal) {
  const choice = chosen;
  const { task, model } = choice;
  const question = task === "answer" ? { question: part("question").value } : {};
  const answer = await post(task, { text, model, ...question }, signal);
  if (signal.aborted) return;
  showReading(answer, text, choice);
}

function showStatus(words, isWaiting = false) {
  part("status").textContent = words;
  document.body.classList.toggle("waiting", isWaiting);
}

const sendIfAny = () => (part("text").value.trim() ? send() : startAfresh());

/* The Enter that confirms a Chinese word is the input method's. Safari marks it only by its code. */
function onEnter(id, then) {
  part(id).addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    if (event.isComposing || event.keyCode === COMPOSING) return;
    const startsLine = id === "text" && getComputedStyle(part("enter-sends")).display === "none";
    if (startsLine && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    then();
  });
}

part("form").addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});
part("swap").addEventListener("click", () => {
  if (swapBack()) return startAfresh();
  if (!swap()) return sendIfAny();
  send({ onSuccess: () => showStatus("Press ⇄ again to get your text back."), onFailure: swapBack });
});
onChoice(sendIfAny);
onEnter("text", send);
onEnter("question", send);
onEnter("key", () => {
  tryFilesAgain();
  sendIfAny();
});
part("key").addEventListener("change", tryFilesAgain);
// Once the text is edited, what was said of it no longer holds.
part("text").addEventListener("input", () => document.body.matches(".waiting") || showStatus(""));

part("unwrap").checked = remembered("unwrap") !== "false";
part("unwrap").addEventListener("change", () => {
  remembered("unwrap", part("unwrap").checked);
  sendIfAny();
});

part("key").value = remembered("key") ?? "";
part("key").addEventListener("input", () => remembered("key", part("key").value));

const lookAgain = () => document.hidden || refresh().catch(() => {}); // Sending reports trouble.
addEventListener("focus", lookAgain);
setInterval(lookAgain, 1000 * REFRESH_SECONDS);
refresh().catch((error) => showError(error.message));
