// Keeps #live up to date from the page's own address, which answers an
// EventSource with that part again and again.

(() => {
  const region = document.getElementById("live");
  if (!region) return;
  const label = document.querySelector(".stream-state");
  const words = { live: "Live", stalled: "Not updating", lost: "Connection lost. Reconnecting…", paused: "Paused" };
  const silenceLimit = 12000;
  const retryPause = 1500;
  const notice = Object.assign(document.createElement("p"), { id: "stalled", className: "notice bad", role: "alert" });
  let source, timer;

  function show(state) {
    if (label.dataset.state === state) return;
    label.dataset.state = state;
    label.textContent = words[state];
  }

  function disconnect() {
    clearTimeout(timer);
    source?.close();
  }

  function retry(state) {
    disconnect();
    show(state);
    timer = setTimeout(connect, retryPause);
  }

  // EventSource gives up after an error status, and never notices silence.
  const lose = () => retry("lost");

  // The next update takes the notice away.
  function stall(event) {
    retry("stalled");
    if (!region.contains(notice)) region.prepend(notice);
    if (notice.textContent !== event.data) notice.textContent = event.data;
  }

  function expectEvent() {
    clearTimeout(timer);
    timer = setTimeout(lose, silenceLimit);
  }

  function update(event) {
    expectEvent();
    show("live");
    const fresh = document.createElement("div");
    fresh.innerHTML = event.data;
    localizeTimes(fresh);
    Idiomorph.morph(region, [...fresh.childNodes], {
      morphStyle: "innerHTML",
      callbacks: { beforeNodeMorphed: keepsOwnState },
    });
  }

  function keepsOwnState(current, fresh) {
    if (current.localName === "usage-chart") {
      for (const { name, value } of fresh.attributes) current.setAttribute(name, value);
      return false;
    }
    return !current.matches?.("[data-copy]");
  }

  // A hidden tab holds no stream: browsers allow only six connections to a host.
  function connect() {
    disconnect();
    if (document.hidden) return show("paused");
    source = new EventSource(location.href);
    source.onmessage = update;
    source.onerror = lose;
    source.addEventListener("stalled", stall);
    source.addEventListener("gone", () => {
      disconnect();
      location.reload();
    });
    expectEvent();
  }

  document.addEventListener("visibilitychange", connect);
  // Leaving is no lost connection. If the page stays after all, it connects again.
  addEventListener("beforeunload", () => {
    disconnect();
    timer = setTimeout(connect, retryPause);
  });
  connect();
})();
