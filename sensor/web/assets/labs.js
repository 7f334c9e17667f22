// The list of lab results, held ones first, and the record of changes.

const LAB_PAGE = 10;
const LAB_STATES = { held: "held for review", void: "void" };

class LabList {
  // onReview(lab) and onUndo({ change, message }) are called for a pressed button; a read-only list has neither.
  constructor(unitOf, { onReview, onUndo }) {
    Object.assign(this, { unitOf, editable: Boolean(onReview), limit: LAB_PAGE, ticket: 0 });
    byId("labs").addEventListener("click", ({ target: button }) => {
      if (button.dataset.row) onReview(this.labs[button.dataset.row]);
    });
    byId("changes").addEventListener("click", ({ target: button }) => {
      if (button.dataset.row) onUndo({ change: this.changes[button.dataset.row].number, message: sentence(this.changes[button.dataset.row].what) });
    });
    byId("older-labs").addEventListener("click", () => {
      this.limit *= 4;
      this.load(this.name);
    });
    byId("labs-until").addEventListener("change", () => {
      this.limit = LAB_PAGE;
      this.load(this.name);
    });
  }

  async load(name) {
    if (name !== this.name) {
      this.limit = LAB_PAGE;
      show(byId("labs"), note("Loading…"));
    }
    this.name = byId("analyte").value = name;
    show(byId("analyte-name"), name);
    const ticket = ++this.ticket, until = byId("labs-until").value;
    const [answer, changes] = await Promise.all([get("api/labs", { target: name, limit: this.limit, until }), get("api/changes")])
      .catch((error) => [{ error }]);
    if (ticket !== this.ticket) return;
    if (answer.error) {
      show(byId("labs"), el("p", { class: "warning" }, `The results could not be loaded: ${answer.error.message}`));
      return;
    }
    Object.assign(this, { labs: answer.labs, changes });
    byId("older-labs").hidden = answer.labs.length >= answer.total;
    show(byId("labs"), this.labs.length
      ? table([["Sampled"], ["Result", "figure"], [""], [""]], this.labs.map((lab, row) => this.cells(lab, row)))
      : note(until ? "There are no results up to that day." : "There are no results yet."));
    show(byId("changes"), changes.length ? changes.map((change, row) => this.change(change, row)) : note("Nobody has changed anything."));
  }

  cells(lab, row) {
    const sampled = instantOf(lab.sampled_at), held = lab.status === "held", verb = held ? "Review" : "Edit";
    return [
      [dateTime(sampled), lab.id && toned("note", lab.id)],
      toned(lab.status === "void" && "void", labValue(lab, this.unitOf(lab.target))),
      [
        LAB_STATES[lab.status] && toned(held ? "warning" : "note", LAB_STATES[lab.status]),
        lab.sampled_from && toned("note", `${duration(sampled - instantOf(lab.sampled_from))} composite`),
        lab.status === "void" && lab.note && el("div", { class: "note" }, sentence(lab.note)),
      ],
      this.editable && el("button", { type: "button", "data-row": row, "aria-label": `${verb} the result sampled ${dateTime(sampled)}` }, verb),
    ];
  }

  change({ time, origin, what, labs, undoable, undone }, row) {
    return el("div", { class: "change" },
      el("div", {}, el("div", { class: "note" }, `${dateTime(instantOf(time))} · ${origin}`, undone && " · undone"), toned(undone && "void", sentence(what)),
        labs?.length > 1 && el("details", {}, el("summary", {}, "Before and after"), planTable({ rows: labs }, this.unitOf, ["Before", "After"]))),
      this.editable && undoable && el("button", { type: "button", "data-row": row }, "Undo"));
  }
}
