// Uploading a lab file: first its plan, then, if the person agrees, the change.

const OUTCOME_TONES = { refused: "alarm", replaced: "warning", removed: "warning", held: "warning" };
const QUESTIONS = { sheet: "Sheet", date_order: "Order of the dates" };

function resultCell(lab, unit, other) {
  if (!lab) return ABSENT;
  const sampled = instantOf(lab.sampled_at);
  return [
    toned(lab.status === "void" && "void", labValue(lab, unit)),
    el("div", { class: "note" }, [
      lab.status === "void" && "void",
      lab.sampled_from ? `${duration(sampled - instantOf(lab.sampled_from))} composite` : other?.sampled_from && "grab",
      other && other.sampled_at !== lab.sampled_at && dateTime(sampled),
    ].filter(Boolean).join(", ")),
  ];
}

// planTable shows rows of a plan, or of a past change, with the headings of its old and new columns.
function planTable({ rows, total }, unitOf, [before, after]) {
  return [
    table([[rows[0]?.outcome && "Outcome"], ["Sample"], [before, "figure"], [after, "figure"]], rows.map(({ outcome, why, old, new: fresh }) => {
      const { target, id, sampled_at: at } = fresh ?? old;
      return [
        outcome && toned(OUTCOME_TONES[outcome], sentence(outcome)),
        [`${target}, `, instantOf(at) > 0 ? dateTime(instantOf(at)) : "no time", id && `, ${id}`, why && el("div", { class: "note" }, sentence(why))],
        resultCell(old, unitOf(target), fresh), resultCell(fresh, unitOf(target), old),
      ];
    })),
    total > rows.length && note(`${counted(total - rows.length, "more row")} ${total - rows.length === 1 ? "is" : "are"} not listed.`),
  ];
}

class UploadForm {
  constructor(maxBytes, unitOf, outcomes, onSaved) {
    Object.assign(this, { maxBytes, unitOf, onSaved });
    this.dialog = new ChangeDialog("upload-dialog", outcomes, () => (this.plan ? this.store() : this.preview()));
    const { file, token } = this.dialog.fields;
    byId("upload-form").addEventListener("change", ({ target: field }) => {
      if (field !== file && !(field.name in QUESTIONS)) return;
      if (field === file) this.forgetAnswers();
      this.showPlan({});
      if (file.files.length > 0 && (token.value || token.closest("[hidden]"))) this.preview();
    });
  }

  open() {
    this.dialog.fields.file.value = "";
    this.forgetAnswers();
    this.showPlan({});
    this.dialog.open();
  }

  forgetAnswers() {
    byId("upload-questions").replaceChildren();
  }

  path(more) {
    const answers = [...byId("upload-questions").querySelectorAll("select")].map(({ name, value }) => [name, value]);
    return `api/labs/file?${new URLSearchParams({ name: this.dialog.fields.file.files[0].name, ...Object.fromEntries(answers), ...more })}`;
  }

  async preview() {
    const [file] = this.dialog.fields.file.files, path = this.path({ preview: true }), ticket = (this.ticket = {});
    // A browser loses the daemon's own refusal when it comes in mid-upload.
    if (file.size > this.maxBytes) return this.dialog.fail(`The file is larger than ${bytes(this.maxBytes)}: split it, or use softsensor import.`);
    const { here, line, error, ...answer } = await this.dialog.ask(`Reading ${file.name}`, path, file);
    line.remove();
    if (!here || ticket !== this.ticket) return;
    if (error) return this.dialog.fail(`Nothing was stored: ${error.message}`);
    if (answer.question) this.addQuestion(answer.question);
    this.showPlan(answer);
  }

  addQuestion({ setting, choices, chosen }) {
    if (this.dialog.fields[setting]) return;
    byId("upload-questions").append(el("label", {}, QUESTIONS[setting], el("select", { name: setting, required: "" },
      el("option", { value: "" }, "Choose"), choices.map(({ value, text }) => el("option", { value, selected: value === chosen && "" }, text)))));
  }

  showPlan({ message, plan, account }) {
    this.plan = plan?.changes > 0 ? plan : null;
    byId("upload-plan").replaceChildren(...nodesOf([
      message && el("p", { class: `notice ${!plan || plan.needs_replace || plan.rows[0]?.outcome === "refused" ? "warning" : "guidance"}` }, el("b", {}, message)),
      plan?.doubts?.map((doubt) => el("p", { class: "warning" }, doubt)),
      plan && el("div", { class: "rows" }, planTable(plan, this.unitOf, ["Stored now", "In the file"])),
      account && el("details", {}, el("summary", {}, "How the file was read"), el("p", { class: "note account" }, account)),
      this.plan?.needs_replace && el("label", {}, el("input", { type: "checkbox", name: "replace", required: "" }), " I have checked that this is the right file and sheet"),
    ]));
    show(byId("upload-save"), this.plan ? `Store ${counted(plan.changes, "result")}` : "Check the file");
    byId("upload-save").hidden = Boolean(plan) && !this.plan;
  }

  async store() {
    const [file] = this.dialog.fields.file.files;
    const path = this.path({ replace: this.plan.needs_replace, stake: this.plan.stake });
    if (await this.dialog.change(`Storing ${file.name}`, path, file, () => this.preview())) this.onSaved();
  }
}
