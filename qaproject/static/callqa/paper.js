document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) window.print();
  const shortcut = target.closest("[data-days]");
  if (shortcut) [shortcut.form.start_date.value, shortcut.form.end_date.value] = shortcut.dataset.days.split(" ");
});
