// Saves the input of a form[data-draft] in this tab's session storage, and restores it after Back, a
// reload or signing in again.
(() => {
  const keyOf = (form) => `draft ${form.action}`;

  const sent = sessionStorage.getItem("sent");
  // Drop the draft after a successful save. It would hide the saved change, and undoing that change
  // from the draft would look like no edit.
  if (document.querySelector("#flash, #secret")) sessionStorage.removeItem(sent);
  // A customer whose session expired returns through a link to the first page and reopens the form, so
  // remember which draft was interrupted.
  if (location.pathname.endsWith("/sign-in") && sessionStorage.getItem(sent)) sessionStorage.setItem("interrupted", sent);
  sessionStorage.removeItem("sent");
  document.addEventListener("submit", (event) => {
    if (event.submitter?.id === "sign-out") sessionStorage.clear();
    else sessionStorage.setItem("sent", keyOf(event.target));
  });

  // With the history entry replaced, Back reloads the page instead of offering to resubmit the form. A
  // page that shows a secret is excluded, because only resubmitting can show the secret again.
  const posted = "posted" in document.body.dataset;
  if (posted && document.querySelector(".shell:not(:has(#secret))")) history.replaceState(null, "");

  const form = document.querySelector("form[data-draft]");
  if (!form) return;
  const fields = () => [...form.querySelectorAll("input:not([type=file], [type=password]), select, textarea")];

  // The HTML is saved too, because the plan editor adds and moves fields.
  function save() {
    const values = fields().map(({ value, checked }) => ({ value, checked }));
    sessionStorage.setItem(keyOf(form), JSON.stringify({ html: form.innerHTML, values }));
  }

  function restore({ html, values }) {
    form.innerHTML = html;
    fields().forEach((field, i) => Object.assign(field, values[i]));
    addEventListener("load", () => form.dispatchEvent(new Event("input"))); // updates the plan editor's rule summaries
    const discard = Object.assign(document.createElement("button"), { className: "plain", textContent: "Discard it" });
    discard.onclick = () => {
      sessionStorage.removeItem(keyOf(form));
      location.reload();
    };
    const notice = Object.assign(document.createElement("p"), { id: "draft", className: "notice", role: "status" });
    notice.append("This is your unsaved draft. ", discard);
    document.getElementById("page-head").after(notice);
  }

  const draft = JSON.parse(sessionStorage.getItem(keyOf(form)));
  const interrupted = sessionStorage.getItem("interrupted") === keyOf(form) || /\/sign-in(\?|$)/.test(document.referrer);
  if (interrupted) sessionStorage.removeItem("interrupted");
  const returned = interrupted || performance.getEntriesByType("navigation")[0].type !== "navigate";
  if (posted) {
    save();
  } else if (draft && returned) {
    restore(draft);
  } else {
    sessionStorage.removeItem(keyOf(form));
  }
  form.addEventListener("input", save);
  form.addEventListener("htmx:afterRequest", save);
  // A page restored from the back/forward cache cannot know whether its form was saved.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
})();
