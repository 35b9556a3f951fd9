// The overview's trend, drawn by Chart.js, and the same figures as a table.
(() => {
  const canvas = document.getElementById("trend");
  const { days, lines, marks, threshold, steady_calls: steadyCalls } = JSON.parse(document.getElementById("trend-data").textContent);
  const token = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`).trim();
  const DAY = 864e5;
  const instant = (date) => new Date(`${date}T00:00`).getTime();
  const spelled = (date) => new Date(instant(date)).toLocaleDateString("en-US", { dateStyle: "medium" });
  const series = (values) => days.map((day, index) => ({ x: instant(day.date), y: values[index] }));
  const own = (name) => series(days.map((day) => day[name]));

  function callsOf(date) {
    const url = new URL(canvas.dataset.calls, location);
    for (const name of ["start_date", "end_date"]) url.searchParams.set(name, date);
    return url;
  }

  function rule(context, colour, dash, from, to) {
    context.strokeStyle = token(colour);
    context.setLineDash(dash);
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(...to);
    context.stroke();
  }

  const annotations = {
    id: "annotations",
    afterDatasetsDraw({ ctx: context, chartArea: area, scales: { x, y } }) {
      context.save();
      const level = y.getPixelForValue(threshold);
      rule(context, "muted", [1, 3], [area.left, level], [area.right, level]);
      context.font = `600 11px ${token("font")}`;
      context.fillStyle = token("warn");
      let taken = 0;
      for (const [date, changes] of Map.groupBy(marks, (mark) => mark.date)) {
        const at = x.getPixelForValue(instant(date));
        if (at < area.left || at > area.right) continue;
        rule(context, "series-3", [4, 3], [at, area.top - 4], [at, area.bottom]);
        // A label with no room is still in the tooltip and the list below.
        const label = changes.map((mark) => mark.label).join(", ");
        const width = context.measureText(label).width;
        const left = Math.max(area.left, Math.min(at - width / 2, area.right - width));
        if (left < taken) continue;
        context.fillText(label, left, area.top - 9);
        taken = left + width + 8;
      }
      context.restore();
    },
  };

  function line(label, name, colour, more) {
    const paint = { borderColor: token(colour), backgroundColor: token(colour), borderWidth: 2 };
    return { label, data: series(lines[name]), pointRadius: 0, pointHoverRadius: 0, spanGaps: true, clip: 8, isLine: true, ...paint, ...more };
  }

  // Each day's own figure. The fewer its calls, the smaller and fainter its dot.
  function dots(label, name, colour) {
    const strength = (index) => Math.sqrt(Math.min(1, (days[index]?.calls ?? 0) / steadyCalls));
    const isAlone = (index) => lines[name][index] === null;
    return {
      label, data: own(name), showLine: false, clip: 8, borderWidth: 0, pointHoverRadius: 4,
      pointRadius: ({ dataIndex }) => (isAlone(dataIndex) ? 2.5 : days.length > 60 ? 0 : 1.5 + strength(dataIndex)),
      backgroundColor: ({ dataIndex }) => Chart.helpers.color(token(colour)).alpha(0.3 + 0.7 * strength(dataIndex) ** 4).rgbString(),
    };
  }

  function draw() {
    Chart.getChart(canvas)?.destroy();
    Object.assign(Chart.defaults.font, { family: token("font"), size: 11.5 });
    Chart.defaults.color = token("muted");
    const [first, last] = [days[0], days.at(-1)].map((day) => instant(day.date));
    new Chart(canvas, {
      type: "line",
      plugins: [annotations],
      data: {
        datasets: [
          line("Average score", "average_score", "series-1"),
          line("Resolution rate", "resolution_rate", "series-2", { borderDash: [5, 3], borderWidth: 1.5 }),
          { type: "bar", label: "Calls", data: own("calls"), yAxisID: "calls", backgroundColor: token("line"), borderRadius: 2, maxBarThickness: 28, order: 1 },
          dots("Average score", "average_score", "series-1"),
          dots("Resolution rate", "resolution_rate", "series-2"),
        ],
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        layout: { padding: { top: 22 } },
        interaction: { mode: "index", intersect: false },
        onHover: (_, points) => (canvas.style.cursor = points.length ? "pointer" : ""),
        // A touch only shows the tooltip.
        onClick: ({ native }, [point]) => point && native.pointerType !== "touch" && location.assign(callsOf(days[point.index].date)),
        plugins: {
          legend: { display: false },
          tooltip: {
            boxPadding: 4,
            filter: ({ dataset }) => !dataset.isLine,
            callbacks: {
              title: ([point]) => spelled(days[point.dataIndex].date),
              footer: ([point]) => marks.filter((mark) => mark.date === days[point.dataIndex].date).map((mark) => mark.label),
            },
          },
        },
        scales: {
          x: {
            type: "time", min: first - DAY / 2, max: last + DAY / 2, offset: false, time: { unit: last - first < 180 * DAY ? "day" : "month" },
            grid: { display: false }, border: { color: token("line-strong") }, ticks: { maxRotation: 0, autoSkipPadding: 28 },
          },
          y: { min: 0, max: 100, ticks: { stepSize: 25 }, grid: { color: token("line"), tickLength: 6 }, border: { display: false } },
          calls: { axis: "y", display: false, min: 0, max: 4.5 * Math.max(...days.map((day) => day.calls)) },
        },
      },
    });
  }

  for (const day of days.toReversed()) {
    const row = document.getElementById("trend-rows").insertRow();
    const link = Object.assign(document.createElement("a"), { href: callsOf(day.date), textContent: spelled(day.date), className: "row-link" });
    row.insertCell().append(link);
    for (const text of [day.calls.toLocaleString("en-US"), day.average_score, day.resolution_rate === null ? null : `${day.resolution_rate}%`]) {
      Object.assign(row.insertCell(), { textContent: text ?? "—", className: "num" });
    }
  }
  draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
})();
