// Ctrl+K or ⌘K: a few letters lead to any agent, memory, brief or action.
import { find, findAll, on } from "./dom.js";
import { reportFailure } from "./requests.js";

const dialog = find("#jump");
const input = find("#jump input");
const chosen = () => find("#places [aria-selected=true]");
let loading;

function choose(place) {
  if (!place) return;
  chosen()?.removeAttribute("aria-selected");
  place.ariaSelected = "true";
  input.setAttribute("aria-activedescendant", place.id);
  place.scrollIntoView({ block: "nearest" });
}

async function load() {
  const asked = input.value;
  const query = new URLSearchParams({ q: asked, from: location.pathname });
  const response = await fetch(`${dialog.dataset.places}?${query}`, { headers: { "HX-Request": "true" } }).catch(() => null);
  const text = await response?.text();
  if (asked !== input.value) return;
  if (!response?.ok) {
    dialog.close();
    return reportFailure(response?.status, text);
  }
  find("#places").innerHTML = text;
  choose(find("#places a"));
}

function open(event) {
  event.preventDefault();
  if (find("dialog:modal")) return dialog.close();
  input.value = "";
  dialog.showModal();
  loading = load();
}

document.addEventListener("keydown", (event) => {
  if (dialog && (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "k") open(event);
});
on("click", "[data-jump]", (_, event) => open(event));
on("click", "#jump", (_, { target }) => target !== input && dialog.close());
on("input", "#jump", () => (loading = load()));
on("mousemove", "#places a", choose);

on("keydown", "#jump", async (_, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  await loading; // The key is meant for what was typed, not for the list of a moment ago.
  const places = findAll("#places a");
  if (step) choose(places.at((places.indexOf(chosen()) + step) % places.length));
  else if (dialog.open) chosen()?.click();
});

if (/Mac|iPhone|iPad/.test(navigator.platform)) find("[data-jump] kbd")?.replaceChildren("⌘K");
