// What every chart has in common: size, axes and colours.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const AXIS_FONT = "12px system-ui, sans-serif";

const axisStyle = () => ({
  font: AXIS_FONT, labelFont: AXIS_FONT, labelSize: 20, stroke: () => colour("muted"),
  ticks: { show: false }, grid: { width: 1, stroke: () => colour("grid") },
});

const timeAxis = () => ({
  ...axisStyle(), size: 42, space: 70, incrs: TICK_STEPS,
  splits: (plot, axis, from, to, step) => timeTicks(from, to, step),
  values: (plot, ticks, axis, space, step) => tickLabels(ticks, step),
});

const valueAxis = (label) => ({
  ...axisStyle(), label, space: 40,
  values: (plot, ticks) => ticks.map((tick) => `${Number(tick.toPrecision(10))}`),
  size: (plot, labels) => 12 + 7.5 * Math.max(2, ...(labels ?? []).map((text) => text.length)),
});

// newPlot fills `box`, whose size the style sheet sets, and follows it.
function newPlot(box, options, data) {
  const size = () => ({ width: box.clientWidth, height: box.clientHeight });
  const plot = new uPlot({ ...size(), legend: { show: false }, padding: [12, 16, 0, 0], ...options }, data, box);
  new ResizeObserver(() => box.clientWidth > 0 && plot.setSize(size())).observe(box);
  return plot;
}

// extent is the range of the numbers in some columns, or null when they hold none.
function extent(...columns) {
  const values = columns.flat().filter((value) => value != null);
  return values.length ? [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))] : null;
}

function padded([low, high]) {
  const margin = 0.07 * (high - low || Math.abs(high) || 1);
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

// paint lets `draw` work in CSS pixels from the plotting area's corner, and within that area.
function paint(plot, draw) {
  const { ctx, bbox } = plot;
  const width = bbox.width / uPlot.pxRatio, height = bbox.height / uPlot.pxRatio;
  const stroke = (name, thickness, dash = []) => {
    Object.assign(ctx, { strokeStyle: colour(name), lineWidth: thickness });
    ctx.setLineDash(dash);
    ctx.stroke();
  };
  ctx.save();
  ctx.setTransform(uPlot.pxRatio, 0, 0, uPlot.pxRatio, bbox.left, bbox.top);
  ctx.beginPath();
  ctx.rect(0, 0, width, height);
  ctx.clip();
  draw({
    ctx, width, height, stroke,
    x: (value) => plot.valToPos(value, "x"),
    y: (value) => plot.valToPos(value, "y"),
    lines(segments, name, thickness, dash) {
      ctx.beginPath();
      for (const [x0, y0, x1, y1] of segments) {
        ctx.moveTo(x0, y0);
        ctx.lineTo(x1, y1);
      }
      stroke(name, thickness, dash);
    },
    // Each dot is a path of its own: one path of thousands is slow to fill.
    dots(centres, name, radius, hollow) {
      Object.assign(ctx, { fillStyle: colour(hollow ? "panel" : name), strokeStyle: colour(name), lineWidth: 1.5 });
      ctx.setLineDash([]);
      const painted = new Set();
      for (const [x, y] of centres) {
        const pixel = Math.round(x) * 4096 + Math.round(y);
        if (painted.has(pixel)) continue;
        painted.add(pixel);
        if (radius < 1.5 && !hollow) {
          ctx.fillRect(Math.round(x) - 1, Math.round(y) - 1, 2, 2); // looks the same, and is far quicker
          continue;
        }
        ctx.beginPath();
        ctx.arc(x, y, radius, 0, 2 * Math.PI);
        ctx.fill();
        if (hollow) ctx.stroke();
      }
    },
  });
  ctx.restore();
}

// dotRadius shrinks the dots as they crowd a chart.
const dotRadius = (count, width) => Math.max(1.2, Math.min(3.5, 1.2 * Math.sqrt(width / Math.max(count, 1))));

// legend takes pairs of a swatch's class and its meaning.
const legend = (entries) => entries.filter(Boolean).map(([swatch, text]) => el("span", {}, el("i", { class: `swatch ${swatch}` }), text));
