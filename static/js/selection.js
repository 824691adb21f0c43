// The selected memories. They are kept by id, so that they outlast a search and need not be loaded.
import { find, findAll, on } from "./dom.js";
import { cursor, links, onRows, openRow, versions } from "./rows.js";

const bulk = find("#bulk");
const selected = new Set();
let range; // Where it began, and what was selected before it grew.

const boxOf = (link) => link && find("input", link.parentElement);
const idOf = (link) => boxOf(link)?.value;
const number = (count) => count.toLocaleString("en");
const focusRow = () => cursor()?.focus({ preventScroll: true });
const closeMenu = () => find("[open]", bulk)?.removeAttribute("open");

function show() {
  for (const box of findAll(".row input")) Object.assign(box, { checked: selected.has(box.value), tabIndex: -1 });
  const matches = versions();
  const listed = [...selected].filter((id) => matches.has(id)).length;
  const all = find("[data-select=all]");
  if (bulk.contains(document.activeElement)) focusRow();
  all.textContent = `Select all ${number(matches.size)}${find("[data-filtered]") && matches.size > 1 ? " matches" : ""}`;
  all.hidden = listed === matches.size;
  find("[data-selected-count]").textContent = `${number(selected.size)} selected`;
  find("[data-unlisted-count]").textContent = selected.size > listed ? `${number(selected.size - listed)} not in this list` : "";
  bulk.classList.toggle("in-use", selected.size > 0);
  if (!selected.size) closeMenu();
}

function set(ids, isSelected) {
  for (const id of ids) selected[isSelected ? "add" : "delete"](id);
  range = undefined;
  show();
}

function toggle(id) {
  set([id], !selected.has(id));
  range = { start: id, selects: selected.has(id), before: [...selected] };
}

/** From the row that was last ticked, or else from `fallback`. Coming back towards the start makes the range smaller. */
function extend(id, fallback) {
  const ids = findAll(".row input").map((box) => box.value);
  const growing = ids.includes(range?.start) ? range : { start: fallback ?? id, selects: true, before: [...selected] };
  const ends = [ids.indexOf(growing.start), ids.indexOf(id)];
  selected.clear();
  for (const each of growing.before) selected.add(each);
  set(ids.slice(Math.min(...ends), Math.max(...ends) + 1), growing.selects);
  range = growing;
}

const selectAll = () => set(versions().keys(), true);
const clear = () => set([...selected], false);

/** For Shift with a key that moves. */
export function extendBetween(from, to) {
  if (!bulk || !idOf(to)) return;
  if (range?.end !== idOf(from) || !range?.selects) range = undefined;
  extend(idOf(to), idOf(from));
  range.end = idOf(to);
}

/** What a key does to the selection, if anything. With nothing selected, an action takes the cursor's row. */
export function selectionAction({ key, shiftKey, repeat }) {
  if (!bulk || repeat) return undefined;
  const id = idOf(cursor());
  if (key === "Escape" && bulk.contains(document.activeElement)) return focusRow;
  if (key === "Escape") return selected.size ? clear : undefined;
  if (key === "a") return selectAll;
  if (key.toLowerCase() === "x") return id && (() => (shiftKey ? extend(id) : toggle(id)));
  const control = findAll("[data-bulk-key]").find((each) => each.dataset.bulkKey.split(" ").includes(key));
  if (!control || !(selected.size || id)) return undefined;
  return () => {
    if (!selected.size) toggle(id);
    control.click();
    if (control.matches("summary")) find("button", control.parentElement).focus();
  };
}

if (bulk) {
  onRows(show);
  on("changed", "#bulk", clear);
  on("submit", "#bulk", () => (focusRow(), closeMenu()));
  on("click", "[data-select]", (button) => (button.dataset.select === "all" ? selectAll() : clear()));
  on("mousedown", ".row", (_, event) => event.shiftKey && event.preventDefault()); // Or it selects text.

  // It captures, so that a Shift-click reaches neither HTMX nor the link.
  find("#rows").addEventListener("click", (event) => {
    const link = event.target.closest(".row")?.querySelector("[data-row]");
    const isBox = event.target.matches("input");
    if (!idOf(link) || !(isBox || event.shiftKey)) return;
    if (!isBox) event.preventDefault();
    event.stopPropagation();
    if (event.shiftKey) extend(idOf(link), idOf(openRow()));
    else toggle(idOf(link));
    link.focus({ preventScroll: true });
  }, { capture: true });

  on("htmx:configRequest", "#bulk", (_, { detail: { formData } }) => {
    formData.set("ids", [...selected].join(" "));
    // The pane stays on its memory. If the action takes that away, it goes on to the next.
    if (!idOf(openRow())) return;
    const next = links().slice(links().indexOf(openRow())).find((link) => !selected.has(idOf(link)));
    for (const link of [openRow(), next]) if (link) formData.append("show", find(".name", link).textContent);
  });
}
