// `/` searches and arrows move. Any other key presses the control that names it in `data-key`.
import { find, findAll } from "./dom.js";

function move(step) {
  const rows = findAll("[data-row]");
  const from = rows.includes(document.activeElement) ? document.activeElement : find("[data-row][aria-current]");
  const isSearching = document.activeElement.matches("[type=search]") && document.activeElement.value;
  const next = isSearching ? rows.find((row) => row.dataset.row !== "exact") : rows[rows.indexOf(from) + step];
  next?.focus();
  next?.click();
}

function scrollsPane(target) {
  const pane = target.closest("#detail");
  return pane && (pane.scrollHeight > pane.clientHeight || find("[data-editor]"));
}

function act(key, target) {
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if (key === "Escape") {
    if (target.matches("[type=search]")) return target.value ? undefined : () => target.blur();
    if (find(":popover-open")) return undefined;
  } else if (key === "ArrowDown" || key === "ArrowUp") {
    const movesList = isTyping ? target.matches("#filters [type=search]") : !scrollsPane(target);
    return movesList && find("[data-row]") ? () => move(key === "ArrowDown" ? 1 : -1) : undefined;
  } else if (isTyping) {
    return undefined;
  } else if (key === "/") {
    return () => (find("main [type=search]") ?? find("[type=search]"))?.focus();
  }
  const control = findAll("[data-key]").find((element) => element.dataset.key === key);
  return control && (() => control.click());
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey || find("dialog:modal")) return;
  const action = act(event.key, event.target);
  if (!action) return;
  event.preventDefault();
  action();
});
