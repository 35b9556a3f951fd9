// A new secret comes in the reply to a POST. Without this, reloading would post again and make another.
history.replaceState(null, "", document.currentScript.dataset.address);

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy-snippet]");
  if (!button) return;
  const code = button.closest(".snippet").querySelector("pre");
  const label = button.querySelector("span");
  try {
    await navigator.clipboard.writeText(code.textContent);
    label.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    label.textContent = "Selected";
  }
  setTimeout(() => (label.textContent = "Copy"), 2000);
});
