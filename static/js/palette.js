// The console's search. htmx loads the results, and this script adds the dialog and the keyboard.
(() => {
  const form = document.getElementById("palette");
  if (!form) return;
  const dialog = form.closest("dialog"); // The search page has none.
  const input = document.getElementById("palette-input");
  const status = document.getElementById("palette-status");
  const hint = status.textContent;
  const options = () => [...form.querySelectorAll("[role=option]")];
  const selected = () => form.querySelector("[aria-selected=true]");
  let answeredText = input.value;
  let opensWhenAnswered = false;

  function select(option) {
    selected()?.removeAttribute("aria-selected");
    option?.setAttribute("aria-selected", "true");
    input.ariaExpanded = Boolean(option);
    if (option) input.setAttribute("aria-activedescendant", option.id);
    else input.removeAttribute("aria-activedescendant");
  }

  function move(step) {
    const all = options();
    select(all.at((all.indexOf(selected()) + step) % all.length));
    selected()?.scrollIntoView({ block: "nearest" });
  }

  function showMessage(message) {
    const results = document.getElementById("palette-results");
    results.replaceChildren();
    results.hidden = true;
    status.textContent = message;
    answeredText = null;
    opensWhenAnswered = false;
    select(null);
  }

  function open() {
    if (dialog && !dialog.open) dialog.showModal();
    input.focus();
    input.select();
  }

  addEventListener("keydown", (event) => {
    if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
    event.preventDefault();
    open();
  });
  document.addEventListener("click", (event) => {
    if (!event.target.closest("#open-search") || isModifiedClick(event)) return;
    event.preventDefault();
    open();
  });
  document.documentElement.classList.toggle("apple", /^(Mac|iP)/.test(navigator.platform));

  input.addEventListener("input", () => (opensWhenAnswered = false));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing) return;
    event.preventDefault();
    move(step);
  });
  for (const type of ["pointermove", "focusin"]) {
    form.addEventListener(type, (event) => select(event.target.closest("[role=option]") ?? selected()));
  }

  // The results on screen may be those of an earlier text. Enter then waits for the right ones.
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (answeredText === input.value) return selected()?.click();
    opensWhenAnswered = true;
    htmx.trigger(input, "retry");
  });

  const onFailure = () => showMessage("The search did not answer. Press Enter to try again.");
  form.addEventListener("htmx:sendError", onFailure);
  form.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const text = detail.requestConfig.parameters[input.name];
    const wasCleared = text !== "" && input.value === "";
    detail.shouldSwap = detail.xhr.status === 200 && text !== answeredText && !wasCleared;
    if (detail.xhr.status !== 200) onFailure();
  });
  form.addEventListener("htmx:afterSwap", ({ detail }) => {
    if (detail.elt.id !== "palette-results") return;
    answeredText = detail.requestConfig.parameters[input.name];
    select(options()[0]);
    if (opensWhenAnswered && answeredText === input.value) selected()?.click();
  });
  select(options()[0]);

  if (!dialog) return;
  // The second click of a double click on the search button lands on the backdrop.
  dialog.addEventListener("click", (event) => {
    if ((event.target === dialog && event.detail < 2) || event.target.id === "close-palette") dialog.close();
  });
  // The text may be a secret, so it is not kept for the next time or for Back.
  function clear() {
    input.value = "";
    showMessage(hint);
  }
  dialog.addEventListener("close", () => dialog.open || clear());
  addEventListener("pagehide", () => {
    dialog.close();
    clear();
  });
})();
