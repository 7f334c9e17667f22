// The trend panel: which period is shown, and when it is fetched again.

const PERIODS = [["Hour", HOUR], ["Day", DAY], ["Week", 7 * DAY], ["Month", 30 * DAY], ["Year", 365 * DAY], ["All", Infinity]];
const MAX_PERIOD = 50 * 365 * DAY;

// fanOf is the present estimate followed by the forecasts, or nothing without one.
function fanOf({ estimate, forecasts, glance }) {
  if (estimate?.value == null || glance.stale) return [];
  return [estimate, ...(forecasts ?? [])].filter(({ value }) => value != null)
    .map((point) => ({ ...point, kind: "forecast", time: instantOf(point.time), doubt: ["no skill", "losing"].includes(point.skill) && "no skill at this horizon" }));
}

class HistoryPanel {
  constructor() {
    this.chart = new TrendChart(byId("trend"), (from, to) => this.zoom(from, to), ({ time, from }) =>
      get("api/scored", { target: this.chart.view.target.name, at: isoOf(time), from: from ? isoOf(from) : "" }));
    byId("zoom").append(...zoomButtons(this.chart));
    byId("periods").addEventListener("click", ({ target: button }) => {
      if (button.value) this.choose(Number(button.value), null);
    });
    byId("to-now").addEventListener("click", () => this.choose(this.length, null));
    this.ticket = 0;
  }

  // choose shows `length` seconds up to `end`, or up to now and live when that is null.
  choose(length, end) {
    remember({ seconds: length, until: end && isoOf(end) });
    return this.setPeriod(length, end);
  }

  setPeriod(length, end) {
    Object.assign(this, { length, end });
    const worthwhile = PERIODS.filter(([, seconds]) => seconds >= 10 * this.snapshot.step_seconds);
    show(byId("periods"), worthwhile.map(([name, seconds]) =>
      el("button", { type: "button", value: seconds, "aria-pressed": `${seconds === length && end == null}` }, name)));
    byId("past").hidden = end == null;
    show(byId("past-end"), end != null && dateTime(end));
    return this.load(true);
  }

  zoom(from, to) {
    const live = to >= this.loadedAt, end = live ? this.loadedAt : to;
    const length = Math.round(Math.min(Math.max(end - from, 10 * this.snapshot.step_seconds), MAX_PERIOD));
    this.choose(length, live ? null : Math.round(Math.max(end, length)));
  }

  firstPeriod() {
    const length = Number(remembered("seconds")), end = instantOf(remembered("until"));
    if (length > 0) return [length, end > 0 ? end : null];
    // After an import, all that there is to see may lie some time back.
    const { snapshot, target } = this, quiet = target.last_lab ? instantOf(snapshot.time) - instantOf(target.last_lab.sampled_at) : 0;
    return [PERIODS.find(([, seconds]) => seconds >= Math.max(Math.min(300 * snapshot.step_seconds, 365 * DAY), target.estimate?.value == null ? 2 * quiet : 0))[1], null];
  }

  update(snapshot, target, labsChanged) {
    const sameTarget = target.name === this.target?.name, fan = JSON.stringify(fanOf(target).map(({ time, value }) => [time, value]));
    // A long period is costly to fetch, so it waits until it has moved by about a pixel.
    const moved = Math.abs(instantOf(snapshot.time) - this.loadedAt) >= Math.max(this.shown / 1000, snapshot.step_seconds / 4);
    const fanChanged = fan !== this.fan;
    Object.assign(this, { snapshot, target, fan });
    if (!this.length) return this.setPeriod(...this.firstPeriod());
    if (!sameTarget) return this.load(true);
    this.due ||= labsChanged || (this.end == null && (moved || (fanChanged && this.shown < 1000 * snapshot.step_seconds)));
    if (this.due && !this.loading) return this.load(false);
  }

  // load marks the chart as out of place while it fetches what a person `asked` for.
  async load(asked) {
    const { target, snapshot, length } = this, ticket = ++this.ticket, figure = byId("trend"), live = this.end == null;
    const now = instantOf(snapshot.time), end = this.end ?? now, start = Math.max(0, end - length);
    Object.assign(this, { loading: true, due: false, loadedAt: now });
    figure.classList.toggle("outdated", this.chart.view?.target.name !== target.name);
    if (asked) figure.setAttribute("aria-busy", "true");
    const answer = await get("api/trend", { target: target.name, from: isoOf(start), to: isoOf(end) }).catch((error) => ({ error }));
    if (ticket !== this.ticket) return;
    Object.assign(this, { loading: false, due: Boolean(answer.error) });
    figure.removeAttribute("aria-busy");
    show(byId("trend-error"), answer.error && `The trend could not be loaded: ${answer.error.message}`);
    if (answer.error) return;
    figure.classList.remove("outdated");
    const earliest = Math.min(answer.trend.times[0] ?? end, answer.labs.times[0] ?? end, end - 10 * snapshot.step_seconds);
    const from = length === Infinity ? earliest : start;
    this.shown = end - from;
    // The margins keep a lab at either end whole, and the future takes at most a third of the chart.
    const margin = this.shown / 150, fan = live ? fanOf(target) : [];
    const ahead = Math.max(0, Math.min((fan.at(-1)?.time ?? now) - now, this.shown / 2));
    this.chart.draw({
      ...answer, target, fan, coverage: snapshot.coverage, now: live ? now : null,
      from: from - (length === Infinity ? margin : 0), to: end + (live ? ahead + margin : 0),
    });
  }
}
