// What an operator sees first: whatever is wrong, and each target's estimate.

function showNotices({ notices }) {
  show(byId("notices"), (notices ?? []).map(({ tone, title, text, details }) => el("div", { class: `notice ${tone}` },
    details
      ? el("details", {}, el("summary", {}, el("b", {}, title)), details.map((line) => el("p", {}, line)))
      : title ? [el("b", {}, `${title}: `), text] : sentence(text))));
}

// chance never claims certainty, which no estimate has.
const chance = (p) => (p < 0.01 ? "under 1%" : p > 0.99 ? "over 99%" : percent(p));
const chanceTone = (p) => (p >= 0.5 ? "alarm" : p >= 0.25 && "warning");

function limitFact({ limit, floor, estimate }, fact) {
  if (limit == null && floor == null) return null;
  const [name, side] = floor == null ? [`Limit ${limit}`, `above limit of ${limit}`]
    : limit == null ? [`Minimum ${floor}`, `below minimum of ${floor}`] : [`Limits ${floor} to ${limit}`, `outside ${floor} to ${limit}`];
  return estimate?.exceedance == null ? toned("note", name) : fact(`Chance ${side}`, chance(estimate.exceedance), chanceTone(estimate.exceedance));
}

// outlookBar shows the figure so far as a bar, where it is heading as a dot in its interval, and the limit as a line.
function outlookBar({ so_far: soFar, value, lower, upper, limit }, tone) {
  const top = 1.1 * extent([soFar, value, upper, limit])[1] || 1, at = (figure) => `${(100 * Math.max(0, figure) / top).toFixed(1)}%`;
  return svg("svg", { class: `gauge ${tone ?? ""}`, "aria-hidden": "true" },
    svg("rect", { class: "track", width: "100%", y: 4, height: 8 }),
    soFar != null && svg("rect", { class: "so-far", width: at(soFar), y: 4, height: 8 }),
    lower != null && svg("line", { class: "heading", x1: at(lower), x2: at(upper), y1: 8, y2: 8 }),
    value != null && svg("circle", { class: "heading", cx: at(value), cy: 8, r: 3.5 }),
    svg("line", { class: "limit", x1: at(limit), x2: at(limit), y1: 0, y2: 16 }));
}

const outlookLine = (outlook, { text, tone, note }) =>
  el("span", { class: "outlook" }, toned(tone, text), (outlook.so_far ?? outlook.value) != null && outlookBar(outlook, tone), toned("note", sentence(note)));

function targetCard(target, snapshot, selected, now) {
  const { standing, quality, why, stale, ahead, periods } = target.glance, { value, lower, upper, age_seconds: age } = target.estimate ?? {};
  const fact = (name, text, tone) => el("span", { class: "fact" }, toned("note", name), el("b", { class: tone }, text));
  const style = ["card", stale && "stale", standing?.tone && `is-${standing.tone}`].filter(Boolean).join(" ");
  return el("button", { type: "button", class: style, "data-target": target.name, "aria-pressed": `${selected}` },
    el("span", { class: "title" },
      el("b", {}, target.name),
      standing && toned(`standing ${standing.tone ?? ""}`, standing.text),
      el("span", { class: "quality" },
        // Beside trouble with the limit, "good" would be read as a word on the effluent.
        (quality.tone || value == null || !standing?.tone) && toned(`tag ${quality.tone ?? ""}`, quality.text),
        age != null && toned("note", `${duration(age + now - instantOf(snapshot.time))} old`))),
    el("span", { class: "numbers" },
      el("span", {}, toned(value > target.limit || value < target.floor ? "value alarm" : "value", number(value, upper - lower)), " ", toned("unit", target.unit)),
      value != null && fact(`${percent(snapshot.coverage)} interval`, lower == null ? "needs more labs" : interval(lower, upper)),
      limitFact(target, fact)),
    why && toned(quality.tone, why),
    ahead && toned(ahead.tone, ahead.text),
    target.outlooks?.map((outlook, i) => outlookLine(outlook, periods[i])),
    target.score.verdict === "no skill" && toned("warning", target.score.summary),
    target.last_lab && toned("note", `Last lab ${labValue(target.last_lab, target.unit)}, sampled ${duration(now - instantOf(target.last_lab.sampled_at))} ago`),
    target.held && toned("warning", `${counted(target.held.length, "lab result")} held for review`));
}

function showTargets(snapshot, selected, now) {
  show(byId("targets"), snapshot.targets.map((target) => targetCard(target, snapshot, target === selected, now)));
}
