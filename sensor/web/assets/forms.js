// Entering, correcting and uploading lab results.

// submits runs `send` for a dialog's form, and keeps the dialog open with the cause if that fails.
function submits(dialog, errorLine, send, onSaved) {
  let sending = false;
  dialog.querySelector(".cancel").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => show(errorLine));
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    show(errorLine);
    try {
      const { message } = await send(event.submitter?.value ?? "");
      dialog.close();
      show(byId("lab-outcome"), message);
      onSaved();
    } catch (error) {
      show(errorLine, error instanceof NoAnswer ? "The daemon did not answer, so this may not be saved. It is safe to send it again." : `Not saved: ${error.message}`);
    } finally {
      sending = false;
    }
  });
}

const fieldText = (rfc3339) => (rfc3339 ? isoOf(wallOf(instantOf(rfc3339))).slice(0, 16) : "");

class LabForm {
  constructor(onSaved) {
    this.fields = byId("lab-form").elements;
    byId("lab-form").addEventListener("input", () => this.arrange());
    submits(byId("lab-dialog"), byId("lab-error"), (action) => this.send(action), () => onSaved(this.fields.quantity.value));
  }

  // open starts a new result for `target`, or revises `lab`.
  open(snapshot, target, lab) {
    const { fields } = this;
    Object.assign(this, { lab, targets: snapshot.targets });
    show(fields.quantity, this.targets.map(({ name }) => el("option", { value: name }, name)));
    fields.quantity.value = target.name;
    fields.result.value = lab ? labValue(lab) : "";
    fields.sample.value = lab?.id ?? "";
    // A new result starts with no time: a default of "now" would be saved by mistake.
    fields.sampled_at.value = fieldText(lab?.sampled_at);
    fields.sampled_from.value = fieldText(lab?.sampled_from);
    fields.composite.checked = Boolean(lab?.sampled_from);
    fields.occurrence.value = "";
    fields.quantity.disabled = fields.sample.disabled = Boolean(lab);
    const held = lab?.status === "held";
    show(byId("lab-title"), held ? "Review a held result" : lab ? "Correct a result" : "Enter a lab result");
    show(byId("lab-held"), held && lab.note);
    show(byId("lab-save"), lab ? "Save correction" : "Save");
    byId("lab-accept").hidden = !held;
    byId("lab-void").hidden = !lab || lab.status === "void";
    this.arrange();
    byId("lab-dialog").showModal();
  }

  // candidates lists the instants that a time field may mean. An untouched one keeps its seconds.
  candidates(name) {
    const text = this.fields[name].value;
    if (!text) return [];
    if (text === fieldText(this.lab?.[name])) return [this.lab[name]];
    return instantsAt(instantOf(`${text}Z`)).map(isoOf);
  }

  arrange() {
    const { quantity, composite, sampled_from: from, occurrence } = this.fields;
    const { unit } = this.targets.find(({ name }) => name === quantity.value);
    show(byId("lab-unit"), unit && `in ${unit}`);
    // Accepting would keep the old value, not the one just typed over it.
    byId("lab-accept").disabled = Boolean(this.lab) && this.fields.result.value !== labValue(this.lab);
    from.required = composite.checked;
    byId("lab-from").hidden = !composite.checked;
    occurrence.required = this.candidates("sampled_at").length > 1 || (composite.checked && this.candidates("sampled_from").length > 1);
    byId("lab-repeated").hidden = !occurrence.required;
  }

  time(name) {
    const candidates = this.candidates(name);
    if (candidates.length === 0) throw new Error(`the plant's clocks never showed ${this.fields[name].value.replace("T", " ")}: check the time`);
    return candidates[candidates.length > 1 ? this.fields.occurrence.value : 0];
  }

  send(action) {
    const { fields, lab } = this;
    const entry = { action, target: fields.quantity.value, id: lab ? lab.id : fields.sample.value, revises: lab?.sampled_at };
    if (!action) {
      entry.value = fields.result.value;
      entry.sampled_at = this.time("sampled_at");
      if (fields.composite.checked) entry.sampled_from = this.time("sampled_from");
    }
    return post("api/labs", JSON.stringify(entry), fields.token.value);
  }
}

function setUpUpload(maxBytes, onSaved) {
  const { file, token } = byId("upload-form").elements;
  byId("upload-labs").addEventListener("click", () => {
    file.value = "";
    byId("upload-dialog").showModal();
  });
  submits(byId("upload-dialog"), byId("upload-error"), () => {
    const [chosen] = file.files;
    // A browser loses the daemon's own refusal when it comes in mid-upload.
    if (chosen.size > maxBytes) throw new Error(`the file is larger than ${bytes(maxBytes)}: split it, or use softsensor import`);
    return post(`api/labs/file?${new URLSearchParams({ name: chosen.name })}`, chosen, token.value);
  }, onSaved);
}
