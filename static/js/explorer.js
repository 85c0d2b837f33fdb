// On a live page, the explorer's links only change the URL, and the stream brings its content. So the
// scroll position and the focus stay where they are.

function openInPlace(url) {
  if (document.getElementById("stream-state")?.dataset.state !== "live") return location.assign(url);
  if (new URL(url, location).href === location.href) return;
  document.getElementById("explorer").ariaBusy = "true"; // The next update resets this.
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("#explorer a");
  if (link?.pathname !== location.pathname || isModifiedClick(event) || event.defaultPrevented) return;
  event.preventDefault();
  openInPlace(link.href);
});
