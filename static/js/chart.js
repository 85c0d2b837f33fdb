// <usage-chart series="…"> draws the stacked bars of a ui.Chart.

customElements.define("usage-chart", class extends HTMLElement {
  static observedAttributes = ["series"];
  #series; #plot; #tooltip;
  #resizeObserver = new ResizeObserver(() => this.#plot?.setSize(this.#size()));
  #darkMode = matchMedia("(prefers-color-scheme: dark)");

  attributeChangedCallback(_name, before, after) {
    if (before === after) return;
    this.#series = JSON.parse(after);
    this.#plot?.setData(this.#data());
  }

  connectedCallback() {
    this.#draw();
    this.#resizeObserver.observe(this);
    this.#darkMode.onchange = () => this.#draw();
  }

  #draw() {
    this.#plot?.destroy();
    this.#tooltip = Object.assign(document.createElement("div"), { className: "chart-tip", hidden: true });
    this.replaceChildren(this.#tooltip);
    this.#plot = new uPlot(this.#options(), this.#data(), this);
  }

  disconnectedCallback() {
    this.#resizeObserver.disconnect();
    this.#darkMode.onchange = null;
    this.#plot.destroy();
    this.#plot = null;
  }

  #size() {
    return { width: this.clientWidth, height: this.clientHeight };
  }

  // The total is drawn first and the passed bar over it, so the part left visible is the stopped count.
  #data() {
    const { step, starts, passed, stopped } = this.#series;
    return [starts.map((start) => start + step / 2), passed.map((n, i) => (stopped[i] ? n + stopped[i] : null)), passed];
  }

  #options() {
    const colour = (name) => getComputedStyle(this).getPropertyValue(name);
    const bars = (name) => ({ fill: colour(name), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [0.72, 40] }) });
    const axis = { stroke: colour("--muted"), font: `12px ${getComputedStyle(this).fontFamily}`, ticks: { show: false } };
    const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
    const integerSteps = Array.from({ length: 15 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
    return {
      ...this.#size(),
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      scales: {
        x: { range: (_, first, last) => [first - this.#series.step / 2, last + this.#series.step / 2] },
        y: { range: (_plot, _min, max) => [0, Math.max(max * 1.08, 5)] },
      },
      axes: [
        { ...axis, grid: { show: false }, size: 28, space: 70, values: (_, ticks) => ticks.map((tick) => this.#formatTick(tick)) },
        { ...axis, grid: { stroke: colour("--line"), width: 1 }, size: 44, space: 40, incrs: integerSteps, values: (_, ticks) => ticks.map(compact.format) },
      ],
      series: [{}, bars(`--${this.#series.tone}-fill`), bars("--accent")],
      hooks: { setCursor: [(plot) => this.#showTooltip(plot.cursor)] },
    };
  }

  #formatTick(seconds) {
    const date = new Date(seconds * 1000);
    const atMidnight = date.getHours() + date.getMinutes() === 0;
    return date.toLocaleString("en", atMidnight ? { month: "short", day: "numeric" } : { timeStyle: "short", hourCycle: "h23" });
  }

  #showTooltip({ idx, left }) {
    this.#tooltip.hidden = idx == null;
    if (idx == null) return;
    const { from, to, starts, passed, stopped, passedLabel, stoppedLabel } = this.#series;
    const part = (counts, label) => `${counts[idx].toLocaleString("en")} ${label.toLowerCase()}`;
    // A bar ends where the next starts, since a day may have 23 or 25 hours.
    const [start, end] = [Math.max(starts[idx], from), starts[idx + 1] ?? to];
    const when = shortDateTime.formatRange(new Date(start * 1000), new Date(end * 1000));
    this.#tooltip.textContent = `${when}\n${part(passed, passedLabel)}, ${part(stopped, stoppedLabel)}`;
    this.#tooltip.style.left = `${Math.max(0, Math.min(left - this.#tooltip.offsetWidth + 32, this.clientWidth - this.#tooltip.offsetWidth))}px`;
  }
});
