// `/` searches; j, k and arrows move. Any other key acts on the selection, or presses the control that names it in `data-key`.
import { find, findAll } from "./dom.js";
import { cursor, links } from "./rows.js";
import { extendBetween, selectionAction } from "./selection.js";

const STEPS = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };

function move(step, extendsSelection) {
  const from = cursor();
  const isSearching = document.activeElement.matches("[type=search]") && document.activeElement.value;
  const isEntering = from !== document.activeElement && !from.ariaCurrent && from.dataset.row !== "exact";
  let next = links()[links().indexOf(from) + (isEntering ? 0 : step)];
  if (isSearching) next = links().find((row) => row.dataset.row !== "exact");
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
  if (extendsSelection) extendBetween(from, next);
  else next?.click();
}

function moveInMenu(menu, step) {
  const items = findAll("a, button", menu);
  items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
}

function scrollsPane(target) {
  const pane = target.closest("#detail");
  return pane && (pane.scrollHeight > pane.clientHeight || find("[data-editor]"));
}

function act(event) {
  const { key, target, shiftKey } = event;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  const step = STEPS[key.toLowerCase()];
  const isArrow = key.startsWith("Arrow");
  if (key === "Escape") {
    if (target.matches("[type=search]")) return target.value ? undefined : () => target.blur();
    if (find(":popover-open")) return undefined;
  } else if (isTyping) {
    return step && isArrow && cursor() && target.matches("#filters [type=search]") ? () => move(step) : undefined;
  } else if (step) {
    if (find(".menu[open]")) return () => moveInMenu(find(".menu[open]"), step);
    if (find("[data-results]")) return () => moveInMenu(find("[data-results]"), step);
    return cursor() && !(isArrow && scrollsPane(target)) ? () => move(step, shiftKey) : undefined;
  } else if (key === "/") {
    return () => (find("main [type=search]") ?? find("[type=search]"))?.focus();
  }
  // Beside an open editor, a letter that missed its field must not change a memory.
  const onSelection = (!find("[data-editor]") || target.closest(".list")) && selectionAction(event);
  const control = findAll("[data-key]:not([hidden])").find((element) => element.dataset.key === key);
  if (event.repeat) return undefined; // A key that is held down acts once.
  return onSelection || (control && (() => control.click()));
}

document.addEventListener("keydown", (event) => {
  if (!event.key || event.defaultPrevented || event.isComposing || find("dialog:modal")) return;
  if (event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))) return;
  const action = act(event);
  if (!action) return;
  event.preventDefault();
  action();
});
