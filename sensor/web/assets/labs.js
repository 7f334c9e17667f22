// The list of lab results, held ones first, and the record of changes.

const LAB_PAGE = 10;
const LAB_STATES = { held: "held for review", void: "void" };

class LabList {
  // onReview(lab) is called for the result whose button was pressed.
  constructor(editable, onReview) {
    Object.assign(this, { editable, limit: LAB_PAGE, ticket: 0 });
    byId("labs").addEventListener("click", ({ target: button }) => {
      if (button.dataset.row) onReview(this.labs[button.dataset.row]);
    });
    byId("older-labs").addEventListener("click", () => {
      this.limit *= 4;
      this.load(this.target);
    });
  }

  async load(target) {
    if (target.name !== this.target?.name) this.limit = LAB_PAGE;
    this.target = target;
    const ticket = ++this.ticket;
    const [answer, changes] = await Promise.all([get("api/labs", { target: target.name, limit: this.limit }), get("api/changes")])
      .catch((error) => [{ error }]);
    if (ticket !== this.ticket) return;
    if (answer.error) {
      show(byId("labs"), el("p", { class: "warning" }, `The results could not be loaded: ${answer.error.message}`));
      return;
    }
    this.labs = answer.labs;
    byId("older-labs").hidden = answer.labs.length >= answer.total;
    show(byId("labs"), this.labs.length
      ? table([["Sampled"], ["Result", "figure"], [""], [""]], this.labs.map((lab, row) => this.cells(lab, row)))
      : note("There are no results yet."));
    show(byId("changes"), changes.length
      ? table([["When and from where", "time"], ["What"]], changes.map(({ time, origin, what }) =>
        [[dateTime(instantOf(time)), el("div", { class: "note" }, origin)], what]))
      : note("Nobody has changed anything."));
  }

  cells(lab, row) {
    const sampled = instantOf(lab.sampled_at), held = lab.status === "held", verb = held ? "Review" : "Edit";
    return [
      [dateTime(sampled), lab.id && toned("note", lab.id)],
      toned(lab.status === "void" && "void", labValue(lab, this.target.unit)),
      [
        LAB_STATES[lab.status] && toned(held ? "warning" : "note", LAB_STATES[lab.status]),
        lab.sampled_from && toned("note", `${duration(sampled - instantOf(lab.sampled_from))} composite`),
      ],
      this.editable && el("button", { type: "button", "data-row": row, "aria-label": `${verb} the result sampled ${dateTime(sampled)}` }, verb),
    ];
  }
}
