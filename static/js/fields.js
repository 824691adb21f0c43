// Counters, name tidying, errors and Copy buttons, in any form.
import { find, findAll, on, onPane } from "./dom.js";
import { toast } from "./toasts.js";

const NAME_CHARS = 64;
const SUGGESTED_WORDS = 5;

// As the server counts: code points and UTF-8 bytes, with line ends as LF, which is how `value` has them.
const characters = (text) => [...text].length;
const bytes = (text) => new TextEncoder().encode(text).length;
const format = (number) => number.toLocaleString("en-US");

export function count(form) {
  for (const counter of findAll("[data-count-of]", form)) {
    const { countOf, limit, unit = "" } = counter.dataset;
    const size = (unit === "bytes" ? bytes : characters)(form.elements[countOf].value);
    counter.textContent = `${format(size)} / ${format(+limit)} ${unit}`.trim();
    counter.classList.toggle("over", size > +limit);
    if (counter.previousElementSibling?.matches("meter")) counter.previousElementSibling.value = size;
  }
  const tokens = find("[data-tokens]", form);
  if (tokens) tokens.textContent = `~${format(Math.ceil(bytes(form.elements.body.value) / tokens.dataset.tokens))} tokens`;
}

const tidy = (text) =>
  text.normalize("NFKD").replace(/[\p{M}'’]/gu, "").toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-/, "").slice(0, NAME_CHARS);

on("input", "[data-tidy]", (input, event) => {
  if (event.isComposing) return;
  const caret = tidy(input.value.slice(0, input.selectionStart)).length;
  input.value = tidy(input.value);
  input.setSelectionRange(caret, caret);
  delete input.dataset.suggested;
});
on("change", "[data-tidy]", (input) => (input.value = input.value.replace(/-$/, "")));

on("input", "[data-editor] [name=description]", (description) => {
  const name = find("[data-tidy]", description.form);
  if (!name || (name.value && !("suggested" in name.dataset))) return;
  name.value = tidy(description.value).split("-").filter(Boolean).slice(0, SUGGESTED_WORDS).join("-");
  name.dataset.suggested = "";
});

// Typing beside an option chooses it, so that nothing is sent to the one that was ticked before.
on("input", "[data-chooses]", (input) => (find("[type=radio]", input.parentElement).checked = true));

// A form sends only a file's own name, so the paths inside a chosen folder go beside it.
on("change", "[webkitdirectory]", (input) => {
  // A project's code and packages are not memory, and would pass the limits of an upload.
  if (input.files.length > 200 || [...input.files].some((file) => file.size > 5e6)) {
    const wanted = new DataTransfer();
    for (const file of input.files) {
      const path = file.webkitRelativePath;
      const isMemory = /(\.(md|markdown|mdc|\w+rules)|\/(memory\.jsonl?|agent\.json))$/i.test(path);
      if (isMemory && !/\/(node_modules|\.git|\.?venv)\//.test(path)) wanted.items.add(file);
    }
    input.files = wanted.files;
  }
  input.form.elements.paths.value = JSON.stringify([...input.files].map((file) => file.webkitRelativePath));
});

on("input", "form", (form, event) => {
  event.target.removeAttribute("aria-invalid");
  count(form);
});

onPane((pane) => {
  findAll("form", pane).forEach(count);
  find("[aria-invalid]", pane)?.focus();
  find("#refusal", pane)?.scrollIntoView({ block: "nearest" });
});

on("click", "[data-copy]", async (button) => {
  const text = find("pre, code", button.closest(".snippet, .copyable"));
  try {
    await navigator.clipboard.writeText(text.textContent);
    toast("Copied.");
  } catch {
    getSelection().selectAllChildren(text); // Browsers offer no clipboard over plain HTTP.
    toast("Selected. Press Ctrl+C or ⌘C to copy.");
  }
});

on("change", "[data-submits-on-choice] select", (select) => select.form.requestSubmit());

// It would press the first button of a list's form.
on("keydown", ".row input, .findings [type=checkbox]", (_, event) => event.key === "Enter" && event.preventDefault());

// Such a field holds what is pasted as it is, and what is typed in it is one line.
on("keydown", "[data-enter-submits]", (field, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  field.form.requestSubmit();
});
