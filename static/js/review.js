// Review cards by keyboard: j and k move, and any other key presses the control that names it in `data-card-key`.
import { find, findAll, on, onPane } from "./dom.js";
import { toast } from "./toasts.js";

const ACTIONS = { y: "kept again", r: "reverted", e: "edited", a: "adopted" };
const cards = () => findAll("[data-card]");
const keptIds = []; // In the order in which `z` takes them back, last first.
const isWaiting = (card) => !card.matches(".settled, .sent");

function focusOn(element) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: element.offsetHeight > innerHeight ? "start" : "nearest" });
}

function nextWaiting(from) {
  const all = cards();
  const at = all.indexOf(from);
  return [...all.slice(at + 1), ...all.slice(0, at)].find(isWaiting) ?? find("[data-after-cards]") ?? from;
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || find("dialog:modal")) return;
  if (event.target.matches("input, textarea, select") || !find("[data-card]")) return;
  const card = event.target.closest("[data-card]");
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    event.preventDefault();
    return focusOn(card ? cards()[cards().indexOf(card) + step] : cards().find(isWaiting) ?? cards().at(-1));
  }
  // A key that is held down must not keep a whole queue unread.
  if (event.repeat) return;
  if (event.key === "z") return undoLastKeep(event);
  if (!card || card.matches(".sent")) return;
  const control = findAll("[data-card-key]", card).find((each) => each.dataset.cardKey === event.key);
  if (!control && !(event.key in ACTIONS)) return;
  event.preventDefault();
  if (control) control.click();
  else if (card.matches(".settled")) focusOn(nextWaiting(card));
  else toast(`This change cannot be ${ACTIONS[event.key]} here.`);
});

function undoLastKeep(event) {
  const undo = keptIds.map((id) => find(`#${id}:not(.sent) [data-undoes]`)).findLast(Boolean);
  if (!undo) return;
  event.preventDefault();
  undo.click();
}

document.addEventListener("click", (event) => {
  if (!event.target.closest("[data-card-key=e], a[data-card-key=y]") || !find("[data-editor]")) return;
  event.preventDefault();
  event.stopPropagation();
  toast("Save or cancel this edit first.");
  find("[data-editor] textarea").focus();
}, { capture: true });

// Focus moves on at once, so that the next key need not wait for the server.
on("submit", "[data-card] > header form", (form, { submitter }) => {
  const card = form.closest("[data-card]");
  card.classList.add("sent");
  if (submitter?.dataset.cardKey === "y") keptIds.push(card.id);
  focusOn(submitter?.matches("[data-undoes]") ? card : nextWaiting(card));
});

on("submit", "[data-card] form:has([data-reason])", (form) => keptIds.push(form.closest("[data-card]").id));

on("htmx:afterRequest", "[data-card]", (card, { detail }) => {
  if (detail.successful || !card.matches(".sent")) return;
  card.classList.remove("sent");
  if (!find("[data-editor]")) focusOn(card);
});

on("htmx:afterSettle", "[data-card]", (card) => {
  const dialog = find("dialog[open][data-modal]:not(:modal)", card);
  if (dialog) {
    dialog.close();
    return dialog.showModal();
  }
  const field = find("[aria-invalid]", card) ?? find("textarea, [data-reason]", card);
  if (field) {
    card.scrollIntoView({ block: "nearest" });
    return field.focus({ preventScroll: true });
  }
  if (document.activeElement === document.body) focusOn(card.matches(".settled") ? nextWaiting(card) : card);
  else if (document.activeElement.matches("[data-card]")) focusOn(document.activeElement);
});

// Back returns to the card that was left, so that the next key does not land on another.
on("focusin", "[data-card]", (card) => sessionStorage.setItem("card", card.id));

onPane((pane) => {
  const isBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const left = isBack && document.getElementById(sessionStorage.getItem("card"));
  if (left) focusOn(left);
  else find("[data-queue] [data-card]", pane)?.focus({ preventScroll: true });
});
