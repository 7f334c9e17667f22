// Keeps the page up to date, and says so when it is not.

const POLL_SECONDS = 1;
const ANSWER_SECONDS = 5;
const LABS_SECONDS = 30;

class StatusPage {
  constructor({ zone, access, analytes, read_only_reason: readOnlyReason, max_upload_bytes: maxUpload }) {
    plantZone.changes = zone;
    const unitOf = (name) => analytes.find((analyte) => analyte.name === name)?.unit, saved = (name) => this.saved(name);
    const outcomes = new Outcomes((change) => undo.open(change)), undo = new UndoForm(outcomes, saved);
    const form = new LabForm(analytes, outcomes, saved), upload = new UploadForm(maxUpload, unitOf, outcomes, saved);
    this.history = new HistoryPanel();
    this.labs = new LabList(unitOf, access === "read-only" ? {} : { onReview: (lab) => form.open(lab.target, lab), onUndo: outcomes.onUndo });
    this.analytes = analytes;
    show(byId("analyte"), analytes.map(({ name }) => el("option", { value: name }, name)));
    byId("lab-buttons").hidden = access === "read-only";
    show(byId("read-only"), readOnlyReason && sentence(readOnlyReason));
    for (const label of document.querySelectorAll(".token")) label.hidden = access !== "token";
    byId("enter-lab").addEventListener("click", () => form.open(this.labs.name));
    byId("upload-labs").addEventListener("click", () => upload.open());
    byId("analyte").addEventListener("change", () => this.select(byId("analyte").value));
    byId("report-month").addEventListener("change", () => showReportLinks(instantOf(this.snapshot.time)));
    byId("targets").addEventListener("click", (event) => {
      const card = event.target.closest(".card");
      if (card) this.select(card.dataset.target);
    });
  }

  get target() {
    const name = remembered("target");
    return this.snapshot.targets.find((target) => target.name === name) ?? this.snapshot.targets[0];
  }

  // select takes a target, or an input that the lab measures, which has only a list of results.
  select(name) {
    this.labInput = this.snapshot.targets.some((target) => target.name === name) ? null : name;
    if (!this.labInput) remember({ target: name });
    this.update(this.snapshot);
  }

  saved(name = this.labs.name) {
    this.labsSeen = null;
    this.select(name);
  }

  // showAges draws all that tells an age, which grows also while the daemon does not answer.
  showAges() {
    const { snapshot } = this, now = instantOf(snapshot.time) + (Date.now() - this.heardAt) / 1000;
    showTargets(snapshot, this.target, now);
    showInputs(snapshot, now);
    showSystem(snapshot, now);
  }

  update(snapshot) {
    if (snapshot !== this.snapshot) Object.assign(this, { snapshot, heardAt: Date.now() });
    const { target } = this, now = instantOf(snapshot.time);
    document.querySelector("main").hidden = false;
    byId("simulated").hidden = !snapshot.simulated;
    show(byId("plant"), snapshot.plant);
    show(byId("version"), snapshot.version);
    for (const id of ["clock", "lab-now"]) show(byId(id), `${dateTime(now)} ${zoneAt(now).name}`);
    for (const name of document.querySelectorAll(".target-name")) show(name, target.name);
    showNotices(snapshot);
    this.showAges();
    showDrivers(target);
    showTrust(target, snapshot.coverage);
    showForecasts(target);
    showMembers(target);
    showFits(target);
    showReportLinks(now);
    byId("analyte-choice").hidden = this.analytes.length === snapshot.targets.length;

    // Someone else's correction may change none of these, hence the timer among them.
    const tick = Math.floor(performance.now() / 1000 / LABS_SECONDS);
    const labs = JSON.stringify([target.name, this.labInput, target.labs, target.last_lab, target.held, snapshot.counters.labs, tick]);
    const labsChanged = labs !== this.labsSeen;
    this.labsSeen = labs;
    if (labsChanged) this.labs.load(this.labInput ?? target.name);
    this.history.update(snapshot, target, labsChanged);
  }
}

function showContact(error, last) {
  document.body.classList.toggle("lost", Boolean(error));
  byId("contact").className = error ? "tag alarm" : "tag";
  show(byId("contact"), error ? "No contact" : "Live");
  const alarmed = last?.notices?.some(({ tone }) => tone === "alarm");
  document.title = [error ? "No contact" : alarmed && "Alarm", last?.plant, "softsensor"].filter(Boolean).join(" · ");
  show(byId("lost"), error && [
    `No contact: ${error.message}. `, last && `Everything below is as it was at ${dateTime(instantOf(last.time))}. `, "The page keeps trying.",
  ]);
}

let page, setup, lost = false;

async function refresh() {
  try {
    if (!page || lost) {
      const current = await get("api/page", {}, ANSWER_SECONDS);
      // The daemon came back upgraded or with other settings.
      if (setup && JSON.stringify(current) !== JSON.stringify(setup)) location.reload();
      setup = current;
      page ??= new StatusPage(setup);
      page.labsSeen = null;
    }
    page.update(await get("api/status", {}, ANSWER_SECONDS));
    lost = false;
    showContact(null, page.snapshot);
  } catch (error) {
    lost = true;
    showContact(error, page?.snapshot);
  }
  setTimeout(refresh, POLL_SECONDS * 1000);
}

function start() {
  setUpTheme(() => page?.history.chart.plot?.redraw(false));
  refresh();
  setInterval(() => lost && page?.snapshot && page.showAges(), POLL_SECONDS * 1000);
}
