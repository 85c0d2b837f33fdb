// Behaviour shared by all pages: times in one zone, and copy buttons.

const clock = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZoneName: "short" };
const precisions = { date: { dateStyle: "medium" }, second: { ...clock, second: "2-digit" }, minute: { ...clock, year: "numeric" } };

// The viewer's time zone is used if the page has none, or has one that the browser does not know.
function pageTimeZone(root = document) {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: root.querySelector("main").dataset.timeZone || undefined }).resolvedOptions().timeZone;
  } catch {
    return new Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
}

function timeFormat(precision, root = document) {
  return new Intl.DateTimeFormat("en", { ...precisions[precision], timeZone: pageTimeZone(root) });
}

function localizeTimes(root) {
  for (const precision in precisions) {
    const { format } = timeFormat(precision, root);
    for (const time of root.querySelectorAll(`time[data-precision=${precision}]`)) time.textContent = format(new Date(time.dateTime));
  }
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // the clipboard API is unavailable over plain HTTP
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

// A click with one of these keys opens or saves a link elsewhere, so scripts leave it to the browser.
function isModifiedClick(event) {
  return event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
}

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-copy]")) copy(event.target);
});
document.addEventListener("htmx:afterSwap", () => localizeTimes(document));
localizeTimes(document);
document.getElementById("zones")?.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));

// A portal page switches to the URL that names its account, so that its stream and reloads stay on that
// account.
const canonical = document.querySelector("link[rel=canonical]")?.href;
if (canonical && canonical + location.hash !== location.href) history.replaceState(null, "", canonical + location.hash);
