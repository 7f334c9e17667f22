// The trend of one target, with its legend, read-out and zoom controls.

const NEAR_PIXELS = 8;
const TREND_KEYS = "← and → step through the estimates and labs; ↑ and ↓ go from lab to lab.";
const TREND_HINT = matchMedia("(pointer: coarse)").matches ? "Tap the chart to read it." : `Drag to zoom, and point to read. ${TREND_KEYS}`;

// rowAt finds the estimate nearest to a time, or the gap that the time lies in.
function rowAt({ times, values }, time) {
  const after = times.findIndex((t) => t >= time);
  if (after <= 0) return after === 0 ? 0 : times.length - 1;
  if (times[after] === time || values[after] == null) return after;
  return values[after - 1] == null || time - times[after - 1] < times[after] - time ? after - 1 : after;
}

// A point is what the cursor can rest on: { kind, time, value }, and more by its kind.
const estimatePoint = (trend, row) => ({
  kind: "estimate", time: trend.times[row], value: trend.values[row], lower: trend.lower[row], upper: trend.upper[row], doubt: trend.doubts[row],
  replayed: trend.replayed?.some(([from, to]) => trend.times[row] >= from && trend.times[row] <= to),
});

function amountWithInterval({ value, lower, upper }, unit) {
  return [el("b", {}, withUnit(number(value, upper - lower), unit)), lower != null && ` (${interval(lower, upper)})`];
}

function readPoint(point, unit) {
  const part = (...text) => el("span", {}, text), doubt = point.doubt && el("span", { class: "warning" }, point.doubt);
  if (point.kind === "lab") {
    const composite = point.from ? `, composite of ${duration(point.time - point.from)}` : "";
    return part(point.held ? "Held lab " : "Lab ", el("b", {}, withUnit(point.bound + point.value, unit)), ` sampled ${dateTime(point.time)}${composite}`);
  }
  if (point.value == null) return [part(`No estimate at ${dateTime(point.time)}`), doubt];
  const name = point.kind === "forecast" ? "Forecast " : point.replayed ? "Replayed estimate " : "Estimate ";
  return [part(name, amountWithInterval(point, unit), ` ${point.kind === "forecast" ? "for" : "at"} ${dateTime(point.time)}`), doubt];
}

class TrendChart {
  // onZoom(from, to) is asked for another period; the owner answers with draw. scoredAgainst(lab)
  // promises the estimate that a lab was scored against, since the thinned line may lack it.
  constructor(figure, onZoom, scoredAgainst) {
    Object.assign(this, { onZoom, scoredAgainst });
    this.box = el("div", { class: "chart", tabindex: 0, role: "group" });
    this.legend = el("div", { class: "legend" });
    this.readout = el("p", { class: "readout" });
    figure.append(this.box, this.legend, this.readout);
    this.box.addEventListener("keydown", (event) => this.step(event));
    // Spoken only for the keyboard, since the pointer and live updates would chatter.
    this.box.addEventListener("focus", () => this.readout.setAttribute("aria-live", "polite"));
    this.box.addEventListener("blur", () => {
      this.readout.removeAttribute("aria-live");
      this.chosen = null;
      this.plot?.setCursor({ left: -10, top: -10 });
    });
    this.box.addEventListener("pointermove", () => { this.chosen = null; });
  }

  // view is { target, coverage, trend, labs, from, to }. A live one also has `now`, and
  // a `fan` of the present estimate followed by the forecasts.
  draw(view) {
    const visible = (point) => point.time >= view.from && point.time <= view.to;
    if (view.target.name !== this.view?.target.name) this.scored = this.chosen = null;
    this.view = { fan: [], ...view };
    this.labs = labPoints(view.labs).filter(visible);
    this.forecasts = this.view.fan.slice(1).filter(visible);
    const { times, values, lower, upper } = view.trend;
    const data = [times, upper, lower, values], range = this.valueRange();
    this.plot ??= newPlot(this.box, this.options(), data);
    this.plot.axes[1].label = view.target.unit || view.target.name;
    // A hairline keeps a crowded chart legible, and is far quicker to stroke.
    this.plot.series[3].width = times.filter((time) => time >= view.from && time <= view.to).length > this.box.clientWidth ? 1 : 1.5;
    this.plot.batch(() => {
      this.plot.setData(data, false);
      this.plot.setScale("x", { min: view.from, max: view.to });
      this.plot.setScale("y", range);
    });
    this.box.setAttribute("aria-label",
      `${view.target.name} from ${dateTime(view.from)} to ${dateTime(view.to)}, with ${counted(this.labs.length, "lab")}. ${TREND_KEYS}`);
    show(this.legend, trendLegend(this.view, this.labs, range));
    this.pointAtChosen();
    this.read();
  }

  options() {
    const edge = { width: 0, pxAlign: 0, stroke: "transparent", points: { show: false } };
    return {
      scales: { x: { time: false, auto: false }, y: { auto: false } },
      axes: [timeAxis(), valueAxis(" ")],
      series: [{}, edge, edge, { pxAlign: 0, stroke: () => colour("estimate"), points: { show: false } }],
      bands: [{ series: [1, 2], fill: () => colour("band") }],
      cursor: { points: { show: false }, drag: { setScale: false, dist: NEAR_PIXELS }, bind: { dblclick: () => null } },
      hooks: {
        draw: [(plot) => paint(plot, (pen) => {
          drawReplayed(pen, this.view.trend);
          drawFan(pen, this.view.fan);
          drawDoubts(pen, this.view.trend);
          drawLoneEstimates(pen, this.view.trend);
          drawModelChanges(pen, this.view.trend.models);
          drawLimits(pen, this.view.target);
          drawLabs(pen, this.labs, this.view.target);
        })],
        setCursor: [() => this.plot && this.read()],
        setSelect: [(plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ width: 0, height: 0 }, false);
          if (width > 0) this.onZoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
        }],
      },
    };
  }

  valueRange() {
    const { trend, target: { limit, floor }, from, to } = this.view;
    const visible = (column) => column.filter((_, row) => trend.times[row] >= from && trend.times[row] <= to);
    const labs = this.labs.filter((lab) => !lab.held).map((lab) => lab.value);
    const ahead = (name) => this.forecasts.map((forecast) => forecast[name]);
    const [low, high] = extent(visible(trend.values), labs, ahead("value")) ?? [0, limit ?? floor ?? 1];
    // An interval that allows for a held lab may be far wider than all the rest.
    const reach = Math.max(high - low, Math.abs(high));
    const edges = [visible(trend.lower), visible(trend.upper), ahead("lower"), ahead("upper")].flat().filter((edge) => edge >= low - reach && edge <= high + reach);
    const range = extent([low, high], edges);
    // A limit far from the values would flatten them.
    const near = (line) => line != null && Math.max(line - range[1], range[0] - line) <= 2 * (range[1] - range[0]);
    const [min, max] = padded(extent(range, [limit, floor].filter(near)));
    return { min, max };
  }

  // move shifts the period by a share of its length, and scales it: about now while that is shown, else about its middle.
  move(shift, scale) {
    if (!this.view) return;
    const { from, now } = this.view, to = now ?? this.view.to, length = to - from;
    const end = now == null ? to + (shift + (scale - 1) / 2) * length : to + Math.min(shift, 0) * length;
    this.onZoom(end - scale * length, end);
  }

  // points lists all that the keyboard can read, a lab after the estimate of the same time.
  points() {
    const { trend, from, to } = this.view;
    const estimates = trend.times.map((_, row) => estimatePoint(trend, row)).filter(({ time }) => time >= from && time <= to);
    return [...estimates, ...this.labs, ...this.forecasts].sort((a, b) => a.time - b.time);
  }

  // Two labs may share a time.
  isChosen = ({ kind, time, value }) => kind === this.chosen?.kind && time === this.chosen.time && (kind !== "lab" || value === this.chosen.value);

  step(event) {
    const [direction, onlyLabs] = { ArrowLeft: [-1], ArrowRight: [1], ArrowUp: [-1, true], ArrowDown: [1, true] }[event.key] ?? [];
    if (!direction || !this.plot || event.altKey) return;
    event.preventDefault();
    const points = direction > 0 ? this.points() : this.points().reverse();
    this.chosen = points.slice(points.findLastIndex(this.isChosen) + 1).find(({ kind }) => !onlyLabs || kind === "lab") ?? this.chosen;
    this.pointAtChosen();
  }

  pointAtChosen() {
    this.chosen &&= this.points().find(this.isChosen);
    if (!this.chosen) return;
    const top = Math.max(0, this.plot.valToPos(this.chosen.value ?? this.plot.scales.y.min, "y"));
    this.plot.setCursor({ left: this.plot.valToPos(this.chosen.time, "x"), top });
  }

  // nearest finds the item that is drawn closest to the cursor, if any is near.
  nearest(items) {
    const distance = (item) => Math.abs(this.plot.valToPos(item.time, "x") - this.plot.cursor.left);
    return items.filter((item) => distance(item) <= NEAR_PIXELS).sort((a, b) => distance(a) - distance(b))[0];
  }

  underPointer() {
    const { trend } = this.view, time = this.plot.posToVal(this.plot.cursor.left, "x");
    const lab = this.nearest(this.labs);
    if (lab) return lab;
    if (this.forecasts.length > 0 && time > this.view.now) return this.forecasts.reduce((a, b) => (Math.abs(b.time - time) < Math.abs(a.time - time) ? b : a));
    if (trend.times.length === 0) return null;
    const point = estimatePoint(trend, rowAt(trend, time));
    return time >= trend.times[0] && time <= trend.times.at(-1) ? point : this.nearest([point]);
  }

  // readScored shows nothing until the lab's own estimate has come.
  readScored(lab) {
    const key = JSON.stringify([lab.time, lab.from]);
    if (this.scored?.key !== key) {
      const asked = (this.scored = { key });
      this.scoredAgainst(lab).then((estimate) => {
        asked.estimate = estimate ?? {};
        this.read();
      }, () => {});
    }
    const { estimate } = this.scored;
    return estimate && el("span", {}, estimate.value == null
      ? "It was scored against no estimate"
      : [estimate.replayed ? "Replayed estimate for it " : "Estimate for it ", amountWithInterval(estimate, this.view.target.unit)]);
  }

  read() {
    const { trend, target: { unit } } = this.view;
    if (!(this.plot.cursor.left >= 0)) {
      show(this.readout, trend.times.length || this.labs.length ? TREND_HINT : "There are no estimates in this period.");
      return;
    }
    const point = this.chosen ?? this.underPointer(), model = this.nearest(trend.models);
    if (point?.kind !== "lab") this.scored = null;
    show(this.readout, point ? readPoint(point, unit) : "No estimate here", point?.kind === "lab" && this.readScored(point),
      model && el("span", {}, `New model ${model.model}`));
  }
}

// zoomButtons do for a keyboard or a finger what dragging does for a mouse.
function zoomButtons(chart) {
  return [["‹", "Earlier", -0.5, 1], ["−", "Zoom out", 0, 2], ["+", "Zoom in", 0, 0.5], ["›", "Later", 0.5, 1]].map(([sign, name, shift, scale]) => {
    const button = el("button", { type: "button", "aria-label": name, title: name }, sign);
    button.addEventListener("click", () => chart.move(shift, scale));
    return button;
  });
}
