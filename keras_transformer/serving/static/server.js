/* Asking the server. A failure is an Error whose message is for the user.
   It `mayPass` if the same request could succeed later, perhaps `retryAfter` so many seconds. */

import { part } from "./parts.js";

const HEALTH_SECONDS = 10;
const ANSWER_SECONDS = 600; // For a server that is well, and has much to do.
const PULSE_SECONDS = 5;
const BUSY_SECONDS = 10; // To wait, if a proxy does not say how long.
const STOPPED = "The server did not answer. Check that it is running, then try again.";
const HUNG = "The server did not answer in time. Check it, then try again.";

const passing = (message, retryAfter) => Object.assign(new Error(message), { mayPass: true, retryAfter });

export const health = () => json("health", {}, undefined, HEALTH_SECONDS);

export const post = (path, fields, signal) =>
  json(path, { method: "POST", body: JSON.stringify(fields) }, signal, ANSWER_SECONDS);

/* A long file may take any time, so long as the server has a pulse. */
export const upload = (path, form, signal) => json(path, { method: "POST", body: form }, signal);

export const download = (path, signal) => ask(path, {}, signal, ANSWER_SECONDS);

const json = async (...parts) => JSON.parse(await (await ask(...parts)).text());

async function ask(path, options, signal, seconds) {
  const headers = keyHeader(path);
  const own = new AbortController();
  const giveUp = () => own.abort();
  signal?.addEventListener("abort", giveUp);
  const deadline = seconds && setTimeout(giveUp, 1000 * seconds);
  // A busy server still answers /health, so a hang shows long before the deadline.
  const pulse = path !== "health" && setInterval(() => health().catch(giveUp), 1000 * PULSE_SECONDS);
  let response, body;
  try {
    response = await fetch(path, { ...options, headers, signal: own.signal });
    body = await response.blob();
  } catch {
    throw passing(own.signal.aborted ? HUNG : STOPPED);
  } finally {
    clearTimeout(deadline);
    clearInterval(pulse);
  }
  if (response.ok) return body;
  throw failure(response, await body.text());
}

function keyHeader(path) {
  const key = part("key").value.trim();
  if (!key || path === "health" || part("key-field").hidden) return {};
  if (/[^!-~]/.test(key)) throw passing(aboutTheKey());
  return { Authorization: `Bearer ${key}` };
}

function failure({ status, headers }, text) {
  const message = ownMessage(text) ?? `${proxysCause(status)} (HTTP ${status})`;
  if (status < 404 && /needs an API key|API key is not valid|^Invalid API key/.test(message)) {
    return passing(aboutTheKey());
  }
  const seconds = Number(headers.get("Retry-After")) || (status === 429 ? BUSY_SECONDS : undefined);
  return [408, 429, 502, 503, 504].includes(status) ? passing(message, seconds) : new Error(message);
}

function ownMessage(text) {
  try {
    return JSON.parse(text).error?.toString();
  } catch {
    return undefined; // It is a proxy's own page.
  }
}

function proxysCause(status) {
  if (status === 413) return "This is too large for the proxy in front of the server. Send it in parts.";
  if (status === 429) return "Too many requests. Try again in a moment.";
  return status < 500 ? "The proxy in front of the server refused this." : STOPPED;
}

function aboutTheKey() {
  part("key-field").hidden = false;
  part("key").focus();
  return part("key").value.trim()
    ? "The API key is not valid. Check it, or ask the server's owner for another."
    : "This server needs an API key. Type yours above, and press Enter.";
}

/* Gives a signal for each new question, and hangs up on the one before. */
export function inTurn() {
  let latest = new AbortController();
  return () => {
    latest.abort();
    return (latest = new AbortController()).signal;
  };
}
