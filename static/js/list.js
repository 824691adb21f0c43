// The list beside the pane: its filters live in the address, and it marks the row that the pane shows.
import { find, findAll, on, onPane } from "./dom.js";
import { cursor, links, onRows, openRow, setCursor } from "./rows.js";

const filters = find("#filters");

function withFilters(address) {
  const url = new URL(address, location.href);
  for (const [name, value] of new FormData(filters)) {
    url.searchParams.delete(name);
    if (value) url.searchParams.set(name, value);
  }
  return url.pathname + url.search;
}

let opening; // The request for the row that was chosen last, until it ends. That row is marked at once.

function markSelected() {
  const path = opening?.requestConfig.elt.pathname ?? location.pathname;
  for (const link of findAll("[data-row], [data-place]")) {
    const isHere = link.dataset.row === "exact" ? path === link.pathname : path.startsWith(link.pathname);
    link.ariaCurrent = isHere ? "true" : null;
  }
}

function recordFilters(isTyping) {
  const address = withFilters(location.href);
  if (address === location.pathname + location.search) return;
  // One Back undoes a whole search, not each letter of it.
  const continuesSearch = isTyping && new URLSearchParams(location.search).has("q");
  history.replaceState({ htmx: true }, "");
  history[continuesSearch ? "replaceState" : "pushState"]({ htmx: true }, "", address);
}

let isNewSearch = false; // Its rows start at the top. Any others keep their place.
let before = { paths: [] };

// The cursor stays on its row, or goes to the nearest that is left.
function restoreCursor() {
  markSelected();
  if (cursor()) return;
  const byPath = new Map(links().map((link) => [link.pathname, link]));
  setCursor(byPath.get(before.paths.find((path) => byPath.has(path))) ?? openRow() ?? links()[0]);
  if (before.hadFocus) cursor()?.focus({ preventScroll: true });
}

onRows(restoreCursor);
onPane(() => {
  markSelected();
  if (openRow() && !find("#rows").contains(document.activeElement)) setCursor(openRow());
});

on("htmx:beforeSend", "[data-row]", (_, { detail: request }) => {
  opening = request;
  markSelected();
  request.xhr.addEventListener("loadend", () => {
    if (opening !== request) return;
    opening = undefined;
    markSelected();
    // If the row did not come, the cursor goes back with the mark, so that the next key acts on what is shown.
    const chosen = request.requestConfig.elt;
    if (chosen === document.activeElement && !chosen.ariaCurrent) openRow()?.focus({ preventScroll: true });
  });
});

on("htmx:beforeSwap", "#rows", (rows, { detail }) => {
  if (detail.target !== rows) return;
  const paths = links().map((link) => link.pathname);
  const at = links().indexOf(cursor());
  const nearest = [...paths.slice(at), ...paths.slice(0, at).reverse()];
  const hadFocus = rows.contains(document.activeElement) || document.activeElement.matches("[data-news]");
  before = isNewSearch ? { paths: [], scroll: 0, hadFocus } : { paths: nearest, scroll: rows.scrollTop, hadFocus };
  isNewSearch = false;
});

on("htmx:afterSettle", "#rows", (rows, { target }) => target === rows && rows.scrollTo(0, before.scroll));

on("click", "[data-density]", (button) => {
  const isCompact = find(".list").classList.toggle("compact");
  button.ariaPressed = isCompact;
  document.cookie = `onmyradar_density=${isCompact ? "compact" : ""}; path=/; max-age=31536000; samesite=lax`;
  cursor()?.scrollIntoView({ block: "nearest" });
});

if (filters) {
  filters.reset(); // After Back, the browser may put in values that the list was not rendered with.

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.target.id === "detail" && detail.path.startsWith(find(".list").dataset.root)) {
      detail.path = withFilters(detail.path);
    }
    if (detail.elt !== filters) return;
    if (detail.triggeringEvent?.type === "changed") return detail.formData.set("count", findAll(".row").length - 1);
    isNewSearch = true;
    recordFilters(detail.triggeringEvent?.target.name === "q");
  });

  openRow()?.scrollIntoView({ block: "nearest" });
  if (!find("[data-default-pane]")) find("#detail").scrollIntoView();
}
