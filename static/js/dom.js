export const find = (selector, root = document) => root.querySelector(selector);
export const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];

export const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

/** Handles an event from any element that matches, now or after a swap. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Runs when the page opens, and again whenever the pane is swapped. */
export function onPane(prepare) {
  const pane = find("#detail");
  if (!pane) return;
  prepare(pane);
  pane.addEventListener("htmx:afterSettle", (event) => event.target === pane && prepare(pane));
}
