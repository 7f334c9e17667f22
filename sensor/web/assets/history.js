// The trend panel: which period is shown, and when it is fetched again.

const PERIODS = [["Hour", HOUR], ["Day", DAY], ["Week", 7 * DAY], ["Month", 30 * DAY], ["Year", 365 * DAY], ["All", Infinity]];
const MAX_PERIOD = 50 * 365 * DAY;

class HistoryPanel {
  constructor() {
    this.chart = new TrendChart(byId("trend"), (from, to) => this.zoom(from, to));
    byId("zoom").append(...zoomButtons(this.chart));
    byId("periods").addEventListener("click", ({ target: button }) => {
      if (button.value) this.choose(Number(button.value), null);
    });
    this.ticket = 0;
  }

  // choose shows `length` seconds up to `end`, or up to now and live when that is null.
  choose(length, end) {
    Object.assign(this, { length, end });
    const worthwhile = PERIODS.filter(([, seconds]) => seconds >= 10 * this.snapshot.step_seconds);
    show(byId("periods"), worthwhile.map(([name, seconds]) =>
      el("button", { type: "button", value: seconds, "aria-pressed": `${seconds === length && end == null}` }, name)));
    return this.load();
  }

  zoom(from, to) {
    const length = Math.min(Math.max(to - from, 10 * this.snapshot.step_seconds), MAX_PERIOD);
    this.choose(length, to >= instantOf(this.snapshot.time) ? null : Math.max(to, length));
  }

  update(snapshot, target, labsChanged) {
    const sameTarget = target.name === this.target?.name;
    Object.assign(this, { snapshot, target });
    if (!this.length) return this.choose(PERIODS.find(([, seconds]) => seconds >= Math.min(300 * snapshot.step_seconds, 365 * DAY))[1], null);
    if (!sameTarget) return this.load();
    // A long period is costly to fetch, so it waits until it has moved by about a pixel.
    const moved = Math.abs(instantOf(snapshot.time) - this.loadedAt) >= Math.max(this.shown / 1000, snapshot.step_seconds / 4);
    this.due ||= labsChanged || (this.end == null && moved);
    if (this.due && !this.loading) return this.load();
  }

  async load() {
    const { target, snapshot, length } = this, ticket = ++this.ticket;
    const now = instantOf(snapshot.time), end = this.end ?? now, start = Math.max(0, end - length);
    Object.assign(this, { loading: true, due: false, loadedAt: now });
    const answer = await get("api/trend", { target: target.name, from: isoOf(start), to: isoOf(end) }).catch((error) => ({ error }));
    if (ticket !== this.ticket) return;
    Object.assign(this, { loading: false, due: Boolean(answer.error) });
    show(byId("trend-error"), answer.error && `The trend could not be loaded: ${answer.error.message}`);
    byId("trend").hidden = Boolean(answer.error) && this.chart.view?.target.name !== target.name;
    if (answer.error) return;
    const earliest = Math.min(answer.trend.times[0] ?? end, answer.labs.times[0] ?? end, end - 10 * snapshot.step_seconds);
    const from = length === Infinity ? earliest : start;
    this.shown = end - from;
    // The margins keep a lab at either end whole.
    const margin = this.shown / 150;
    this.chart.draw({ ...answer, target, coverage: snapshot.coverage, from: from - (length === Infinity ? margin : 0), to: end + (this.end == null ? margin : 0) });
  }
}
