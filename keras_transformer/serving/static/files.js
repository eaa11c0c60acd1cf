/* Files: choose or drop some, and get each back translated. */

import { chosen, refresh } from "./choices.js";
import { make, part, showError } from "./parts.js";
import { download, upload } from "./server.js";

const FOLDER = "This is a folder. Open it and drop its files, or give it to the translate command.";
const UNREADABLE = "The file cannot be read. It may have been moved or changed, so choose it again.";

let inLine = Promise.resolve(); // One at a time, so that a folder's worth leaves room for others.
let wake = () => {}; // Ends the wait of the file that is first in line.
const unfinished = new Set();

export const tryFilesAgain = () => wake();

async function take(files, folders = []) {
  if (!files.length) return;
  await refresh().catch(() => {}); // Each file's row will report the trouble.
  if (chosen.task !== "translate") return showError("Only Translate takes a file. Paste its text.");
  showError("");
  tryFilesAgain();
  const choice = chosen;
  const rows = files.map((file) => {
    const row = newRow(file.name);
    if (folders.includes(file.name)) row.finish(trouble(FOLDER));
    else inLine = inLine.then(() => run(file, choice, row));
    return row.element;
  });
  part("files").prepend(...rows);
  rows[0].scrollIntoView({ block: "nearest" });
}

const note = (words) => make("span", { className: "note" }, words);
const trouble = (words) => make("span", { className: "trouble" }, words);

function newRow(name) {
  const again = make("button", { type: "button", hidden: true, onclick: tryFilesAgain }, "Try again");
  const remove = make("button", { type: "button" }, "Cancel");
  const [title, buttons] = [make("bdi", {}, name), make("span", { className: "buttons" }, again, remove)];
  const element = make("li", {}, title, note("Waiting…"), buttons);
  const stop = new AbortController();
  unfinished.add(element);
  remove.addEventListener("click", () => {
    stop.abort();
    unfinished.delete(element);
    URL.revokeObjectURL(element.querySelector("a")?.href);
    element.remove();
  });
  function show(...nodes) {
    while (title.nextSibling !== buttons) title.nextSibling.remove();
    title.after(...nodes);
  }
  function finish(...nodes) {
    show(...nodes);
    remove.textContent = "Remove";
    unfinished.delete(element);
  }
  return { element, signal: stop.signal, again, show, finish };
}

/* Trouble that may pass holds up the line, since the next file would only meet it too. */
async function run(file, choice, row) {
  while (!row.signal.aborted) {
    row.show(note("Translating…"));
    try {
      const { link, answer } = await translate(file, choice, row.signal);
      const summary = make("span", { className: "note summary" }, answer.summary);
      const warnings = answer.warnings.map((each) => make("li", {}, each));
      row.finish(link, summary, make("ul", { className: "warnings" }, ...warnings));
      if (answer.segments.translated + answer.segments.reused) link.click();
      return;
    } catch (error) {
      if (row.signal.aborted) return;
      if (!error.mayPass) return row.finish(trouble(error.message));
      row.show(note(error.retryAfter ? "It will be sent again." : "Waiting…"), trouble(error.message));
      row.again.hidden = false;
      await woken(error.retryAfter, row.signal);
      row.again.hidden = true;
    }
  }
}

function woken(seconds, signal) {
  return new Promise((resolve) => {
    wake = resolve;
    signal.addEventListener("abort", resolve);
    if (seconds) setTimeout(resolve, 1000 * seconds);
  });
}

async function translate(file, { source, target, model }, signal) {
  // To `fetch`, a file that cannot be read looks just like a server that is down.
  const start = file.size ? file.slice(0, 1) : file; // One that is gone has no size.
  await start.arrayBuffer().catch(() => Promise.reject(new Error(UNREADABLE)));
  const form = new FormData();
  const fields = { source: source || "und", target: target || "und", model, file };
  Object.entries(fields).forEach((field) => form.append(...field));
  const answer = await upload("translate_file", form, signal);
  // Behind a proxy, the server may not know its own address.
  const ticket = answer.translatedFileUrl.split("/").pop();
  const href = URL.createObjectURL(await download(`download_file/${ticket}`, signal));
  const name = file.name.replace(/\.[^.]*$/, "") + `.${target || "translated"}.${ticket.split(".").pop()}`;
  return { link: make("a", { href, download: name }, `Save ${name}`), answer };
}

addEventListener("beforeunload", (event) => unfinished.size && event.preventDefault());

part("choose-file").addEventListener("click", () => part("file").click());
part("file").addEventListener("change", () => {
  take([...part("file").files]);
  part("file").value = ""; // Or choosing the same file again would be no change.
});

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return; // Dragged text is for the text box.
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name !== "drop") return;
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    take([...event.dataTransfer.files], entries.filter((x) => x?.isDirectory).map((x) => x.name));
  });
}
