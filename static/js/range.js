// The range picker: it closes like a menu, and lists the time zones that the browser knows.
(() => {
  const picker = () => document.querySelector(".range-picker[open]");

  document.addEventListener("click", (event) => {
    if (picker() && !picker().contains(event.target)) picker().open = false;
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !picker()) return;
    picker().querySelector("summary").focus();
    picker().open = false;
  });

  // A live update resets the closed picker, so the list is filled whenever it opens.
  document.addEventListener("toggle", (event) => {
    const select = event.target.open && event.target.querySelector("select[data-time-zones]");
    if (!select || select.length > 1) return;
    const own = new Intl.DateTimeFormat().resolvedOptions().timeZone;
    const others = new Set([own, "UTC", ...Intl.supportedValuesOf("timeZone")]);
    others.delete(select.value);
    select.append(...[...others].map((zone) => new Option(zone === own ? `${zone} (yours)` : zone, zone)));
  }, { capture: true });
})();
