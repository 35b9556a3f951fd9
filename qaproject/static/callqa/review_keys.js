// The keyboard on lists and sheets. A control with data-key is pressed, or focused, by that key.
(() => {
  const typing = (element) => element.matches("input:not([type=checkbox]), textarea, select");
  const control = (key) => [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)].find((each) => !each.closest("[hidden]"));
  const EDITING = ["Enter", "Escape", "Backspace"];

  // While a change is being saved or the next sheet is loading, keystrokes and clicks on links wait, in order.
  let requests = 0;
  let waiting = [];
  let replaying = false;
  let leftAt = -Infinity;
  // Keys meant for the next page must not act on this one. A link may turn out to be a download, hence the limit.
  const leaving = () => performance.now() - leftAt < 3000;
  addEventListener("pageshow", () => (leftAt = -Infinity));

  document.addEventListener("htmx:beforeSend", ({ detail: { requestConfig, boosted, xhr } }) => {
    if (requestConfig.verb !== "post" && !boosted) return;
    requests++;
    xhr.addEventListener("loadend", () => setTimeout(() => {
      requests--;
      if (xhr.getResponseHeader("HX-Redirect")) [waiting, leftAt] = [[], performance.now()];
      if (xhr.status !== 200) waiting = onlyText(waiting);
      replay();
    }, htmx.config.defaultSettleDelay + 10));
  });

  // After a failure nothing more is saved and nobody is moved on, but a note that was begun is typed out.
  function onlyText(strokes) {
    const start = strokes.findIndex(({ key }) => key && control(key) && typing(control(key)));
    const end = strokes.findIndex(({ key, link }, place) => place > start && (link || key === "Enter" || key === "Escape"));
    return start < 0 ? [] : strokes.slice(start, end < 0 ? undefined : end);
  }

  function replay() {
    let field = null;
    replaying = true;
    while (waiting.length && !requests && !leaving()) {
      const stroke = waiting.shift();
      const focused = document.activeElement;
      if (stroke.link) stroke.link.isConnected && stroke.link.click();
      else if (field === focused) type(field, stroke);
      else if (stroke.key === "Escape") document.body.dispatchEvent(new KeyboardEvent("keydown", { ...stroke, bubbles: true }));
      else if (stroke.key.length === 1) press(meaning(stroke));
      if (document.activeElement !== focused && typing(document.activeElement)) field = document.activeElement;
    }
    replaying = false;
  }

  function type(field, { key, shiftKey }) {
    if (!field.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true, cancelable: true }))) return;
    if (key === "Backspace") document.execCommand("delete");
    else if (key === "Enter" && field.matches("input")) field.form?.requestSubmit();
    else if (key !== "Escape") document.execCommand("insertText", false, key === "Enter" ? "\n" : key);
  }

  function moveInList(step) {
    const links = [...document.querySelectorAll("tbody .row-link")];
    const here = links.indexOf(document.activeElement.closest("tr")?.querySelector(".row-link"));
    links[here < 0 ? 0 : here + step]?.focus();
  }

  // Caps Lock must not turn "mark" into "mark and move on".
  const meaning = ({ key, shiftKey }) => (shiftKey ? key.toUpperCase() : key.toLowerCase());

  // Returns whether the key meant anything.
  function press(key) {
    const target = control(key);
    if (target) {
      if (typing(target)) target.focus();
      else target.click();
    } else if ("PF".includes(key) && control(key.toLowerCase())) {
      press(key.toLowerCase());
      if (requests) waiting.unshift({ key: "j" });
    } else if ("jk".includes(key) && !document.querySelector(".sheet")) {
      moveInList(key === "j" ? 1 : -1);
    } else {
      return !document.dispatchEvent(new CustomEvent("review:key", { detail: key, cancelable: true }));
    }
    return true;
  }

  document.addEventListener("keydown", (event) => {
    const { key, shiftKey, target } = event;
    if (typing(target)) {
      if (key !== "Escape" || event.isComposing) return;
      // A search box would empty itself.
      if (target.type === "search") event.preventDefault();
      return target.blur();
    }
    const altGraph = event.getModifierState("AltGraph");
    if (event.metaKey || (!altGraph && (event.ctrlKey || event.altKey)) || document.querySelector("dialog[open]")) return;
    // A held key must not mark call after call, or go on moving after it is let go.
    if (event.repeat && (/^[pfx0-9]$/i.test(key) || requests)) return;
    if (key.length > 1 && !(waiting.length && !replaying && EDITING.includes(key))) return;
    if (key === " " && !waiting.length) return;
    if (leaving()) return;
    if (requests) {
      waiting.push({ key, shiftKey });
      event.stopImmediatePropagation();
    }
    if (requests || press(meaning(event))) event.preventDefault();
  });

  // The link of a click that takes this tab to another page.
  function exitOf({ target, ctrlKey, metaKey, shiftKey, altKey }) {
    const link = target.closest("a[href]:not([href^='#'], [target], [download])");
    return ctrlKey || metaKey || shiftKey || altKey ? null : link;
  }

  document.addEventListener("click", (event) => {
    const link = exitOf(event);
    if (!link) return;
    // Listeners save what is still unsaved, or cancel this to stay.
    const agreed = link.dispatchEvent(new CustomEvent("review:leaving", { bubbles: true, cancelable: true }));
    if (agreed && !requests) return;
    event.preventDefault();
    event.stopPropagation();
    if (agreed) waiting[event.isTrusted ? "push" : "unshift"]({ link });
  }, { capture: true });

  addEventListener("click", (event) => {
    if (!event.defaultPrevented && exitOf(event)?.matches("[data-key]")) leftAt = performance.now();
  });

  addEventListener("load", () => document.querySelector("tr:target .row-link")?.focus());
})();
