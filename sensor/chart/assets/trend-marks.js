// What a trend shows beside its line: labs, the limit, model changes and doubt.

// labPoints turns the columns that the labs travel in into rows.
const labPoints = (labs) => labs.times.map((time, row) => ({
  time, value: labs.values[row], from: labs.from[row], bound: labs.bounds[row] ?? "", held: row in labs.held,
}));

const exceeds = (lab, limit) => limit != null && lab.value > limit && lab.bound !== "<" && !lab.held;

function drawLabs({ x, y, dots, lines, width, height }, labs, limit) {
  const radius = dotRadius(labs.length, width);
  // A held typo may lie far off the scale; it is then pinned to the edge.
  const at = (lab) => [x(lab.time), Math.max(5, Math.min(y(lab.value), height - 5))];
  const used = labs.filter((lab) => !lab.held);
  const above = (lab) => exceeds(lab, limit);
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

function drawLimit({ y, lines, width }, limit) {
  if (limit != null) lines([[0, y(limit), width, y(limit)]], "muted", 1.5, [7, 5]);
}

function trendLegend({ trend, target, coverage }, labs, { max }) {
  const doubtful = Object.keys(trend.doubts).map((row) => trend.values[row]);
  return legend([
    ["estimate", "Estimate"],
    ["band", `${percent(coverage)} interval`],
    ["lab", "Lab"],
    labs.some((lab) => exceeds(lab, target.limit)) && ["lab above", "Lab above the limit"],
    labs.some((lab) => lab.bound) && ["censored", "Lab beyond its range (< or >)"],
    labs.some((lab) => lab.held) && ["held", "Held lab"],
    target.limit != null && ["limit", `Limit ${withUnit(target.limit, target.unit)}${target.limit > max ? ", above the scale" : ""}`],
    trend.models.length > 0 && ["model", "New model"],
    doubtful.some((value) => value != null) && ["uncertain", "Uncertain"],
    doubtful.includes(null) && ["gap", "No estimate"],
  ]);
}
