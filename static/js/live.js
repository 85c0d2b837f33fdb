// Keeps a page up to date. An EventSource on the page's own URL receives the whole page repeatedly.
(() => {
  const label = document.getElementById("stream-state");
  if (!label) return;
  const flash = document.getElementById("flash");
  const formID = document.querySelector("[name=form_id]").value;
  const stateLabels = { live: "Live", stalled: "Not updating", lost: "Connection lost. Reconnecting…", paused: "Paused" };
  const idleTimeoutMs = 12000;
  const retryDelayMs = 1500;
  const notice = Object.assign(document.createElement("p"), { id: "stalled", className: "notice bad", role: "alert" });
  let source, timer, streamedURL;

  function show(state) {
    if (label.dataset.state === state) return;
    label.dataset.state = state;
    label.textContent = stateLabels[state];
  }

  function disconnect() {
    clearTimeout(timer);
    source?.close();
  }

  function retry(state) {
    disconnect();
    show(state);
    timer = setTimeout(connect, retryDelayMs);
  }

  // Reconnecting is done here, because EventSource gives up on an error status and has no timeout.
  const onLost = () => retry("lost");

  // The next update removes the notice.
  function onStalled(event) {
    retry("stalled");
    if (!notice.isConnected) document.getElementById("page-head").after(notice);
    if (notice.textContent !== event.data) notice.textContent = event.data;
  }

  function resetIdleTimer() {
    clearTimeout(timer);
    timer = setTimeout(onLost, idleTimeoutMs);
  }

  function update(event) {
    resetIdleTimer();
    show("live");
    const fresh = new DOMParser().parseFromString(event.data, "text/html");
    localizeTimes(fresh);
    if (flash) fresh.getElementById("main").prepend(flash.cloneNode(true));
    // Keep the original form ID, so that a second click is seen as a repeat even after an update.
    for (const field of fresh.querySelectorAll("[name=form_id]")) field.value = formID;
    document.title = fresh.title;
    Idiomorph.morph(document.querySelector(".shell"), fresh.querySelector(".shell").innerHTML, {
      morphStyle: "innerHTML",
      callbacks: { beforeNodeMorphed, afterNodeAdded },
    });
  }

  // A list's search box can arrive with its first row.
  function afterNodeAdded(node) {
    if (node instanceof Element) window.htmx?.process(node);
  }

  // Returning false keeps Idiomorph from overwriting an element that holds its own state.
  function beforeNodeMorphed(current, fresh) {
    if (current instanceof Plot) {
      for (const { name, value } of fresh.attributes) current.setAttribute(name, value);
      return false;
    }
    if (current.localName === "details") fresh.open = current.open; // What the viewer has opened stays open.
    return !current.matches?.("#stream-state, #list-search, [data-copy], .range-picker[open]");
  }

  // A hidden tab closes its stream, because browsers allow only six connections per host. So does a
  // list whose search is kept out of the URL, since the stream would bring back all the rows.
  const urlToStream = () => (document.hidden || document.querySelector("[data-pause-stream]") ? null : location.href);

  function connect() {
    disconnect();
    streamedURL = urlToStream();
    if (!streamedURL) return show("paused");
    source = new EventSource(streamedURL);
    source.addEventListener("page", update);
    source.onerror = onLost;
    source.addEventListener("stalled", onStalled);
    source.addEventListener("gone", () => {
      disconnect();
      location.reload();
    });
    resetIdleTimer();
  }

  document.addEventListener("visibilitychange", connect);
  document.addEventListener("htmx:afterSwap", () => urlToStream() !== streamedURL && connect());
  // Navigating away must not show "Connection lost". If the navigation is cancelled, reconnect.
  addEventListener("beforeunload", () => {
    disconnect();
    timer = setTimeout(connect, retryDelayMs);
  });
  addEventListener("popstate", connect); // The explorer changes the URL without a page load.
  connect();
})();
