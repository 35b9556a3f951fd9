// The keyboard on lists and sheets. A control with data-key is pressed, or focused, by that key.
(() => {
  const typing = (element) => element.matches("input, textarea, select");
  const control = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);

  // Keys pressed while a mark is being saved wait for it, so that moving on cannot lose it.
  let saving = false;
  let waiting = [];
  document.addEventListener("htmx:beforeSend", ({ detail }) => {
    if (detail.requestConfig.verb !== "post") return;
    saving = true;
    detail.xhr.addEventListener("loadend", () => setTimeout(() => {
      const keys = detail.xhr.status === 200 ? waiting : [];
      [saving, waiting] = [false, []];
      keys.forEach(press);
    }, htmx.config.defaultSettleDelay + 10));
  });

  function moveInList(step) {
    const links = [...document.querySelectorAll("tbody .row-link")];
    const here = links.indexOf(document.activeElement.closest("tr")?.querySelector(".row-link"));
    links[here < 0 ? 0 : here + step]?.focus();
  }

  // Returns whether the key meant anything.
  function press(key) {
    if (saving) return Boolean(waiting.push(key));
    const target = control(key);
    if (target) {
      if (typing(target)) target.focus();
      else target.click();
    } else if ("PF".includes(key) && control(key.toLowerCase())) {
      [key.toLowerCase(), "j"].forEach(press);
    } else if ("jk".includes(key) && !document.querySelector(".sheet")) {
      moveInList(key === "j" ? 1 : -1);
    } else {
      return !document.dispatchEvent(new CustomEvent("review:key", { detail: key, cancelable: true }));
    }
    return true;
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (typing(target)) {
      if (key === "Escape") target.blur();
      return;
    }
    const altGraph = event.getModifierState("AltGraph");
    if (key.length > 1 || key === " " || event.metaKey || (!altGraph && (event.ctrlKey || event.altKey))) return;
    if (document.querySelector("dialog[open]")) return;
    // Caps Lock must not turn "mark" into "mark and move on", and a held key must not mark call after call.
    const meant = event.shiftKey ? key.toUpperCase() : key.toLowerCase();
    if (event.repeat && /[pfx]/i.test(meant)) return;
    if (press(meant)) event.preventDefault();
  });

  addEventListener("load", () => document.querySelector("tr:target .row-link")?.focus());
})();
