// Draws the report's charts from the data embedded beside this script.

function drawTrend(section, view) {
  const [first, last] = extent(view.trend.times, view.labs.times) ?? [0, DAY];
  const margin = (last - first || DAY) / 150, whole = { from: first - margin, to: last + margin };
  const chart = new TrendChart(section.querySelector(".trend"), (from, to) => {
    const length = Math.min(Math.max(to - from, margin / 100), whole.to - whole.from);
    const start = Math.min(Math.max(from, whole.from), whole.to - length);
    chart.draw({ ...view, from: start, to: start + length });
  }, async ({ row }) => ({ value: view.scored.values[row], lower: view.scored.lower[row], upper: view.scored.upper[row] }));
  const all = el("button", { type: "button" }, "All");
  all.addEventListener("click", () => chart.draw({ ...view, ...whole }));
  section.querySelector(".zoom").append(all, ...zoomButtons(chart));
  all.click();
}

// stillChart is one with fixed ranges and no cursor, drawn wholly by `draw`.
function stillChart(figure, description, axes, xRange, yRange, draw) {
  const box = el("div", { class: "chart", role: "img", "aria-label": description });
  figure.append(box);
  newPlot(box, {
    axes, series: [{}, { paths: () => null, points: { show: false } }], cursor: { show: false },
    scales: { x: { time: false, range: xRange }, y: { range: yRange } },
    hooks: { draw: [(plot) => paint(plot, draw)] },
  }, [xRange, yRange]);
}

function drawAgreement(figure, { labs, estimates }, unit) {
  const range = padded(extent(labs, estimates)), named = (name) => (unit ? `${name}, ${unit}` : name);
  const axes = [{ ...valueAxis(named("Lab")), size: 26, space: 60 }, valueAxis(named("Estimate"))];
  stillChart(figure, "Estimates against lab results", axes, range, range, ({ ctx, x, y, dots, lines, width }) => {
    lines([[x(range[0]), y(range[0]), x(range[1]), y(range[1])]], "muted", 1, [5, 4]);
    ctx.globalAlpha = 0.65;
    dots(labs.map((lab, i) => [x(lab), y(estimates[i])]), "estimate", dotRadius(labs.length, 2 * width));
  });
}

function runningRMSE(errors, window) {
  return errors.map((_, i) => {
    const recent = errors.slice(Math.max(0, i + 1 - window), i + 1).filter((error) => error != null);
    return recent.length >= window / 4 ? Math.sqrt(recent.reduce((sum, error) => sum + error ** 2, 0) / recent.length) : null;
  });
}

function drawErrors(figure, { times, labs, estimates, lastLabs }, unit, window) {
  const errorsOf = (column) => column.map((value, i) => (value == null ? null : value - labs[i]));
  const errors = errorsOf(estimates), own = runningRMSE(errors, window), held = runningRMSE(errorsOf(lastLabs), window);
  const [first, last] = extent(times), margin = (last - first || DAY) / 50;
  const axes = [timeAxis(), valueAxis(unit ? `Estimate − lab, ${unit}` : "Estimate − lab")];
  stillChart(figure, "Errors over time", axes, [first - margin, last + margin], padded(extent(errors, own, held, [0])), ({ ctx, x, y, dots, lines, stroke, width }) => {
    const curve = (values, name) => {
      ctx.beginPath();
      values.forEach((value, i) => value != null && ctx.lineTo(x(times[i]), y(value)));
      stroke(name, 2);
    };
    lines([[0, y(0), width, y(0)]], "muted", 1);
    ctx.globalAlpha = 0.5;
    dots(errors.map((error, i) => [x(times[i]), y(error)]), "ink", 0.7 * dotRadius(errors.length, width));
    curve(held, "muted");
    ctx.globalAlpha = 1;
    curve(own, "estimate");
  });
  figure.append(el("div", { class: "legend" }, legend([["estimate", "Estimates"], ["reference", "Holding the last lab"]])));
}

function start() {
  const { zone, coverage, window, targets } = JSON.parse(byId("data").textContent);
  plantZone.changes = zone;
  targets.forEach((view, i) => {
    const section = byId(`target-${i}`), { labs, scored, target: { unit } } = view;
    drawTrend(section, { ...view, coverage });
    // A bound is no point on either chart.
    const rows = [...labs.times.keys()].filter((row) => scored.values[row] != null && !labs.bounds[row]);
    if (rows.length === 0 || !section.querySelector(".agreement")) return;
    const pick = (column) => rows.map((row) => column[row]);
    const compared = { times: pick(labs.times), labs: pick(labs.values), estimates: pick(scored.values), lastLabs: pick(scored.last_labs) };
    drawAgreement(section.querySelector(".agreement"), compared, unit);
    drawErrors(section.querySelector(".errors"), compared, unit, window);
  });
}
