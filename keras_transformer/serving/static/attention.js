/* The viewer. Attention is large, so it is fetched only for the translation on show. */

import { naming } from "./choices.js";
import { part, remembered, shortened } from "./parts.js";
import { inTurn, post } from "./server.js";

const nextTurn = inTurn();
const view = {}; // The kind, the layer and the head, which the viewer keeps here.
let question = null;
let note = "";

export function showAttention(source, { translation, seen }, choice) {
  const [read, written] = seen ?? [source, translation];
  question = { text: read, translation: written, ...naming(choice) };
  note = "";
  if (choice.isThroughEnglish) {
    note = `Your sentence went through English. This is the second model, which read “${shortened(read, 200)}”.`;
  } else if (read !== source) {
    note = `The model read your sentence as “${shortened(read, 200)}”. Placeholders stand for what `
      + "must not change, such as numbers and links, which are then put back in the translation.";
  } else if (written !== translation) {
    note = `The model wrote “${shortened(written, 200)}”, which was then corrected.`;
  }
  part("attention").hidden = false;
  draw();
}

export function hideAttention() {
  question = null;
  part("attention").hidden = true;
  draw();
}

async function draw() {
  const signal = nextTurn();
  if (!question || !part("attention").open) return part("viewer").replaceChildren();
  part("attention").ariaBusy = true;
  let weights, trouble = "";
  try {
    weights = await post("attention", question, signal);
  } catch (error) {
    trouble = error.message;
  }
  if (signal.aborted) return;
  part("attention").ariaBusy = false;
  part("attention-note").textContent = trouble || note;
  if (weights) mountAttentionViewer(part("viewer"), weights, view);
  else part("viewer").replaceChildren();
}

part("attention").open = remembered("attention") !== "false";
part("attention").addEventListener("toggle", () => {
  remembered("attention", part("attention").open);
  draw();
});
