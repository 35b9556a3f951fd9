// A transcript's behaviour: evidence, the recording and corrections.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const turn = (number) => document.getElementById(`turn-${number}`);
  const recording = () => document.getElementById("recording");
  let current = null;
  let shown = null;

  function visit(number) {
    if (!turn(number)) return;
    current = number;
    turn(number).focus({ preventScroll: true });
    turn(number).scrollIntoView({ block: "nearest" });
  }

  function highlight(finding) {
    shown = finding;
    for (const each of all(".turn.evidence")) each.classList.remove("evidence");
    for (const each of all("[data-turns][aria-pressed]")) each.ariaPressed = each === finding;
    const numbers = (finding?.dataset.turns.match(/\d+/g) ?? []).map(Number).filter(turn);
    for (const number of numbers) turn(number).classList.add("evidence");
    return numbers;
  }

  function showEvidence(finding) {
    const numbers = highlight(finding);
    document.dispatchEvent(new Event("review:finding"));
    if (!numbers.length) return;
    current = numbers[0];
    turn(current).scrollIntoView({ block: "nearest" });
  }

  function stepThroughEvidence(step) {
    const findings = all(".finding[aria-pressed]");
    const here = findings.findIndex((each) => each.ariaPressed === "true");
    const next = findings.at((Math.max(here, step < 0 ? 0 : -1) + step) % findings.length);
    next?.focus();
    showEvidence(next);
  }

  function play(button) {
    if (button) recording().currentTime = Number(button.dataset.start);
    // A recording that cannot load reports that through its error event.
    recording().play().catch(() => {});
  }

  function closeCorrection() {
    const form = document.querySelector("#transcript .correction");
    const number = form?.elements.turn.value;
    form?.remove();
    if (form) visit(Number(number));
  }

  function openCorrection(number) {
    const template = document.getElementById("correction");
    if (!template || !turn(number)) return;
    closeCorrection();
    current = number;
    const form = template.content.firstElementChild.cloneNode(true);
    form.elements.turn.value = number;
    form.elements.text.value = turn(number).dataset.text;
    turn(number).querySelector(".words").after(form);
    htmx.process(form);
    form.elements.text.focus();
  }

  document.addEventListener("focusin", ({ target }) => {
    if (target.closest(".turn")) current = Number(target.closest(".turn").dataset.turn);
  });

  document.addEventListener("click", ({ target }) => {
    const finding = target.closest("[data-turns]");
    if (finding) showEvidence(finding.ariaPressed === "true" ? null : finding);
    if (target.closest(".play")) play(target.closest(".play"));
    if (target.closest("[data-correct]")) openCorrection(Number(target.closest(".turn").dataset.turn));
    if (target.closest("[data-cancel]")) closeCorrection();
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Escape" && target.closest(".correction")) closeCorrection();
    if (key !== "Enter" || event.shiftKey || event.isComposing) return;
    if (target.matches(".correction textarea")) {
      event.preventDefault();
      target.form.requestSubmit();
      // Hands the keys back to the sheet, where they wait for the save.
      target.blur();
    }
  });

  const KEYS = {
    e: () => stepThroughEvidence(1),
    E: () => stepThroughEvidence(-1),
    "]": () => visit(current === null ? 0 : current + 1),
    "[": () => visit(current === null ? 0 : current - 1),
    c: () => openCorrection(current ?? 0),
    t: () => turn(current)?.querySelector(".tick")?.click(),
    a: () => recording() && (recording().paused ? play(turn(current)?.querySelector(".play")) : recording().pause()),
  };
  document.addEventListener("review:key", (event) => {
    if (!KEYS[event.detail]) return;
    event.preventDefault();
    KEYS[event.detail]();
  });

  // A save replaces the findings, and the one that was chosen stays chosen.
  document.addEventListener("htmx:oobAfterSwap", () => {
    const { kind, finding } = shown?.dataset ?? {};
    const again = all(".finding[data-kind]").find(({ dataset }) => dataset.kind === kind && dataset.finding === finding);
    highlight(shown?.isConnected ? shown : again);
  });

  document.addEventListener("htmx:afterSettle", ({ target, detail }) => {
    if (target.id === "turns" && detail.requestConfig.elt.matches(".correction")) visit(current);
    if (target.id !== "sheet") return;
    current = shown = null;
    document.getElementById("main").focus({ preventScroll: true });
  });

  // The player is replaced with each sheet, and its events do not bubble.
  const onRecording = (name, listener) =>
    document.addEventListener(name, ({ target }) => target === recording() && listener(target), { capture: true });

  onRecording("error", async (audio) => {
    const fault = document.getElementById("recording-fault");
    fault.hidden = false;
    if (new URL(audio.src).origin !== location.origin) return;
    // The player keeps the server's reason to itself.
    const reply = await fetch(audio.src, { headers: { Range: "bytes=0-0" } });
    if (reply.headers.get("Content-Type")?.startsWith("text/plain")) fault.textContent = await reply.text();
  });
  onRecording("timeupdate", (audio) => {
    const buttons = all(".play");
    const speaking = buttons.findLast((each) => Number(each.dataset.start) <= audio.currentTime + 0.05);
    for (const each of buttons) each.classList.toggle("playing", each === speaking && !audio.paused);
  });
})();
