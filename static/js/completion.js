// Completes a memory's name after `[[`.
import { find, findAll, make, on } from "./dom.js";

const BODY = "[data-completions] textarea[name=body]";
const typedName = (body) => body.value.slice(0, body.selectionStart).slice(-80).match(/\[\[([\w-]*)$/)?.[1];

function close(body) {
  find("#completions", body.form).hidden = true;
  body.removeAttribute("aria-activedescendant");
}

function highlight(body, chosen) {
  for (const option of findAll("#completions li")) option.ariaSelected = String(option === chosen);
  body.setAttribute("aria-activedescendant", chosen.id);
}

function accept(body, option) {
  const end = body.selectionStart;
  body.setSelectionRange(end - typedName(body).length, body.value.startsWith("]]", end) ? end + 2 : end);
  document.execCommand("insertText", false, `${option.dataset.name}]]`); // Unlike setRangeText, this can be undone.
  close(body);
}

// A textarea does not tell where its caret is, so the text before it is laid out in a hidden twin.
function place(list, body) {
  const caret = make("span", {}, "|");
  const twin = make("div", { className: "caret-mirror" }, body.value.slice(0, body.selectionStart), caret);
  twin.style.width = `${body.clientWidth}px`;
  body.before(twin);
  const top = body.offsetTop + caret.offsetTop - body.scrollTop;
  const fitsBelow = top + 24 + list.offsetHeight < body.offsetTop + body.offsetHeight + 80;
  list.style.top = `${fitsBelow ? top + 24 : top - list.offsetHeight - 4}px`;
  list.style.left = `${Math.max(0, Math.min(caret.offsetLeft, body.clientWidth - list.offsetWidth))}px`;
  twin.remove();
}

/** Until the server answers, Enter must not take a name that was offered for fewer letters. */
function dropMismatches(body, typed) {
  const list = find("#completions");
  if (list.hidden) return;
  const wanted = typed.toLowerCase().replaceAll("_", "-");
  for (const option of findAll("li", list)) if (!option.dataset.name.includes(wanted)) option.remove();
  if (list.firstChild) highlight(body, list.firstChild);
  else close(body);
}

on("input", BODY, async (body) => {
  const typed = typedName(body);
  if (typed === undefined) return close(body);
  dropMismatches(body, typed);
  const address = `${body.form.dataset.completions}?${new URLSearchParams({ q: typed })}`;
  const { memories } = await fetch(address).then((response) => response.json()).catch(() => ({ memories: [] }));
  if (typedName(body) !== typed || !body.isConnected) return;
  if (!memories.length) return close(body);
  const list = find("#completions");
  list.replaceChildren(
    ...memories.map(({ name, description }) => {
      const parts = [make("span", { className: "name clip" }, name), make("span", { className: "muted clip" }, description)];
      const option = make("li", { id: `completion-${name}`, role: "option" }, ...parts);
      option.dataset.name = name;
      return option;
    }),
  );
  list.hidden = false;
  highlight(body, list.firstChild);
  place(list, body);
});

on("keydown", BODY, (body, event) => {
  const list = find("#completions");
  if (list.hidden) return;
  if (typedName(body) === undefined) return close(body);
  const current = find("[aria-selected=true]", list);
  if (event.key === "ArrowDown") highlight(body, current.nextSibling ?? list.firstChild);
  else if (event.key === "ArrowUp") highlight(body, current.previousSibling ?? list.lastChild);
  else if (event.key === "Enter" || event.key === "Tab") accept(body, current);
  else if (event.key === "Escape") close(body);
  else return;
  event.preventDefault();
});

on("mousedown", "#completions li", (option, event) => {
  event.preventDefault();
  accept(find(BODY), option);
});
on("focusout", BODY, close);
on("click", BODY, close);
