// On a live page, the explorer's links only change the address, and the stream brings its content. So the
// scroll position and the focus stay where they are.

function openInPlace(address) {
  if (document.getElementById("stream-state")?.dataset.state !== "live") return location.assign(address);
  if (new URL(address, location).href === location.href) return;
  document.getElementById("explorer").ariaBusy = "true"; // The next update resets this.
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("#explorer a");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (link?.pathname !== location.pathname || opensElsewhere || event.defaultPrevented) return;
  event.preventDefault();
  openInPlace(link.href);
});
