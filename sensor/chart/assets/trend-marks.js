// What a trend shows beside its line: labs, the limit, model changes and doubt.

// labPoints turns the columns that the labs travel in into rows.
const labPoints = (labs) => labs.times.map((time, row) => ({
  kind: "lab", row, time, value: labs.values[row], from: labs.from[row], bound: labs.bounds[row] ?? "", held: row in labs.held,
}));

const breaks = ({ value, bound, held }, { limit, floor }) =>
  !held && (bound === "<" ? value <= floor : bound === ">" ? value >= limit : value > limit || value < floor);

function drawLabs({ x, y, dots, lines, width, height }, labs, target) {
  const radius = dotRadius(labs.length, width);
  // A held typo may lie far off the scale; it is then pinned to the edge.
  const at = (lab) => [x(lab.time), Math.max(5, Math.min(y(lab.value), height - 5))];
  const used = labs.filter((lab) => !lab.held);
  const above = (lab) => breaks(lab, target);
  lines(used.filter((lab) => lab.from).map((lab) => [x(lab.from), at(lab)[1], ...at(lab)]), "ink", 1);
  for (const hollow of [false, true]) {
    const alike = used.filter((lab) => Boolean(lab.bound) === hollow);
    dots(alike.filter((lab) => !above(lab)).map(at), "ink", radius, hollow);
    dots(alike.filter(above).map(at), "alarm", radius, hollow);
  }
  dots(labs.filter((lab) => lab.held).map(at), "warning-mark", 4, true);
}

// A line needs two points, so an estimate between two gaps gets a dot.
function drawLoneEstimates({ x, y, dots }, { times, values }) {
  const lone = (row) => values[row] != null && values[row - 1] == null && values[row + 1] == null;
  dots([...values.keys()].filter(lone).map((row) => [x(times[row]), y(values[row])]), "estimate", 1.5);
}

function drawModelChanges({ x, lines }, models) {
  lines(models.map(({ time }) => [x(time), 0, x(time), 10]), "muted", 2);
}

// drawDoubts underlines the stretches that were uncertain or had no estimate.
function drawDoubts({ x, lines, height }, { times, values, doubts }) {
  const stretch = (row) => {
    const end = x(times[values[row] == null ? Math.min(row + 1, times.length - 1) : row]);
    return [Math.min(x(times[Math.max(row - 1, 0)]), end - 1), height - 2, end, height - 2];
  };
  const rows = Object.keys(doubts).map(Number);
  lines(rows.filter((row) => values[row] != null).map(stretch), "warning-mark", 4);
  lines(rows.filter((row) => values[row] == null).map(stretch), "alarm", 4);
}

function drawLimits({ y, lines, width }, { limit, floor }) {
  lines([limit, floor].filter((line) => line != null).map((line) => [0, y(line), width, y(line)]), "muted", 1.5, [7, 5]);
}

// drawFan joins the present estimate to the forecasts, beyond a line that marks now.
function drawFan({ ctx, x, y, lines, dots, height }, fan) {
  if (fan.length < 2) return;
  const bounded = fan.filter(({ lower }) => lower != null), at = ({ time, value }) => [x(time), y(value)];
  ctx.beginPath();
  for (const { time, upper } of bounded) ctx.lineTo(x(time), y(upper));
  for (const { time, lower } of bounded.reverse()) ctx.lineTo(x(time), y(lower));
  ctx.fillStyle = colour("fan");
  ctx.fill();
  lines([[x(fan[0].time), 0, x(fan[0].time), height]], "muted", 1);
  lines(fan.slice(1).map((point, i) => [...at(fan[i]), ...at(point)]), "estimate", 1.5, [3, 3]);
  dots(fan.slice(1).map(at), "estimate", 2);
}

// drawReplayed hatches the stretches whose estimates were made afterwards.
function drawReplayed({ ctx, x, lines, width, height }, { replayed }) {
  if (!replayed?.length) return;
  ctx.save();
  ctx.beginPath();
  for (const [from, to] of replayed) ctx.rect(x(from), 0, Math.max(x(to) - x(from), 1), height);
  ctx.clip();
  lines(Array.from({ length: (width + height) / 12 }, (_, i) => [12 * i, 0, 12 * i - height, height]), "hatch", 1);
  ctx.restore();
}

function trendLegend({ trend, target, coverage, fan }, labs, { min, max }) {
  const doubtful = Object.keys(trend.doubts).map((row) => trend.values[row]);
  return legend([
    ["estimate", "Estimate"],
    ["band", `${percent(coverage)} interval`],
    fan.length > 1 && ["forecast", "Forecast"],
    trend.replayed?.length > 0 && ["replayed", "Replayed afterwards, not published"],
    ["lab", "Lab"],
    labs.some((lab) => breaks(lab, target)) && ["lab above", target.floor == null ? "Lab above the limit" : "Lab outside the limits"],
    labs.some((lab) => lab.bound) && ["censored", "Lab beyond its range (< or >)"],
    labs.some((lab) => lab.held) && ["held", "Held lab"],
    target.limit != null && ["limit", `Limit ${withUnit(target.limit, target.unit)}${target.limit > max ? ", above the scale" : ""}`],
    target.floor != null && ["limit", `Minimum ${withUnit(target.floor, target.unit)}${target.floor < min ? ", below the scale" : ""}`],
    trend.models.length > 0 && ["model", "New model"],
    doubtful.some((value) => value != null) && ["uncertain", "Uncertain"],
    doubtful.includes(null) && ["gap", "No estimate"],
  ]);
}
