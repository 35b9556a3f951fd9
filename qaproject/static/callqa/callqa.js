// What every page shares. Behaviour hangs on data attributes, since the content security policy forbids inline scripts.
(() => {
  const byId = (id) => document.getElementById(id);

  document.cookie = `tz=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

  function showFailure(text) {
    byId("failure-text").textContent = text;
    // Showing it afresh lifts it above an open dialog.
    byId("failure").hidePopover();
    byId("failure").showPopover();
  }

  function askFirst(question, verb, proceed) {
    const dialog = byId("confirm");
    byId("confirm-text").textContent = question;
    byId("confirm-yes").textContent = verb?.trim() || "Confirm";
    dialog.returnValue = "";
    dialog.addEventListener("close", () => dialog.returnValue === "yes" && proceed(), { once: true });
    dialog.showModal();
  }

  async function copy(button) {
    const field = button.closest(".copy").querySelector("input, textarea");
    const label = button.querySelector("span");
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      label.textContent = "Copied";
      setTimeout(() => (label.textContent = "Copy"), 2000);
    } catch {
      showFailure("The browser did not allow copying. The text is selected, so copy it with the keyboard.");
    }
  }

  document.addEventListener("click", ({ target }) => {
    // A download or a dialog leaves the page as it is, so choosing one has to close its menu.
    const chose = target.closest(".menu-list :is(a, [data-dialog])");
    for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target) && !chose;
    const opener = target.closest("[data-dialog]");
    if (opener) byId(opener.dataset.dialog).showModal();
    target.closest("[data-close]")?.closest("dialog").close();
    if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
  });

  // The server does a submitted form once, but cannot tell a second htmx request from one that is meant.
  document.addEventListener("click", (event) => {
    if (event.detail < 2 || !event.target.closest("button")?.closest("[hx-post]")) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });

  document.addEventListener("keydown", ({ key }) => {
    const menu = key === "Escape" && document.querySelector("details.menu[open]");
    if (!menu) return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });

  document.addEventListener("change", ({ target }) => {
    if (target.closest("[data-autosubmit]")) target.form.requestSubmit();
  });

  let confirmed = null;
  document.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    const question = submitter?.dataset.confirm ?? form.dataset.confirm;
    if (!question || confirmed === form) return;
    event.preventDefault();
    event.stopPropagation();
    askFirst(question, submitter?.textContent, () => {
      confirmed = form;
      form.requestSubmit(submitter);
      confirmed = null;
    });
  }, { capture: true });

  // Going back to the answer of a form would ask to send it again. Once it is left, its entry becomes the plain page.
  // Only where a form answered at its own address: another address may take nothing but a POST.
  function forgetSentForm() {
    if (document.referrer === location.href) history.replaceState(history.state, "", location.href);
  }
  document.addEventListener("submit", forgetSentForm);
  document.addEventListener("click", ({ target }) => target.closest("a[href]") && forgetSentForm());

  document.addEventListener("htmx:confirm", (event) => {
    if (!event.detail.question) return;
    event.preventDefault();
    askFirst(event.detail.question, event.target.matches("button") ? event.target.textContent : "", () => event.detail.issueRequest(true));
  });

  const FAILURES = {
    403: "You may not do that, or this page is out of date. Reload it and try again.",
    404: "That no longer exists. Reload the page.",
    429: "Too many requests. Wait a minute and try again.",
  };
  document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
    const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") && xhr.responseText;
    showFailure(explained || FAILURES[xhr.status] || `That did not work (error ${xhr.status}). Try again.`);
  });
  document.addEventListener("htmx:sendError", () => showFailure("CallQA cannot be reached. Check your connection and try again."));

  // On a phone, a table that would scroll sideways shows each row as a block, with its columns' names beside the values.
  function stackWideTables() {
    if (!matchMedia("(max-width: 640px)").matches) return;
    for (const table of document.querySelectorAll(":is(.table-scroll, .paper section) > table:not(.stacked)")) {
      if (table.offsetWidth <= table.parentElement.clientWidth + 1 || !table.tBodies[0]?.rows.length) continue;
      const names = [...table.querySelectorAll("thead th")].map((head) => (head.querySelector(".visually-hidden") ? "" : head.textContent.trim()));
      for (const cell of table.querySelectorAll("tbody td")) if (cell.cellIndex && names[cell.cellIndex]) cell.dataset.column = names[cell.cellIndex];
      table.classList.add("stacked");
    }
  }
  stackWideTables();
  document.addEventListener("htmx:afterSettle", stackWideTables);

  for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
    tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
  }
})();
