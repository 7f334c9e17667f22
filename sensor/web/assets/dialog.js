// What every change shares: its dialog, the wait for the daemon, and the outcome.

// Outcomes lists the changes under way and what came of them. It stays in view, inside a dialog while one is open.
class Outcomes {
  // onUndo({ change, message }) is called for the outcome whose Undo was pressed.
  constructor(onUndo) {
    this.box = byId("lab-outcome");
    this.onUndo = onUndo;
  }

  place() {
    (document.querySelector("dialog[open]") ?? document.body).append(this.box);
  }

  // begin returns the line that will tell of a change. Earlier successes make room for it; failures wait to be read.
  begin(what) {
    for (const line of this.box.querySelectorAll(".settled")) line.remove();
    return this.box.appendChild(el("p", { class: "notice" }, `${what}…`));
  }

  end(line, tone, text, undoable) {
    const button = (name, act) => {
      const element = el("button", { type: "button" }, name);
      element.addEventListener("click", () => {
        line.remove();
        act?.();
      });
      return element;
    };
    line.className = `notice ${tone}`;
    line.replaceChildren(el("span", {}, text), el("span", { class: "buttons" }, undoable && button("Undo", () => this.onUndo(undoable)), button("Dismiss")));
  }
}

// ChangeDialog is a form that asks the daemon for something. It may be closed, and opened for
// another change, before the answer comes: each opening is then a visit of its own.
class ChangeDialog {
  constructor(id, outcomes, onSubmit) {
    this.dialog = byId(id);
    this.fields = this.dialog.querySelector("form").elements;
    this.errorLine = this.dialog.querySelector(".error");
    this.outcomes = outcomes;
    this.dialog.querySelector(".cancel").addEventListener("click", () => this.close());
    this.dialog.addEventListener("close", () => this.dialog.open || this.close()); // by the Escape key
    this.dialog.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.waiting) onSubmit(event.submitter?.value ?? "");
    });
  }

  open() {
    this.visit = {};
    this.wait(false);
    show(this.errorLine);
    this.dialog.showModal();
    this.outcomes.place();
  }

  close() {
    this.visit = null;
    this.fields.token.value = ""; // or the next person at this screen would have it
    this.dialog.close();
    this.outcomes.place();
  }

  wait(waiting) {
    this.waiting = waiting;
    this.dialog.setAttribute("aria-busy", waiting);
    // Closing cannot call back what has been sent.
    show(this.dialog.querySelector(".cancel"), waiting ? "Close" : "Cancel");
  }

  fail(text) {
    show(this.errorLine, text);
    this.errorLine.scrollIntoView({ block: "nearest" });
  }

  // ask returns the daemon's answer or { error }, and whether the person is still `here`.
  async ask(what, path, body) {
    const { visit } = this, line = this.outcomes.begin(what);
    this.wait(true);
    show(this.errorLine);
    const answer = await post(path, body, this.fields.token.value).catch((error) => ({ error }));
    const here = visit === this.visit;
    if (here) this.wait(false);
    return { ...answer, here, line };
  }

  // change sends a change and shows what came of it. It returns the receipt, or nothing after a failure.
  // onConflict() is called if the change no longer fits what is stored, and the person is still there.
  async change(what, path, body, onConflict) {
    const { here, line, error, ...receipt } = await this.ask(what, path, body);
    if (!error) {
      if (here) this.close();
      this.outcomes.end(line, receipt.warning ? "warning" : "settled", receipt.message, receipt.change > 0 && receipt);
      return receipt;
    }
    const cause = error instanceof NoAnswer ? "The daemon did not answer, so this may not be saved. It is safe to send it again." : `Not saved: ${error.message}`;
    if (here) {
      line.remove();
      if (error instanceof Conflict) await onConflict?.();
      this.fail(cause);
    } else {
      this.outcomes.end(line, "alarm", `${what}. ${cause}`);
    }
  }
}

class UndoForm {
  constructor(outcomes, onSaved) {
    this.dialog = new ChangeDialog("undo-dialog", outcomes, async () => {
      if (await this.dialog.change("Undoing", "api/undo", JSON.stringify({ change: this.change }))) onSaved();
    });
  }

  open({ change, message }) {
    this.change = change;
    show(byId("undo-what"), message);
    this.dialog.open();
  }
}
