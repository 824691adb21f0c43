// The list beside the pane: its filters live in the address, and its selection follows the pane.
import { find, findAll, on, onPane } from "./dom.js";

const filters = find("#filters");

function withFilters(address) {
  const url = new URL(address, location.href);
  for (const [name, value] of new FormData(filters)) {
    url.searchParams.delete(name);
    if (value) url.searchParams.set(name, value);
  }
  return url.pathname + url.search;
}

function markSelected() {
  for (const link of findAll("[data-row], [data-place]")) {
    const isHere = link.dataset.row === "exact" ? location.pathname === link.pathname : location.pathname.startsWith(link.pathname);
    link.ariaCurrent = isHere ? "true" : null;
  }
}

function countTicked() {
  const label = find("[data-selected-count]");
  if (label) label.textContent = `${findAll(".row :checked").length} selected`;
}

function tickAll(checked) {
  for (const box of findAll(".row input")) box.checked = checked;
  countTicked();
}

function recordFilters(isTyping) {
  const address = withFilters(location.href);
  if (address === location.pathname + location.search) return;
  // One Back undoes a whole search, not each letter of it.
  const continuesSearch = isTyping && new URLSearchParams(location.search).has("q");
  history.replaceState({ htmx: true }, "");
  history[continuesSearch ? "replaceState" : "pushState"]({ htmx: true }, "", address);
}

onPane(markSelected);
on("htmx:afterSettle", "#rows", markSelected);

if (filters) {
  let scroll = 0;
  let focused;
  let ticked = new Set();
  filters.reset(); // After Back, the browser may put in values that the list was not rendered with.

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.target.id === "detail" && detail.path.startsWith(find(".list").dataset.root)) {
      detail.path = withFilters(detail.path);
    }
    if (detail.elt !== filters) return;
    const isRefresh = detail.triggeringEvent?.type === "changed";
    scroll = isRefresh ? find("#rows").scrollTop : 0;
    if (isRefresh) detail.formData.set("count", findAll(".row").length - 1);
    else recordFilters(detail.triggeringEvent?.target.name === "q");
  });

  // Agents change the list while it is open, so it is read again whenever that may have shown.
  const refresh = () => htmx.trigger(document.body, "changed");
  addEventListener("visibilitychange", () => document.hidden || refresh());
  on("htmx:responseError", ".panes", (_, { detail }) => detail.xhr.status === 404 && detail.elt !== filters && refresh());
  on("changed", "#bulk", () => tickAll(false));

  on("htmx:beforeSwap", "#rows", () => {
    focused = document.activeElement.closest("[data-row]")?.pathname;
    ticked = new Set(findAll(".row :checked").map((box) => box.value));
  });
  on("htmx:afterSettle", "#rows", (rows, { target }) => {
    if (target === rows) {
      rows.scrollTop = scroll;
      for (const box of findAll(".row input")) box.checked = ticked.has(box.value);
      findAll("[data-row]").find((link) => link.pathname === focused)?.focus({ preventScroll: true });
    }
    countTicked();
  });

  on("change", ".row input", countTicked);
  on("click", "[data-select]", (button) => tickAll(button.dataset.select === "all"));

  countTicked();
  find("[data-row][aria-current]")?.scrollIntoView({ block: "nearest" });
  if (!find("[data-default-pane]")) find("#detail").scrollIntoView();
}
