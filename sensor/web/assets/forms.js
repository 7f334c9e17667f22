// Entering and correcting one lab result.

const fieldText = (rfc3339) => (rfc3339 ? isoOf(wallOf(instantOf(rfc3339))).slice(0, 16) : "");

const LAB_TITLES = { held: "Review a held result", void: "This result is void" };

class LabForm {
  // analytes are all that the lab measures. onSaved(name) follows a change to one of them.
  constructor(analytes, outcomes, onSaved) {
    Object.assign(this, { analytes, onSaved });
    this.dialog = new ChangeDialog("lab-dialog", outcomes, (action) => this.send(action));
    this.fields = this.dialog.fields;
    show(this.fields.quantity, analytes.map(({ name }) => el("option", { value: name }, name)));
    this.fields.quantity.addEventListener("input", () => { this.fields.composite.checked = this.analyte.composite_seconds > 0; });
    byId("lab-form").addEventListener("input", () => this.arrange());
  }

  get analyte() {
    return this.analytes.find(({ name }) => name === this.fields.quantity.value);
  }

  // open starts a new result for the analyte of that name, or revises `lab`.
  open(name, lab) {
    const { fields } = this, held = lab?.status === "held", isVoid = lab?.status === "void";
    const dropped = isVoid && Boolean(lab.note); // by the screening, which only accepting overrules
    this.lab = lab;
    fields.quantity.value = name;
    fields.result.value = lab ? labValue(lab) : "";
    fields.sample.value = lab?.id ?? "";
    // A new result starts with no time: a default of "now" would be saved by mistake.
    fields.sampled_at.value = fieldText(lab?.sampled_at);
    // The usual start is left out, so that it follows a corrected end.
    const usual = lab?.sampled_from && instantOf(lab.sampled_at) - instantOf(lab.sampled_from) === this.analyte.composite_seconds;
    fields.sampled_from.value = usual ? "" : fieldText(lab?.sampled_from);
    fields.composite.checked = lab ? Boolean(lab.sampled_from) : this.analyte.composite_seconds > 0;
    fields.occurrence.value = "";
    fields.quantity.disabled = fields.sample.disabled = Boolean(lab);
    show(byId("lab-title"), lab ? LAB_TITLES[lab.status] ?? "Correct a result" : "Enter a lab result");
    show(byId("lab-state"), held && lab.note, isVoid && (lab.note ? sentence(lab.note) : "It was withdrawn, and counts nowhere. Saving brings it back."));
    show(byId("lab-save"), isVoid && !dropped ? "Bring it back" : lab ? "Save correction" : "Save");
    byId("lab-accept").hidden = !held && !dropped;
    byId("lab-void").hidden = !lab || isVoid;
    this.opened = this.typed;
    this.arrange();
    this.dialog.open();
  }

  // candidates lists the instants that a time field may mean. An untouched one keeps its seconds.
  candidates(name) {
    const text = this.fields[name].value;
    if (!text) return [];
    if (text === fieldText(this.lab?.[name])) return [this.lab[name]];
    return instantsAt(instantOf(`${text}Z`)).map(isoOf);
  }

  get typed() {
    const { result, sampled_at: at, composite, sampled_from: from } = this.fields;
    return JSON.stringify([result.value, at.value, composite.checked && from.value]);
  }

  get edited() {
    return Boolean(this.lab) && this.typed !== this.opened;
  }

  arrange() {
    const { composite, sampled_from: from, occurrence } = this.fields, { unit, composite_seconds: usual } = this.analyte;
    show(byId("lab-unit"), unit && `in ${unit}`);
    show(byId("lab-accept"), this.edited ? "Save and accept" : "Accept as it is");
    show(byId("lab-usual"), usual > 0 && `Leave it empty for the usual ${duration(usual)}.`);
    from.required = composite.checked && !usual;
    byId("lab-from").hidden = !composite.checked;
    occurrence.required = this.candidates("sampled_at").length > 1 || (composite.checked && this.candidates("sampled_from").length > 1);
    byId("lab-repeated").hidden = !occurrence.required;
  }

  time(name) {
    const candidates = this.candidates(name);
    if (candidates.length === 0) throw new RangeError(`the plant's clocks never showed ${this.fields[name].value.replace("T", " ")}: check the time`);
    return candidates[candidates.length > 1 ? this.fields.occurrence.value : 0];
  }

  entry(action) {
    const { fields, lab } = this;
    const entry = { action, target: fields.quantity.value, id: lab ? lab.id : fields.sample.value, revises: lab?.sampled_at, seen: lab?.revision };
    if (action === "void" || (action === "accept" && !this.edited)) return entry;
    const at = this.time("sampled_at");
    Object.assign(entry, { value: fields.result.value, sampled_at: at });
    if (fields.composite.checked && fields.sampled_from.value) entry.sampled_from = this.time("sampled_from");
    // Among composites, a grab is a sample that starts when it ends.
    if (!fields.composite.checked && this.analyte.composite_seconds > 0) entry.sampled_from = at;
    return entry;
  }

  async send(action) {
    let entry;
    try {
      entry = this.entry(action);
    } catch (error) {
      return this.dialog.fail(`Not saved: ${error.message}`);
    }
    const what = `${action === "void" ? "Voiding" : "Saving"} ${entry.target} ${this.fields.result.value} sampled ${dateTime(instantOf(entry.sampled_at ?? entry.revises))}`;
    await this.dialog.change(what, "api/labs", JSON.stringify(entry));
    this.onSaved(entry.target); // also after a refusal, whose cause may be a change that the list lacks
  }
}
