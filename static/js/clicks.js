// On a quick network the second click of a double click reaches the next page, and
// would press whatever is there. This script is not deferred, so that it is in time.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("a, button")) event.preventDefault();
}, { capture: true });
