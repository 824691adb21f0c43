import { find, findAll, on, onPane } from "./dom.js";

/** Resolves to whether the person chose to go ahead. */
export function ask({ title, question, yes, no = "Cancel" }) {
  const dialog = find("#confirm");
  const [noButton, yesButton] = findAll("button", dialog);
  find("h2", dialog).textContent = title;
  find("[data-question]", dialog).textContent = question;
  noButton.textContent = no;
  yesButton.textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    // One handler, so that an earlier question never takes this one's answer.
    dialog.onclose = () => {
      // The event comes a moment late. If the dialog is open again, it was about the earlier question.
      if (!dialog.open) resolve(dialog.returnValue === "yes");
    };
  });
}

/** What a request's form or button wants asked first, if anything. */
export function questionOf({ elt, question, triggeringEvent }) {
  const button = triggeringEvent?.submitter?.dataset ?? {};
  if (!question && !button.question) return undefined;
  const yes = button.confirm ?? elt.dataset.confirm;
  return { title: `${yes}?`, question: question ?? button.question, yes };
}

// The server sends a dialog open, so that it shows without JavaScript too.
onPane((pane) => {
  for (const dialog of findAll("dialog[open][data-modal]", pane)) {
    dialog.close();
    dialog.showModal();
  }
});

// The second half of a double click may land on the question that the first half opened.
on("click", "#confirm button", (_, event) => event.detail > 1 && event.preventDefault());

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());

const closeMenus = (except) => findAll(".menu[open]").forEach((menu) => menu.contains(except) || (menu.open = false));
document.addEventListener("click", ({ target }) => closeMenus(target));
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));
