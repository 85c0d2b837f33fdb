// Shows the form that a link with data-dialog leads to in a dialog. The dialog is outside the part of
// the page that live updates change. If anything unexpected comes back, the form's own page is opened.
(() => {
  const dialog = Object.assign(document.createElement("dialog"), { id: "dialog", className: "card" });
  const title = Object.assign(document.createElement("h2"), { id: "dialog-title" });
  dialog.setAttribute("aria-labelledby", title.id);

  // show reports whether the response has a form for a dialog.
  async function show(response) {
    const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    const form = page.querySelector("form[data-dialog-title]");
    if (!form) return false;
    title.textContent = form.dataset.dialogTitle;
    dialog.replaceChildren(title, form);
    if (!dialog.open) document.body.appendChild(dialog).showModal();
    localizeTimes(document);
    htmx.process(form);
    const first = form.querySelector("[aria-invalid], [autofocus]");
    first?.focus();
    first?.select?.();
    return true;
  }

  async function open(link) {
    const response = await fetch(link.href).catch(() => null);
    if (!(await show(response))) location.assign(link.href);
  }

  // The redirect is not followed, because that request would consume the flash message meant for the reloaded page.
  async function send(form) {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.action, { method: "post", body, redirect: "manual" }).catch(() => null);
    if (response?.type === "opaqueredirect") location.replace(location.pathname + location.search);
    else if (!(await show(response))) form.submit();
  }

  document.addEventListener("click", (event) => {
    if (event.defaultPrevented || isModifiedClick(event)) return;
    const link = event.target.closest("a[data-dialog]");
    if (link) {
      event.preventDefault();
      open(link);
    } else if (event.target.closest("#dialog [data-dialog-close]")) {
      event.preventDefault();
      dialog.close();
    }
  });

  // This runs after the listener of forms.js, which stops a second submit.
  document.addEventListener("submit", (event) => {
    if (event.defaultPrevented || !dialog.contains(event.target)) return;
    event.preventDefault();
    send(event.target);
  });

  // Editing a field clears its error, which would otherwise contradict the preview of the new value.
  document.addEventListener("input", ({ target }) => {
    if (!target.matches("[data-dialog-title] [aria-invalid]")) return;
    document.getElementById(target.getAttribute("aria-describedby")).remove();
    for (const name of ["aria-invalid", "aria-describedby"]) target.removeAttribute(name);
  });

  dialog.addEventListener("close", () => dialog.remove());
})();
