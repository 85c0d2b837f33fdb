// On a fast network, the second click of a double click lands on the next page and would press whatever
// is there. This script is not deferred, so that it runs before that click.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("a, button")) event.preventDefault();
}, { capture: true });
