// The portal's charts of use against a limit. web/portalui writes their series.

class LimitPlot extends Plot {
  // withScales adds the scales and the horizontal lines to the base options. times() returns the ends of the
  // time axis, and levels() the lines. They are functions, because the series changes with each live update.
  withScales(base, times, levels) {
    const [timeAxis, valueAxis] = base.axes;
    const top = (max) => Math.max(max, 1, ...levels().map(({ amount }) => amount)) * 1.08;
    return {
      ...base,
      scales: { x: { range: times }, y: { range: (_plot, _min, max) => [0, top(max)] } },
      axes: [timeAxis, { ...valueAxis, space: 28 }],
      hooks: { ...base.hooks, draw: [(plot) => levels().forEach((level) => this.#drawLevel(plot, level))] },
    };
  }

  #drawLevel(plot, { amount, colour, dash = [] }) {
    const { ctx, bbox } = plot;
    const y = plot.valToPos(amount, "y", true);
    ctx.save();
    Object.assign(ctx, { strokeStyle: this.colour(colour), lineWidth: 1.5 * uPlot.pxRatio });
    ctx.setLineDash(dash.map((length) => length * uPlot.pxRatio));
    ctx.beginPath();
    ctx.moveTo(bbox.left, y);
    ctx.lineTo(bbox.left + bbox.width, y);
    ctx.stroke();
    ctx.restore();
  }
}

// <quota-chart> draws a quota's running total through its period, and continues it with the forecast.
customElements.define("quota-chart", class extends LimitPlot {
  data() {
    const { used, forecast } = this.series;
    const ahead = forecast ? [forecast] : [];
    const isLive = (i) => i === used.length - 1;
    return [
      [...used, ...ahead].map(({ at }) => at),
      [...used.map(({ amount }) => amount), ...ahead.map(() => null)],
      [...used.map(({ amount }, i) => (isLive(i) ? amount : null)), ...ahead.map(({ amount }) => amount)],
    ];
  }

  options(base) {
    const levels = () => [
      { amount: this.series.included, colour: "--warn-fill", dash: [2, 3] },
      { amount: this.series.limit, colour: "--text" },
    ].filter(({ amount }) => amount !== undefined);
    const stroke = this.colour("--accent");
    const livePoint = { show: true, size: 8, fill: stroke, filter: () => [this.series.used.length - 1] };
    return {
      ...this.withScales(base, () => [this.series.start, this.series.end], levels),
      series: [{}, { stroke, width: 2, fill: this.colour("--accent-wash"), points: livePoint }, { stroke, width: 2, dash: [10, 8], points: { show: false } }],
    };
  }

  describe(index) {
    const { used, forecast } = this.series;
    const { at, amount } = used[index] ?? forecast;
    const when = index === used.length - 1 ? "Now" : timeFormat("minute").format(at * 1000);
    return index < used.length ? `${when}\nUsed: ${this.formatValue(amount)}` : `${when}\nForecast: about ${this.formatValue(amount, { maximumSignificantDigits: 3 })}`;
  }
});

// <peak-chart> draws the busiest interval of each step under a rate limit, with a dot on each step that had 429s.
customElements.define("peak-chart", class extends LimitPlot {
  data() {
    const { step, bars } = this.series;
    return [bars.map(({ at }) => at + step / 2), bars.map(({ amount }) => amount), bars.map(({ amount, refused }) => (refused ? amount : null))];
  }

  options(base) {
    const times = () => [this.series.bars[0].at, this.series.bars.at(-1).at + this.series.step];
    const bad = this.colour("--bad-fill");
    return {
      ...this.withScales(base, times, () => [{ amount: this.series.limit, colour: "--text" }]),
      series: [
        {},
        { fill: this.colour("--accent"), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [0.72, 40] }) },
        { paths: () => null, points: { show: true, size: 9, width: 1, fill: bad, stroke: this.colour("--surface") } },
      ],
    };
  }

  describe(index) {
    const { bars, from, to, interval } = this.series;
    const { at, amount, key, refused } = bars[index];
    return [
      this.formatPeriod(Math.max(at, from), bars[index + 1]?.at ?? to),
      `Busiest ${interval}: ${this.formatValue(amount)}${key && amount ? ` (${key})` : ""}`,
      ...(refused ? [`Rate limited: ${refused.toLocaleString("en")}`] : []),
    ].join("\n");
  }
});
