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
    const files = [...field.files];
    const size = files.reduce((sum, file) => sum + file.size, 0);
    let fault = "";
    if (size > Number(field.dataset.maxBytes)) fault = "The upload is too large. Split it, or use the import_calls command.";
    if (files.length > Number(field.dataset.maxFiles)) fault = `Put more than ${field.dataset.maxFiles} files in a zip.`;
    field.setCustomValidity(fault);
    field.reportValidity();
  });
  form.addEventListener("submit", () => showSending(true));
  addEventListener("pageshow", () => showSending(false));
})();
