// A key that is pressed while a list or a card is still changing waits its turn. So on a slow connection
// it does what it would have done on a quick one.
import { find, on } from "./dom.js";
import { links } from "./rows.js";

const MOVES = ["j", "k", "J", "K", "ArrowDown", "ArrowUp"];
const CARD_VERDICTS = ["y", "r", "a"];
const NAMED_KEYS = ["Enter", "Escape", "Backspace", "Delete", "ArrowDown", "ArrowUp"];

const underWay = new Set(); // The details of each request that will change the pane, the rows or a card.
const waiting = []; // A function for each key or click that has not had its turn.
let isSearchPending = false; // The filters send their request a moment after the last input.
let isReplaying = false;

const isField = (element) => element.matches("textarea, select, input:not([type=checkbox], [type=radio])");
const opensRow = (request) => request.requestConfig.elt.matches("[data-row]");

/** Whether a key does the same whatever this request brings, and so need not wait for it. */
function overtakes(request, { key, target }) {
  if (opensRow(request)) return MOVES.includes(key);
  const isVerdict = request.requestConfig.elt.matches("[data-card] > header form");
  return isVerdict && (MOVES.includes(key) || (CARD_VERDICTS.includes(key) && !target.closest(".sent")));
}

function mustWait(press) {
  const leavesSearch = press.key.startsWith("Arrow") && press.target.matches("#filters [type=search]");
  if (isField(press.target) && !leavesSearch) return false;
  return isSearchPending || [...underWay].some((request) => !overtakes(request, press));
}

/** Browsers ignore a key that a script presses, so this does what they would have done with it. */
function doDefault({ key, target }) {
  if (!isField(target)) {
    if (key === "Enter" && target.matches("a, button, summary")) target.click();
    if (key === " " && target.matches("button, summary, input")) target.click();
  } else if (key.length === 1) document.execCommand("insertText", false, key);
  else if (key === "Backspace") document.execCommand("delete");
  else if (key === "Delete") document.execCommand("forwardDelete");
  else if (key === "Enter" && target.matches("textarea")) document.execCommand("insertLineBreak");
  else if (key === "Enter") target.form?.requestSubmit();
}

/** Presses a key again, where the focus now is. Returns false if it must go on waiting. */
function replayKey({ key, shiftKey, ctrlKey }) {
  const press = { key, target: document.activeElement };
  if (mustWait(press)) return false;
  const event = new KeyboardEvent("keydown", { key, shiftKey, ctrlKey, bubbles: true, cancelable: true });
  if (press.target.dispatchEvent(event) && !ctrlKey) doDefault(press);
  return true;
}

/** Clicks a row or its box again. The list may have been replaced since, so it is found by its address. */
function replayClick({ path, isBox, shiftKey }) {
  if (![...underWay].every(opensRow)) return false;
  const link = links().find((each) => each.pathname === path);
  if (!link) return true;
  link.focus({ preventScroll: true });
  const clicked = isBox ? find("input", link.parentElement) : link;
  clicked.dispatchEvent(new MouseEvent("click", { shiftKey, bubbles: true, cancelable: true }));
  return true;
}

function resume() {
  // A key that was pressed before a question appeared is no answer to it.
  if (find("dialog:modal")) waiting.length = 0;
  if (!waiting.length) return;
  isReplaying = true;
  const hadTurn = waiting[0]();
  isReplaying = false;
  if (!hadTurn) return;
  waiting.shift();
  setTimeout(resume); // The page first reacts to this key, as it does between real ones.
}

function hold(event, replay) {
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!event.repeat) waiting.push(replay);
}

addEventListener("keydown", (event) => {
  if (isReplaying || !event.key || event.isComposing || find("dialog:modal")) return;
  const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
  const isSave = isShortcut && !event.altKey && event.key.toLowerCase() === "s";
  const isPlain = !isShortcut && (event.key.length === 1 || NAMED_KEYS.includes(event.key));
  if (!(isPlain || isSave) || !(waiting.length || mustWait(event))) return;
  hold(event, () => replayKey({ key: event.key, shiftKey: event.shiftKey, ctrlKey: isSave }));
}, { capture: true });

/** A click on a row waits too: it would change what a waiting key acts on, and an action's result would undo it. */
function clickMustWait({ target, ctrlKey, metaKey }) {
  if (isReplaying || ctrlKey || metaKey || !target.closest("[data-row], .row > input")) return false;
  return waiting.length > 0 || [...underWay].some((request) => request.requestConfig.verb === "post");
}

addEventListener("mousedown", (event) => clickMustWait(event) && event.preventDefault()); // Or it moves the cursor.

addEventListener("click", (event) => {
  if (!clickMustWait(event)) return;
  const { target, shiftKey } = event;
  const path = find("[data-row]", target.closest("li")).pathname;
  hold(event, () => replayClick({ path, isBox: target.matches("input"), shiftKey }));
}, { capture: true });

on("input", "#filters", () => (isSearchPending = true));

document.addEventListener("htmx:beforeSend", ({ detail: request }) => {
  if (!find("#rows, [data-card]") || !request.target.matches("#detail, #rows, [data-card]")) return;
  if (request.target.id === "rows") isSearchPending = false;
  underWay.add(request);
  request.xhr.addEventListener("loadend", () => {
    underWay.delete(request);
    setTimeout(resume);
  });
});

// What the keys were meant for has not come. The error is shown, and they must not act on anything else.
for (const failure of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ detail }) => {
    if ([...underWay].some((request) => request.xhr === detail.xhr)) waiting.length = 0;
  });
}
