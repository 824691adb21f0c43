// Agents change a list while it is open. The changes are offered, so that no row shifts under the reader.
import { find, on } from "./dom.js";
import { onRows, versions } from "./rows.js";

const CHECK_SECONDS = 10;
const offer = find("[data-news]");
let offeredFor;

const refresh = () => htmx.trigger(document.body, "changed");

async function check() {
  if (document.hidden) return;
  const shown = find("[data-versions]");
  const response = await fetch(shown.dataset.source, { headers: { "HX-Request": "true" } }).catch(() => undefined);
  if (!response?.ok) return;
  const now = versions(new DOMParser().parseFromString(await response.text(), "text/html"));
  if (!shown.isConnected) return;
  const before = versions();
  const count = [...new Set([...before.keys(), ...now.keys()])].filter((key) => before.get(key) !== now.get(key)).length;
  if (count && !before.size) return refresh(); // An empty list has nothing to shift.
  const label = `${count.toLocaleString("en")} new ${count === 1 ? "change" : "changes"}`;
  if (offer.textContent !== label) offer.textContent = label;
  offer.hidden = !count;
  offeredFor = shown;
}

if (offer) {
  setInterval(check, CHECK_SECONDS * 1000);
  addEventListener("visibilitychange", check);
  onRows(() => (offer.hidden ||= !offeredFor?.isConnected));
  on("click", "[data-news]", () => {
    if (!new URLSearchParams(location.search).has("sort")) find("#rows").scrollTop = 0; // Where the newest are.
    refresh();
  });
  on("htmx:responseError", ".panes", (_, { detail }) => detail.xhr.status === 404 && detail.target.id === "detail" && refresh());
}
