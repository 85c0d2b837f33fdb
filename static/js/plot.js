// Plot is the base of the elements that draw with uPlot. It reads JSON from the attribute "series", and follows
// that attribute, the element's size, the colour scheme and the page's time zone. A subclass provides:
//   data()           uPlot's data, with times in seconds
//   options(base)    uPlot's options, given those that all charts share
//   describe(index)  the tooltip's text for a point, or nothing
class Plot extends HTMLElement {
  static observedAttributes = ["series"];
  series;
  #plot; #tooltip; #zone;
  #resizeObserver = new ResizeObserver(() => this.#plot?.setSize(this.#size()));
  #darkMode = matchMedia("(prefers-color-scheme: dark)");

  attributeChangedCallback(_name, before, after) {
    if (before === after) return;
    const previous = this.series;
    this.series = JSON.parse(after);
    if (!this.#plot) return;
    if (this.#zone === pageTimeZone() && this.optionsKey(previous) === this.optionsKey(this.series)) this.#plot.setData(this.data());
    else this.#draw();
  }

  // optionsKey returns the parts of a series that options() depends on, as text. When it changes, the chart is rebuilt.
  optionsKey({ percent, currency }) {
    return [percent, currency].join();
  }

  connectedCallback() {
    this.#draw();
    this.#resizeObserver.observe(this);
    this.#darkMode.onchange = () => this.#draw();
  }

  disconnectedCallback() {
    this.#resizeObserver.disconnect();
    this.#darkMode.onchange = null;
    this.#plot.destroy();
    this.#plot = null;
  }

  colour(name) {
    return getComputedStyle(this).getPropertyValue(name);
  }

  // formatValue writes a number, a percentage or money, as the series says. Money is in millionths.
  formatValue(value, options = { maximumFractionDigits: 4 }) {
    const { percent, currency } = this.series;
    if (currency) return (value / 1e6).toLocaleString("en", { style: "currency", currency, ...options });
    return value.toLocaleString("en", { style: percent ? "percent" : "decimal", ...options });
  }

  formatPeriod(start, end) {
    return timeFormat("minute").formatRange(new Date(start * 1000), new Date(end * 1000));
  }

  #draw() {
    this.#plot?.destroy();
    this.#zone = pageTimeZone();
    this.#tooltip = Object.assign(document.createElement("div"), { className: "chart-tip", hidden: true });
    this.replaceChildren(this.#tooltip);
    this.#plot = new uPlot(this.options(this.#baseOptions()), this.data(), this);
  }

  #size() {
    return { width: this.clientWidth, height: this.clientHeight };
  }

  #baseOptions() {
    const timeZone = this.#zone;
    const axis = { stroke: this.colour("--muted"), font: `12px ${getComputedStyle(this).fontFamily}`, ticks: { show: false } };
    const compact = (value) => this.formatValue(value, { notation: "compact", maximumSignificantDigits: 3 });
    const clock = new Intl.DateTimeFormat("en", { timeStyle: "short", hourCycle: "h23", timeZone });
    const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone });
    const formatTick = (seconds) => (clock.format(seconds * 1000) === "00:00" ? day : clock).format(seconds * 1000);
    const integerSteps = Array.from({ length: 19 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
    return {
      ...this.#size(),
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), timeZone),
      axes: [
        { ...axis, grid: { show: false }, size: 28, space: 70, values: (_, ticks) => ticks.map(formatTick) },
        { ...axis, grid: { stroke: this.colour("--line"), width: 1 }, size: 52, space: 40, incrs: integerSteps, values: (_, ticks) => ticks.map(compact) },
      ],
      hooks: { setCursor: [(plot) => this.#showTooltip(plot.cursor)] },
    };
  }

  #showTooltip({ idx, left }) {
    const text = idx == null ? "" : this.describe(idx);
    this.#tooltip.hidden = !text;
    if (!text) return;
    this.#tooltip.textContent = text;
    this.#tooltip.style.left = `${Math.max(0, Math.min(left - this.#tooltip.offsetWidth + 40, this.clientWidth - this.#tooltip.offsetWidth))}px`;
  }
}
