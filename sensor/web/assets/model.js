// Why the estimate is where it is, and how far the model has earned trust.

const MAX_DRIVERS = 6;

const signed = (text) => (Number(text) > 0 ? `+${text}` : text);

function showDrivers(target) {
  const drivers = (target.drivers ?? []).filter((driver) => driver.effect !== 0).slice(0, MAX_DRIVERS);
  if (drivers.length === 0) {
    show(byId("drivers"), note(target.estimate?.value == null ? "There is no estimate to explain." : "No input moves this estimate: it rests on the lab results."));
    return;
  }
  const largest = Math.max(...drivers.map((driver) => Math.abs(driver.effect)));
  show(byId("drivers"),
    table([["Input", "name"], [el("span", { class: "poles" }, el("span", {}, "lowers"), el("span", {}, "raises")), "half"], [target.unit ?? "Effect", "figure"]],
      drivers.map(({ input, effect }) => [input, bar(effect / largest / 2, 0.5), signed(number(effect, largest / 5))])),
    note("How far each input moves the estimate, compared with that input at its usual level. These are patterns in the data, not proof of cause."));
}

function showTrust({ score, unit }, coverage) {
  const tone = { "no skill": "warning", losing: "alarm" }[score.verdict];
  const worst = Math.max(score.model.rmse, score.last_lab.rmse) || 1;
  const row = (name, { rmse }) => [name, bar(rmse / worst), withUnit(number(rmse), unit)];
  show(byId("trust"),
    el("p", { class: tone }, score.summary),
    score.model.rmse != null && score.last_lab.rmse != null && table([[`On the last ${counted(score.labs, "lab")}`], ["", "wide"], ["Error (RMSE)", "figure"]],
      [row("Estimates", score.model), row("Holding the last lab", score.last_lab)]),
    score.coverage != null && el("p", {}, el("b", {}, percent(score.coverage)), ` of labs fell inside their interval; the aim is ${percent(coverage)}.`));
}

function showForecasts({ forecasts, forecast_scores: scores, unit }) {
  const summary = (horizon) => scores?.find((score) => score.horizon === horizon)?.summary;
  byId("forecast-part").hidden = !forecasts;
  show(byId("forecasts"), forecasts && table([["In"], [unit ?? "Value", "figure"], ["Chance past the limit", "figure"], ["Record"]],
    forecasts.map(({ horizon, value, lower, upper, exceedance }) => [
      horizon, [number(value, upper - lower), lower != null && el("div", { class: "note" }, interval(lower, upper))],
      exceedance == null ? ABSENT : toned(chanceTone(exceedance), chance(exceedance)), toned("note", summary(horizon)),
    ])));
}

function showMembers({ members, unit }) {
  const heaviest = Math.max(1, ...(members ?? []).map((member) => Math.abs(member.weight ?? 0)));
  show(byId("members"), members
    ? table([["Member"], ["", "wide"], ["Weight", "figure"], [unit ? `RMSE, ${unit}` : "RMSE", "figure"]],
      members.map(({ name, weight, rmse }) => [name, bar(Math.abs(weight ?? 0) / heaviest), percent(weight), number(rmse)]))
    : note("There is no blend yet."));
}

function showFits({ fits, model, pinned, fitting }) {
  const outcome = (fit) => [
    toned(fit.outcome === "failed" && "warning", sentence(fit.outcome)), fit.id === model && el("b", {}, ", in use"),
    el("div", { class: "note" }, [fit.id, fit.trigger, fit.reason, ...(fit.dropped ?? [])].filter(Boolean).join(" · ")),
  ];
  show(byId("fits"),
    pinned && el("p", { class: "warning" }, `Model ${model} is pinned, so no refit takes over.`),
    fitting && note("A new model is being fitted."),
    fits
      ? table([["Fitted", "time"], ["Labs", "figure"], ["Outcome"]], fits.map((fit) => [dateTime(instantOf(fit.time)), `${fit.labs}`, outcome(fit)]))
      : note("No model has been fitted yet."));
}
