// Labelling from the keyboard: a digit steps through one criterion's answers, and 0 passes those still open.
(() => {
  const groups = [...document.querySelectorAll(".choices")].map((group) => [...group.querySelectorAll("input")]);
  const chosen = (options) => options.findIndex((option) => option.checked);

  function step(options) {
    const next = chosen(options) + 1;
    options.forEach((option, place) => (option.checked = place === next));
    options[0].scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("review:key", (event) => {
    const options = /[1-9]/.test(event.detail) && groups[event.detail - 1];
    if (!options) return;
    event.preventDefault();
    step(options);
  });

  document.getElementById("pass-the-rest")?.addEventListener("click", () => {
    for (const options of groups) if (chosen(options) < 0) options[0].checked = true;
  });

  // A focused radio button counts as typing, which would switch the keys off after a click.
  document.addEventListener("click", ({ target, detail }) => detail && target.closest(".choices") && target.blur());

  // Enter on a radio button would press the form's first button, and so label the call.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.closest(".choices")) event.preventDefault();
  });
})();
