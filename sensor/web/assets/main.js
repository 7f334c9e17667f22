// Keeps the page up to date, and says so when it is not.

const POLL_SECONDS = 1;
const ANSWER_SECONDS = 5;
const LABS_SECONDS = 30;

class StatusPage {
  constructor({ zone, access, read_only_reason: readOnlyReason, max_upload_bytes: maxUpload }) {
    plantZone.changes = zone;
    this.history = new HistoryPanel();
    this.form = new LabForm((name) => this.saved(name));
    this.labs = new LabList(access !== "read-only", (lab) => this.form.open(this.snapshot, this.labs.target, lab));
    setUpUpload(maxUpload, () => this.saved(this.target.name));
    byId("lab-buttons").hidden = access === "read-only";
    show(byId("read-only"), readOnlyReason && sentence(readOnlyReason));
    for (const label of document.querySelectorAll(".token")) label.hidden = access !== "token";
    byId("enter-lab").addEventListener("click", () => this.form.open(this.snapshot, this.target));
    byId("targets").addEventListener("click", (event) => {
      const card = event.target.closest(".card");
      if (!card) return;
      show(byId("lab-outcome"));
      this.select(card.dataset.target);
    });
  }

  get target() {
    const name = remembered("target");
    return this.snapshot.targets.find((target) => target.name === name) ?? this.snapshot.targets[0];
  }

  select(name) {
    remember({ target: name });
    this.update(this.snapshot);
  }

  saved(name) {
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

    // Someone else's correction may change none of these, hence the timer among them.
    const tick = Math.floor(performance.now() / 1000 / LABS_SECONDS);
    const labs = JSON.stringify([target.name, target.labs, target.last_lab, target.held, snapshot.counters.labs, tick]);
    const labsChanged = labs !== this.labsSeen;
    this.labsSeen = labs;
    if (labsChanged) this.labs.load(target);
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
