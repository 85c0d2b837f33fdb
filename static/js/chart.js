// <usage-chart series="…"> draws the stacked bars of a ui.Chart. With zoom="…", clicking or dragging over it opens that
// URL for the selected time. The class "strip" leaves out the time axis, for a low chart under another.

customElements.define("usage-chart", class extends Plot {
  optionsKey(series) {
    return [super.optionsKey(series), series.layers.map((layer) => layer.tone), this.#hasFewBars(series)].join();
  }

  #hasFewBars({ starts }) {
    return starts.length < 7;
  }

  // The highest layer is drawn first, from the ground up, and each lower one over it.
  data() {
    const { step, starts, layers } = this.series;
    const heights = starts.map(() => 0);
    const tops = layers.map(({ values }) => values.map((value, i) => {
      heights[i] += value;
      return value ? heights[i] : null;
    }));
    return [starts.map((start) => start + step / 2), ...tops.reverse()];
  }

  options(base) {
    // Wide gaps would make a few bars seem to cover less time than they do.
    const size = [this.#hasFewBars(this.series) ? 0.98 : 0.72, Infinity];
    const bars = ({ tone }) => ({
      fill: this.colour(tone === "neutral" ? "--accent" : `--${tone}-fill`), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size }),
    });
    const [timeAxis, valueAxis] = base.axes;
    const { percent, currency } = this.series;
    const isStrip = this.classList.contains("strip");
    const smallestTop = percent ? 0.001 : currency ? 1000 : 2;
    return {
      ...base,
      padding: [8, 20, isStrip ? 6 : 0, 0],
      cursor: { ...base.cursor, drag: { x: this.hasAttribute("zoom"), setScale: false, dist: 8 } },
      scales: {
        x: { range: () => [this.series.starts[0] ?? this.series.from, (this.series.starts.at(-1) ?? this.series.from) + this.series.step] },
        y: { range: (_plot, _min, max) => [0, Math.min(Math.max(max * 1.08, smallestTop), percent ? 1 : Infinity)] },
      },
      axes: [
        { ...timeAxis, show: !isStrip },
        { ...valueAxis, space: isStrip ? 18 : valueAxis.space, incrs: percent ? undefined : valueAxis.incrs },
      ],
      series: [{}, ...this.series.layers.toReversed().map(bars)],
      hooks: { ...base.hooks, setSelect: [(plot) => this.#zoomToSelection(plot)], ready: [(plot) => this.#zoomOnClick(plot)] },
    };
  }

  describe(index) {
    const options = this.series.percent ? { maximumSignificantDigits: 2 } : undefined;
    const lines = this.series.layers.map(({ label, values }) => `${label}: ${this.formatValue(values[index], options)}`);
    return [this.formatPeriod(this.#startOf(index), this.#endOf(index)), ...lines].join("\n");
  }

  #startOf(index) {
    return Math.max(this.series.starts[index], this.series.from);
  }

  // A bar ends where the next starts, since a day may have 23 or 25 hours.
  #endOf(index) {
    return this.series.starts[index + 1] ?? this.series.to;
  }

  // A tap does not zoom, because tapping is the only way to see the tooltip on a touch screen.
  #zoomOnClick(plot) {
    plot.over.addEventListener("click", (event) => {
      const canZoom = this.hasAttribute("zoom") && this.series.starts.length > 1 && plot.cursor.idx != null;
      if (canZoom && event.pointerType === "mouse" && event.detail === 1) this.#zoom(plot.cursor.idx, plot.cursor.idx);
    });
  }

  #zoomToSelection(plot) {
    const { left, width } = plot.select;
    if (width === 0 || this.series.starts.length === 0) return;
    plot.setSelect({ left: 0, width: 0 }, false);
    this.#zoom(plot.posToIdx(left), plot.posToIdx(left + width));
  }

  #zoom(firstBar, lastBar) {
    let [from, to] = [this.#startOf(firstBar), this.#endOf(lastBar)];
    // Endpoints and labels are kept by the hour, so whole hours let every ranking cover the same time.
    const hour = 3600;
    if (this.series.step < hour && this.series.to - this.series.from > 3 * hour) {
      from = Math.floor(from / hour) * hour;
      to = Math.ceil(to / hour) * hour;
    }
    const url = new URL(this.getAttribute("zoom"), location);
    for (const [name, seconds] of Object.entries({ from, to })) url.searchParams.set(name, new Date(seconds * 1000).toISOString().replace(".000", ""));
    openInPlace(url);
  }
});
