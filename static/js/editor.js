// The editor: preview, the modified marker, and asking before an action erases something or drops unsaved text.
import { ask, questionOf } from "./dialogs.js";
import { find, findAll, on, onPane } from "./dom.js";
import { count } from "./fields.js";
import { csrfToken, reportFailure } from "./requests.js";

const editor = () => find("[data-editor]");

const isChanged = (field) =>
  field.type === "radio" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;

function isModified() {
  const form = editor();
  if (!form || "leaving" in form.dataset) return false;
  return "unsaved" in form.dataset || findAll("textarea, input:not([name=view], [type=hidden])", form).some(isChanged);
}

on("input", "[data-editor]", (form) => find("[data-modified]", form)?.toggleAttribute("hidden", !isModified()));

onPane(() => {
  const body = editor()?.elements.body;
  if (body && document.activeElement === body) body.setSelectionRange(0, 0);
});

on("change", "[data-starter]", (type) => {
  const { body } = type.form.elements;
  const starters = findAll("[data-starter]", type.form).map((option) => option.dataset.starter);
  if (!body.value.trim() || starters.includes(body.value)) body.value = type.dataset.starter;
  count(type.form);
});

on("change", "[data-editor] [name=view]", async (view) => {
  const { form } = view;
  const { body } = form.elements;
  const preview = find(".preview", form);
  body.hidden = view.value === "preview";
  preview.hidden = !body.hidden;
  if (preview.hidden) return;
  preview.textContent = "";
  try {
    const sent = new URLSearchParams({ body: body.value, csrfmiddlewaretoken: csrfToken() });
    const response = await fetch(form.dataset.preview, { method: "POST", body: sent, headers: { "HX-Request": "true" } });
    if (!response.ok) return reportFailure(response.status, await response.text());
    preview.innerHTML = (await response.text()) || '<p class="muted">Nothing to preview.</p>';
  } catch {
    reportFailure();
  }
});

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s" || !editor()) return;
  event.preventDefault();
  document.activeElement.dispatchEvent(new Event("change", { bubbles: true }));
  if (!find("dialog:modal")) editor().requestSubmit();
});

const leave = () => (editor().dataset.leaving = "");

on("htmx:beforeOnLoad", "[data-editor]", (form, { detail }) => detail.elt === form && detail.xhr.status === 200 && leave());

document.addEventListener("htmx:confirm", async (event) => {
  const { elt, target, issueRequest } = event.detail;
  const own = questionOf(event.detail);
  const dropsText = target?.contains(editor()) && elt !== editor() && isModified();
  const discard = { title: "Discard your changes?", question: "What you typed has not been saved.", yes: "Discard", no: "Go on editing" };
  // One handler asks both in turn, so that the answer to one question is never taken for the other.
  const questions = [own, dropsText && !elt.matches("[data-discards]") && discard].filter(Boolean);
  if (questions.length) event.preventDefault();
  for (const question of questions) if (!(await ask(question))) return;
  if (dropsText) leave();
  if (questions.length) issueRequest(true);
});

// What was typed during a save would go with the form, so nothing can be typed then.
const setReadOnly = (form, value) => findAll("textarea, input", form).forEach((field) => (field.readOnly = value));

on("htmx:beforeSend", "[data-editor]", (form, { detail }) => detail.elt === form && setReadOnly(form, true));

// After a failure the text is still there, to be edited and guarded again.
for (const failure of ["htmx:sendError", "htmx:responseError", "htmx:timeout", "htmx:sendAbort"]) {
  document.addEventListener(failure, () => {
    if (!editor()) return;
    delete editor().dataset.leaving;
    setReadOnly(editor(), false);
  });
}

addEventListener("beforeunload", (event) => isModified() && event.preventDefault());
