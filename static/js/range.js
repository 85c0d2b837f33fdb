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

  // Either button applies both the days and the zone, if both were changed.
  document.addEventListener("formdata", ({ target, formData }) => {
    if (!target.matches("#custom-range, #choose-zone")) return;
    const zone = document.getElementById("range-tz");
    const days = [...document.querySelectorAll("#custom-range [type=date]")];
    if (zone.selectedIndex > 0) formData.set(zone.name, zone.value);
    if (days.every((day) => day.value === day.defaultValue)) return;
    for (const name of ["range", "to"]) formData.delete(name);
    for (const day of days) formData.set(day.name, day.value);
  }, { capture: true });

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
