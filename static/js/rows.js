// A list's rows. One of them, the cursor, is its only tab stop.
// Each link has `hx-push-url`: HTMX forgets that a link was boosted if the list is replaced during its request.
import { find, findAll, on } from "./dom.js";

export const links = () => findAll("[data-row]");
export const openRow = () => find("[data-row][aria-current]");
export const cursor = () => find("[data-row][tabindex='0']");

export function setCursor(to) {
  for (const link of links()) link.tabIndex = link === to ? 0 : -1;
}

/** The version of each match by its key, in the list's order. It has the rows that are not loaded yet too. */
export function versions(root = document) {
  const entries = find("[data-versions]", root)?.dataset.versions.match(/\S+/g) ?? [];
  return new Map(entries.map((entry) => entry.split(":")));
}

/** Runs when the page opens, and again whenever rows arrive. */
export function onRows(prepare) {
  const rows = find("#rows");
  if (!rows) return;
  prepare();
  new MutationObserver(prepare).observe(rows, { childList: true });
}

on("focusin", "[data-row]", setCursor);
