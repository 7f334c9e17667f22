// The choice of a month's report.

const REPORT_MONTHS = 36;

function showReportLinks(now) {
  const today = new Date(wallOf(now) * 1000), choice = byId("report-month");
  show(choice, Array.from({ length: REPORT_MONTHS }, (_, back) => {
    const first = new Date(Date.UTC(today.getUTCFullYear(), today.getUTCMonth() - back));
    return el("option", { value: first.toISOString().slice(0, 7) }, `${MONTHS[first.getUTCMonth()]} ${first.getUTCFullYear()}`, back === 0 && ", so far");
  }));
  byId("report-page").href = `report?month=${choice.value}`;
  byId("report-table").href = `report.csv?month=${choice.value}`;
}
