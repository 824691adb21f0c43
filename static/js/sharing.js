// The named pairs of a share's two levels, and suggestions after a comma.
import { findAll, on, onPane } from "./dom.js";

function showPair(levels) {
  const [pair, prompt, memory] = findAll("select", levels);
  pair.value = `${prompt.value} ${memory.value}`;
  if (pair.selectedIndex < 0) pair.value = "";
}

onPane((pane) => findAll("[data-levels]", pane).forEach(showPair));

on("change", "[data-levels]", (levels, { target }) => {
  const [pair, prompt, memory] = findAll("select", levels);
  if (target === pair) [prompt.value, memory.value] = pair.value.split(" ");
  showPair(levels);
});

// A browser suggests only whole values, so each suggestion starts with the names typed so far.
on("input", "[data-several]", (input) => {
  const typed = input.value.match(/^.*[,\s]/)?.[0] ?? "";
  for (const option of input.list.options) {
    option.dataset.username ??= option.value;
    option.value = typed + option.dataset.username;
  }
});
