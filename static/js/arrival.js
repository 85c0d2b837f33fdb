// Waits for the first request with a new key. The page holds secrets that cannot be shown again, so unlike
// live.js and htmx, this never reloads or leaves it, whatever the server answers.
(() => {
  const status = document.getElementById("arrival");
  const notice = status.firstElementChild;
  const waiting = notice.textContent;
  const intervalMs = 700;
  const timeoutMs = 10000;

  function showText(text) {
    if (notice.textContent !== text) notice.textContent = text;
  }

  async function poll() {
    try {
      const response = await fetch(status.dataset.url, { redirect: "error", signal: AbortSignal.timeout(timeoutMs) });
      if (!response.ok) throw new Error(response.statusText);
      const arrival = await response.text();
      if (arrival) {
        status.innerHTML = arrival;
        return;
      }
      showText(waiting);
    } catch {
      showText("This page cannot tell whether a request has arrived. Trying again…");
    }
    setTimeout(poll, intervalMs);
  }

  poll();
})();
