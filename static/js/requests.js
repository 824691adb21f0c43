// A request that fails leaves the page, and whatever was typed, as it is.
import { find, findAll } from "./dom.js";
import { clearErrors, toast } from "./toasts.js";

export const csrfToken = () => document.cookie.match(/(?:^|; )onmyradar_csrf=([^;]+)/)?.[1] ?? "";

export function reportFailure(status, text) {
  if (!status) return toast("The server cannot be reached. What you typed is still here; try again.", { isError: true });
  const link = status === 401 ? { href: "/login/", text: "Sign in" } : undefined;
  const isOurs = text && !text.trimStart().startsWith("<");
  toast(isOurs ? text : `The server answered with error ${status}. Try again.`, { isError: true, link });
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  // Signing in again, in another tab, replaces the token that the form was rendered with.
  if (detail.verb === "post" && csrfToken()) detail.formData.set("csrfmiddlewaretoken", csrfToken());
  // HTMX forgets which button was pressed once it loses the focus, as it may while a question or a queue holds the request.
  const { name, value } = detail.triggeringEvent?.submitter ?? {};
  if (name && !detail.formData.getAll(name).includes(value)) detail.formData.append(name, value);
});

document.addEventListener("htmx:responseError", ({ detail }) => reportFailure(detail.xhr.status, detail.xhr.responseText));
document.addEventListener("htmx:sendError", () => reportFailure());
document.addEventListener("htmx:timeout", () => reportFailure());

// Both halves of a double click get the reply. Loading its result twice would lose the confirmation.
let isLeaving = false;
for (const type of ["click", "keydown"]) document.addEventListener(type, ({ detail }) => (isLeaving &&= detail > 1), true);

// The result of an action takes the form's place in the history, since the form's address may be dead now.
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const address = event.detail.xhr.getResponseHeader("HX-Redirect");
  if (!address || event.detail.requestConfig.verb !== "post") return;
  event.preventDefault();
  if (isLeaving) return;
  isLeaving = true;
  setTimeout(() => location.replace(address)); // After the editor has noted that its text is saved.
});

// A pane that shows the same page again keeps its scroll and focus; another page starts at the top.
let shownPath = location.pathname;
let before = {};

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "detail" || !detail.shouldSwap) return;
  clearErrors();
  before = { hadFocus: detail.target.contains(document.activeElement), scroll: find("[data-keep-scroll]")?.scrollTop };
});

document.addEventListener("htmx:afterSettle", ({ target: pane }) => {
  if (pane.id !== "detail") return;
  if (shownPath === location.pathname) find("[data-keep-scroll]")?.scrollTo(0, before.scroll ?? 0);
  else {
    pane.scrollTo(0, 0);
    pane.scrollIntoView(); // Where the panes stack.
  }
  shownPath = location.pathname;
  // A form beside the pane outlives its result, and its next use is a new action.
  for (const once of findAll("[name=once]")) if (!pane.contains(once)) once.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
  if (before.hadFocus && document.activeElement === document.body) pane.focus({ preventScroll: true });
});

const result = find("[data-result-address]");
if (result) history.replaceState(null, "", result.dataset.resultAddress);
