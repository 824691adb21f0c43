import { find, findAll, make, on } from "./dom.js";

const toasts = find("#toasts");

export function toast(text, { isError = false, link } = {}) {
  const element = make("div", { className: isError ? "toast error" : "toast" }, make("span", {}, text));
  if (link) element.append(make("a", { href: link.href, target: "_blank" }, link.text));
  if (isError) element.append(make("button", { type: "button", ariaLabel: "Dismiss" }, "✕"));
  toasts.replaceChildren(element);
}

export const clearErrors = () => findAll(".toast.error").forEach((element) => element.remove());

// Errors stay until they are dismissed; the rest go by themselves, unless the person is using them.
function fade(element) {
  const seconds = find("form", element) ? 12 : 5;
  setTimeout(() => (element.matches(":hover, :focus-within") ? fade(element) : element.remove()), seconds * 1000);
}

// `z` goes on undoing, newest first, after the confirmations have gone.
const earlier = make("div", { hidden: true });
const receiptOf = (form) => form.elements.receipt.value;
toasts.after(earlier);

function keepUndo() {
  const form = find("form", toasts);
  if (!form) return;
  earlier.prepend(form.cloneNode(true));
  htmx.process(earlier);
}

new MutationObserver(keepUndo).observe(toasts, { childList: true });
keepUndo();

document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt } }) => {
  if (!elt.elements?.receipt) return;
  const used = findAll("form", earlier).filter((form) => receiptOf(form) === receiptOf(elt));
  setTimeout(() => used.forEach((form) => form.remove()));
});

const fadeAll = () => findAll(".toast:not(.error)").forEach(fade);
new MutationObserver(fadeAll).observe(toasts, { childList: true });
fadeAll();
on("click", ".toast.error button", clearErrors);
