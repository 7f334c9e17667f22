// The trend of one target, with its legend, read-out and zoom controls.

const NEAR_PIXELS = 8;
const TREND_HINT = matchMedia("(pointer: coarse)").matches
  ? "Tap the chart to read it."
  : "Drag to zoom. Point at the chart, or use ← and →, to read it.";

// rowAt finds the estimate nearest to a time, or the gap that the time lies in.
function rowAt({ times, values }, time) {
  const after = times.findIndex((t) => t >= time);
  if (after <= 0) return after === 0 ? 0 : times.length - 1;
  if (times[after] === time || values[after] == null) return after;
  return values[after - 1] == null || time - times[after - 1] < times[after] - time ? after - 1 : after;
}

class TrendChart {
  // onZoom(from, to) is asked for another period; the owner answers with draw.
  constructor(figure, onZoom) {
    this.onZoom = onZoom;
    this.box = el("div", { class: "chart", tabindex: 0, role: "group" });
    this.legend = el("div", { class: "legend" });
    this.readout = el("p", { class: "readout" });
    figure.append(this.box, this.legend, this.readout);
    this.box.addEventListener("keydown", (event) => this.stepThroughLabs(event));
    // Spoken only for the keyboard, since the pointer and live updates would chatter.
    this.box.addEventListener("focus", () => this.readout.setAttribute("aria-live", "polite"));
    this.box.addEventListener("blur", () => {
      this.readout.removeAttribute("aria-live");
      this.chosen = null;
      this.plot?.setCursor({ left: -10, top: -10 });
    });
    this.box.addEventListener("pointermove", () => { this.chosen = null; });
  }

  // view is { target, coverage, trend, labs, from, to }.
  draw(view) {
    this.view = view;
    this.labs = labPoints(view.labs).filter((lab) => lab.time >= view.from && lab.time <= view.to);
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
      `${view.target.name} from ${dateTime(view.from)} to ${dateTime(view.to)}, with ${counted(this.labs.length, "lab")}. The arrow keys read the labs.`);
    show(this.legend, trendLegend(view, this.labs, range));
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
          drawDoubts(pen, this.view.trend);
          drawLoneEstimates(pen, this.view.trend);
          drawModelChanges(pen, this.view.trend.models);
          drawLimit(pen, this.view.target.limit);
          drawLabs(pen, this.labs, this.view.target.limit);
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
    const { trend, target: { limit }, from, to } = this.view;
    const visible = (column) => column.filter((_, row) => trend.times[row] >= from && trend.times[row] <= to);
    const labs = this.labs.filter((lab) => !lab.held).map((lab) => lab.value);
    let range = extent(visible(trend.values), visible(trend.lower), visible(trend.upper), labs) ?? [0, limit ?? 1];
    // A limit far above the values would flatten them.
    if (limit != null && limit - range[1] < 2 * (range[1] - range[0])) range = extent(range, [limit]);
    const [min, max] = padded(range);
    return { min, max };
  }

  // move shifts the period by a share of its length, and scales it about its middle.
  move(shift, scale) {
    if (!this.view) return;
    const length = this.view.to - this.view.from, middle = this.view.from + length * (0.5 + shift);
    this.onZoom(middle - (scale * length) / 2, middle + (scale * length) / 2);
  }

  stepThroughLabs(event) {
    const time = this.chosen?.time;
    const choose = {
      ArrowLeft: () => this.labs.findLast((lab) => lab.time < (time ?? Infinity)),
      ArrowRight: () => this.labs.find((lab) => lab.time > (time ?? -Infinity)),
    }[event.key];
    if (!choose || !this.plot || event.altKey) return;
    event.preventDefault();
    this.chosen = choose() ?? this.chosen;
    this.pointAtChosen();
  }

  pointAtChosen() {
    this.chosen = this.labs.find((lab) => lab.time === this.chosen?.time);
    if (!this.chosen) return;
    const top = Math.max(0, this.plot.valToPos(this.chosen.value, "y"));
    this.plot.setCursor({ left: this.plot.valToPos(this.chosen.time, "x"), top });
  }

  // nearest finds the item that is drawn closest to the cursor, if any is near.
  nearest(items) {
    const distance = (item) => Math.abs(this.plot.valToPos(item.time, "x") - this.plot.cursor.left);
    return items.filter((item) => distance(item) <= NEAR_PIXELS).sort((a, b) => distance(a) - distance(b))[0];
  }

  read() {
    const { trend, target: { unit } } = this.view;
    if (!(this.plot.cursor.left >= 0)) {
      show(this.readout, trend.times.length || this.labs.length ? TREND_HINT : "There are no estimates in this period.");
      return;
    }
    const lab = this.chosen ?? this.nearest(this.labs), model = this.nearest(trend.models);
    const parts = [];
    if (lab) {
      const composite = lab.from ? `, composite of ${duration(lab.time - lab.from)}` : "";
      parts.push(el("span", {}, `${lab.held ? "Held lab" : "Lab"} `, el("b", {}, withUnit(lab.bound + lab.value, unit)), ` sampled ${dateTime(lab.time)}${composite}`));
    }
    if (trend.times.length) {
      const row = rowAt(trend, lab?.time ?? this.plot.posToVal(this.plot.cursor.left, "x"));
      const value = trend.values[row], lower = trend.lower[row], upper = trend.upper[row];
      parts.push(value == null ? el("span", {}, "No estimate") : el("span", {}, "Estimate ",
        el("b", {}, withUnit(number(value, upper - lower), unit)), lower != null && ` (${interval(lower, upper)})`, ` at ${dateTime(trend.times[row])}`));
      parts.push(trend.doubts[row] && el("span", { class: "warning" }, trend.doubts[row]));
    }
    show(this.readout, parts, model && el("span", {}, `New model ${model.model}`));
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
