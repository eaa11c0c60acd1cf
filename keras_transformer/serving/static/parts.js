/* The page's elements. A user's text, and the model's, only ever enter it as text nodes. */

export const part = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function showError(message) {
  Object.assign(part("error"), { textContent: message, hidden: !message });
  if (message) part("error").scrollIntoView({ block: "nearest" });
}

export const shortened = (text, most) => {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most).join("")}…` : text;
};

/* A browser may forbid storage. The page then only forgets. */
export function remembered(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(`keras-transformer ${name}`, value);
    return localStorage.getItem(`keras-transformer ${name}`);
  } catch {
    return null;
  }
}
