// Client-side behaviour of forms. The server does not rely on any of it.

// Ignore a second submit while a form is being sent. The block ends after a timeout, because the
// browser does not report that the user has stopped a request.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 3000);
});

document.querySelector("form[data-auto-submit]")?.requestSubmit();

// A button with data-fill enters its value into the field of that name.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("button[data-fill]")) return;
  const field = target.form.elements[target.dataset.fill];
  field.value = target.value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
});

// A <details> that the user has opened stays open when htmx replaces the part of the page around it.
document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  for (const details of detail.fragment.querySelectorAll("details[id]")) details.open ||= document.getElementById(details.id)?.open;
});
