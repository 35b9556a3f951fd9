// The cohort form: adding rows, adding names to a picker, and not losing unsaved work.
(() => {
  const form = document.getElementById("cohort_form");

  function addRow(button) {
    const rows = button.closest("[data-rows]");
    const count = form.elements[`${rows.dataset.rows}-TOTAL_FORMS`];
    const template = rows.querySelector("template");
    template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("__prefix__", count.value++));
    template.previousElementSibling.querySelector("input[type=text]").focus();
  }

  function addChip(box) {
    const chips = box.parentElement;
    const name = box.value.trim();
    if (!name) return;
    let tick = [...chips.querySelectorAll("[type=checkbox]")].find((each) => each.value === name);
    if (!tick) {
      tick = Object.assign(document.createElement("input"), { type: "checkbox", name: chips.dataset.name, value: name });
      const chip = Object.assign(document.createElement("label"), { className: "chip" });
      chip.append(tick, name);
      box.before(chip);
    }
    tick.checked = true;
    box.value = "";
  }

  form.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-add-row]");
    if (button) addRow(button);
  });

  // Saving starts paid scoring, so a stray Enter in a field must not do it.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
    event.preventDefault();
    if (event.target.matches(".chips > input")) addChip(event.target);
  });

  const firstError = [...form.querySelectorAll("[aria-invalid=true]")].find((field) => field.checkVisibility());
  firstError?.focus();

  let unsaved = form.querySelector(".errorlist") !== null;
  form.addEventListener("input", ({ target }) => (unsaved ||= target.name !== "try_call"));
  form.addEventListener("submit", () => (unsaved = false));
  window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
})();
