// What an operator sees first: whatever is wrong, and each target's estimate.

// A bare "good" beside a number would be taken for a word on the effluent.
const QUALITY_NAMES = { good: "Good estimate", uncertain: "Uncertain estimate", bad: "No estimate", waiting: "Waiting" };
const QUALITY_TONES = { uncertain: "warning", bad: "alarm" };

function showNotices(snapshot) {
  const notice = (tone, ...text) => el("p", { class: `notice ${tone}` }, text);
  show(byId("notices"),
    snapshot.stalled && notice("alarm", el("b", {}, "Estimating has stopped. "), "The daemon answers, but makes no new estimates."),
    (snapshot.alarms ?? []).filter((alarm) => alarm.active).map((alarm) => notice("alarm",
      el("b", {}, alarm.since ? `Alarm since ${dateTime(instantOf(alarm.since))}: ` : "Alarm: "), alarm.message || alarm.name)),
    (snapshot.problems ?? []).map((problem) => notice("warning", problem)));
}

// chance never claims certainty, which no estimate has.
const chance = (p) => (p < 0.01 ? "under 1%" : p > 0.99 ? "over 99%" : percent(p));

function targetCard(target, snapshot, selected, staleSeconds) {
  const estimate = target.estimate ?? { quality: "waiting", reason: "no frame has closed yet" };
  const { value, lower, upper, exceedance, age_seconds: age } = estimate;
  const stale = age > staleSeconds;
  const tone = stale ? "alarm" : QUALITY_TONES[estimate.quality] ?? "";
  const over = value > target.limit;
  const fact = (name, text, factTone) => el("span", { class: "fact" }, toned("note", name), el("b", { class: factTone }, text));
  return el("button", { type: "button", class: stale ? "card stale" : "card", "data-target": target.name, "aria-pressed": `${selected}` },
    el("span", { class: "title" },
      el("b", {}, target.name),
      toned(`tag ${tone}`, stale ? "Out of date" : QUALITY_NAMES[estimate.quality]),
      age != null && toned("note", `${duration(age)} old`)),
    el("span", { class: "numbers" },
      el("span", {}, toned(over ? "value alarm" : "value", number(value, upper - lower)), " ", toned("unit", target.unit)),
      value != null && fact(`${percent(snapshot.coverage)} interval`, lower == null ? "needs more labs" : interval(lower, upper)),
      exceedance != null
        ? fact(`Chance above limit of ${target.limit}`, chance(exceedance), exceedance >= 0.5 ? "alarm" : exceedance >= 0.25 && "warning")
        : target.limit != null && fact("Limit", `${target.limit}`, over && "alarm")),
    estimate.reason && toned(tone, estimate.reason),
    target.last_lab && toned("note",
      `Last lab ${labValue(target.last_lab, target.unit)}, sampled ${duration(instantOf(snapshot.time) - instantOf(target.last_lab.sampled_at))} ago`),
    target.held && toned("warning", `${counted(target.held.length, "lab result")} held for review`));
}

function showTargets(snapshot, selected, staleSeconds) {
  show(byId("targets"), snapshot.targets.map((target) => targetCard(target, snapshot, target === selected, staleSeconds)));
}
