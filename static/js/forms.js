// What forms do in the browser. The server relies on none of it.

// A form takes no second click while it is being sent. That ends by itself, since
// the browser does not say when its user stops a request.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 3000);
});

document.querySelector("form[data-send-at-once]")?.requestSubmit();
