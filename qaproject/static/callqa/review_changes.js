// What people write on a sheet: a verdict on a finding, and notes. Nothing that was typed is dropped without a word.
(() => {
  const byId = (id) => document.getElementById(id);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const chosen = () => document.querySelector(".finding[data-kind][aria-pressed=true]");

  // The finding in the editor. `changed` means that its turns or its reason differ from what was last sent.
  let open = null;

  function save(verdict) {
    const { kind, key, ticked } = open;
    if (verdict === "withdraw") [open.ticked, byId("why").value] = [[], ""];
    Object.assign(open, { verdict: verdict === "withdraw" ? undefined : verdict, changed: false });
    const values = { kind, key, verdict, turns: ticked.join(" "), why: byId("why").value };
    htmx.ajax("POST", byId("editor").dataset.url, { source: byId("editor"), values, swap: "none" });
  }

  // Once there is a verdict, its turns and its reason save themselves.
  const saveChanges = () => open?.changed && open.verdict && save(open.verdict);

  function draw() {
    const editor = byId("editor");
    if (!editor) return;
    editor.hidden = !open;
    if (!open) return all(".tick").forEach((tick) => tick.remove());
    byId("editor-title").textContent = open.name;
    for (const button of editor.querySelectorAll("button[value]")) {
      button.hidden = button.value === "withdraw" ? !open.verdict : button.dataset.for !== open.kind;
      if (button.dataset.for) button.ariaPressed = button.value === open.verdict;
    }
    for (const turn of all(".turn")) {
      const tick = turn.querySelector(".tick") ?? Object.assign(document.createElement("input"), { type: "checkbox" });
      const number = turn.dataset.turn;
      Object.assign(tick, { className: "tick", value: number, ariaLabel: `Turn ${number} shows it`, checked: open.ticked.includes(number) });
      if (!tick.isConnected) turn.querySelector(".aside").append(tick);
    }
  }

  function load(row) {
    const { kind, finding: key, verdict, ticked, why } = row.dataset;
    open = { kind, key, verdict, name: row.querySelector("strong").textContent, ticked: ticked ? ticked.split(" ") : [] };
    byId("why").value = why ?? "";
  }

  // A reason that was never given a verdict moves to the note box.
  function close() {
    saveChanges();
    const why = open && !open.verdict && byId("why").value.trim();
    if (why) byId("note").value = `${byId("note").value}\n${open.name}: ${why}`.trim();
    open = null;
  }

  document.addEventListener("review:finding", () => {
    close();
    if (chosen()) load(chosen());
    draw();
  });

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    // Withdrawing a tag that a person added takes its row away.
    if (!chosen()) open = null;
    // The server may have added the judge's turns, or masked the reason.
    if (target.id === "findings" && open && !open.changed && chosen()?.dataset.verdict === open.verdict) load(chosen());
    draw();
  });

  document.addEventListener("click", ({ target, detail }) => {
    const button = target.closest("#editor button");
    if (button?.value && detail < 2) save(button.value);
    if (button?.matches("[data-done]")) chosen()?.click();
  });

  document.addEventListener("input", ({ target }) => {
    if (!target.matches(".tick, #why")) return;
    Object.assign(open, { changed: true, ticked: all(".tick:checked").map((tick) => tick.value) });
    if (target.matches(".tick")) saveChanges();
  });

  document.addEventListener("focusout", ({ target, relatedTarget }) => {
    if (target.id === "why" && !relatedTarget?.closest("#editor button[value]")) saveChanges();
  });

  const sendNote = () => byId("note")?.value.trim() && byId("note-form").requestSubmit();

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Escape" && !target.matches("input:not(.tick), textarea") && !document.querySelector("dialog[open]")) chosen()?.click();
    if (key !== "Enter" || event.shiftKey || event.isComposing || !target.matches("#note, #why")) return;
    event.preventDefault();
    if (target.id === "note") sendNote();
    target.blur();
  });

  // Hands the keys back to the sheet.
  document.addEventListener("submit", ({ target }) => target.matches(".add-tag") && document.activeElement.blur());

  // The box is emptied as its note is sent, by itself or with a mark, and gets the note back if that fails.
  document.addEventListener("htmx:configRequest", (event) => {
    if (event.target.id === "note-form" && !byId("note").value.trim()) event.preventDefault();
  });
  document.addEventListener("htmx:beforeSend", ({ detail: { requestConfig, xhr } }) => {
    const [box, shared, sent] = [byId("note"), byId("shared"), requestConfig.parameters.note];
    if (sent) [box.value, shared.checked] = ["", false];
    xhr.addEventListener("loadend", () => {
      if (xhr.status === 200) return;
      if (sent) box.value = `${sent}\n${box.value}`.trim();
      if (open && requestConfig.elt.id === "editor") Object.assign(open, { verdict: chosen()?.dataset.verdict, changed: false });
    });
  });

  const hasDraft = (selector) => all(selector).some((field) => field.value.trim());
  document.addEventListener("review:leaving", (event) => {
    if (hasDraft("[data-draft]") && !confirm("What you typed for the dispute has not been sent. Leave this call?")) {
      return event.preventDefault();
    }
    for (const field of all("[data-draft]")) field.value = "";
    close();
    chosen()?.click();
    sendNote();
  });
  addEventListener("beforeunload", (event) => {
    if (hasDraft("#note, [data-draft]") || (open?.changed && hasDraft("#why"))) event.preventDefault();
  });
})();
