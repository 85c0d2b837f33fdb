// Behaviour shared by all pages: times in the viewer's zone, and copy buttons.

const clock = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZoneName: "short" };
const shortDateTime = new Intl.DateTimeFormat("en", clock);
const formats = {
  date: new Intl.DateTimeFormat("en", { dateStyle: "medium" }),
  second: new Intl.DateTimeFormat("en", { ...clock, second: "2-digit" }),
  minute: new Intl.DateTimeFormat("en", { ...clock, year: "numeric" }),
};

function localizeTimes(root) {
  for (const time of root.querySelectorAll("time[data-precision]")) {
    time.textContent = formats[time.dataset.precision].format(new Date(time.dateTime));
  }
  for (const zone of root.querySelectorAll("[data-zone]")) zone.textContent = `Times in ${shortDateTime.resolvedOptions().timeZone}`;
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

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-copy]")) copy(event.target);
});
document.addEventListener("htmx:afterSwap", () => localizeTimes(document));
localizeTimes(document);
const section = document.querySelector("header nav [aria-current]");
if (section) section.parentElement.scrollLeft = section.offsetLeft - 100; // scrolls the current tab into view on a phone
document.getElementById("zones")?.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));

// A portal page switches to the URL that names its account, so that its stream and reloads stay on that
// account.
const canonical = document.querySelector("link[rel=canonical]")?.href;
if (canonical && canonical + location.hash !== location.href) history.replaceState(null, "", canonical + location.hash);
