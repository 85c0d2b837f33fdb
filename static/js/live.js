// Keeps a page up to date from its own address, which answers an EventSource
// with the whole page again and again.
(() => {
  const label = document.getElementById("stream-state");
  if (!label) return;
  const flash = document.getElementById("flash");
  const formID = document.querySelector("[name=form_id]").value;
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
    if (!notice.isConnected) document.getElementById("page-head").after(notice);
    if (notice.textContent !== event.data) notice.textContent = event.data;
  }

  function expectEvent() {
    clearTimeout(timer);
    timer = setTimeout(lose, silenceLimit);
  }

  function update(event) {
    expectEvent();
    show("live");
    const fresh = new DOMParser().parseFromString(event.data, "text/html");
    localizeTimes(fresh);
    if (flash) fresh.getElementById("main").prepend(flash.cloneNode(true));
    // A second click is a repeat even if an update came in between.
    for (const field of fresh.querySelectorAll("[name=form_id]")) field.value = formID;
    document.title = fresh.title;
    Idiomorph.morph(document.querySelector(".shell"), fresh.querySelector(".shell").innerHTML, {
      morphStyle: "innerHTML",
      callbacks: { beforeNodeMorphed: keepsOwnState },
    });
  }

  function keepsOwnState(current, fresh) {
    if (current.localName === "usage-chart") {
      for (const { name, value } of fresh.attributes) current.setAttribute(name, value);
      return false;
    }
    return !current.matches?.("#stream-state, [data-copy]");
  }

  // A hidden tab holds no stream: browsers allow only six connections to a host.
  function connect() {
    disconnect();
    if (document.hidden) return show("paused");
    source = new EventSource(location.href);
    source.addEventListener("page", update);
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
