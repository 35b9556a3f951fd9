// Refuses a file that is too large before it is sent, and shows that a large one is on its way.
(() => {
  const form = document.getElementById("upload-form");
  if (!form) return;
  const field = form.elements.file;

  function showSending(sending) {
    document.getElementById("sending").hidden = !sending;
    form.querySelector(".primary").disabled = sending;
  }

  field.addEventListener("change", () => {
    const tooLarge = field.files[0]?.size > Number(field.dataset.maxBytes);
    field.setCustomValidity(tooLarge ? "The file is too large. Split it, or use the import_calls command." : "");
    field.reportValidity();
  });
  form.addEventListener("submit", () => showSending(true));
  addEventListener("pageshow", () => showSending(false));
})();
