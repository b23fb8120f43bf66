"use strict";
// Plotly reads tags and templates in text, so it is given only numbers and colours.
// Users' text goes into our own legend and tooltip, as text nodes.
(() => {
  const element = (id) => document.getElementById(id);
  const data = JSON.parse(element("data").textContent);
  const chart = element("map"), tip = element("tip");
  const TYPES = { int8: Int8Array, int16: Int16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };
  const MOST_TIP_COLUMNS = 12;

  function unpack({ dtype, base64 }) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new TYPES[dtype](bytes.buffer);
  }
  const cells = (layer) => (layer.unpacked ??= unpack(layer.cells));
  const [rows, xs, ys] = [data.rows, data.x, data.y].map(unpack);
  const [left, right, bottom, top] = data.extent;
  const labels = [data.label, data.known, ...data.scores].filter(Boolean);
  const layers = [data.cluster, ...labels, ...data.columns];
  const columns = [...data.columns].sort((one, other) => one.position - other.position);
  let layer = data.cluster, focus = null, drawn = [];

  function make(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function swatch(background, className = "") {
    const made = Object.assign(make("i"), { className });
    made.style.background = background;
    return made;
  }
  const ramp = (low, stops, high) => make("li", low, swatch(`linear-gradient(90deg, ${stops})`, "ramp"), high);

  function colour(i) {
    const value = cells(layer)[i];
    if (layer.colours) return layer.colours.at(value);
    if (Number.isNaN(value)) return data.missingColour;
    const [low, high] = layer.limits, share = Math.min(1, Math.max(0, (value - low) / (high - low)));
    return data.gradient[Math.round(share * (data.gradient.length - 1))];
  }

  function spell(column, i) {
    const value = cells(column)[i];
    if (column.categories) return column.categories[value] ?? "missing";
    if (Number.isNaN(value)) return "missing";
    if (column.kind !== "date") return String(column.digits ? Number(value.toPrecision(column.digits)) : value);
    return new Date(1000 * value).toISOString().slice(0, 19).replace("T00:00:00", "").replace("T", " ");
  }

  function drawKey() {
    const key = element("key");
    if (layer.legend) {
      key.replaceChildren(...layer.legend.map(([name, fill]) => make("li", swatch(fill), name)));
    } else {
      key.replaceChildren(ramp(`≤ ${layer.ends[0]}`, data.gradient, `≥ ${layer.ends[1]}`));
      if (cells(layer).some(Number.isNaN)) key.append(make("li", swatch(data.missingColour), "missing"));
    }
  }

  // Any first part of the rows is a fair sample, so zooming in reveals the rest.
  function drawRows() {
    const [x0, x1] = chart.layout.xaxis.range, [y1, y0] = chart.layout.yaxis.range;
    const clusters = cells(data.cluster);
    let inView = 0;
    drawn = [];
    for (let i = 0; i < xs.length && element("show-rows").checked; i++) {
      const isWanted = focus === null || clusters[i] === focus;
      if (isWanted && xs[i] >= x0 && xs[i] <= x1 && ys[i] >= y0 && ys[i] <= y1 && inView++ < data.mostMarkers) drawn.push(i);
    }
    const cell = chart.clientWidth / (x1 - x0), share = inView ? drawn.length / inView : 1;
    const size = Math.min(12, Math.max(3, 0.5 * cell * Math.sqrt(data.nCells / (xs.length * share))));
    const counted = (number) => number.toLocaleString("en");
    const only = focus === null ? "" : focus < 0 ? " (outliers only)" : ` (cluster ${focus} only)`;
    element("drawn").textContent = drawn.length < inView
      ? `${counted(drawn.length)} of the ${counted(inView)} rows in view${only}: zoom in for the others`
      : `${counted(inView)} ${inView === 1 ? "row" : "rows"} in view${only}`;
    tip.hidden = true;
    return Plotly.restyle(chart, {
      x: [drawn.map((i) => xs[i])],
      y: [drawn.map((i) => ys[i])],
      "marker.color": [drawn.map(colour)],
      "marker.size": size,
      "marker.line.width": size > 5 ? 0.7 : 0,
    });
  }

  function showRow({ points: [point], event }) {
    const i = drawn[point.pointIndex], cluster = cells(data.cluster)[i];
    const telling = new Set([...data.columns.slice(0, MOST_TIP_COLUMNS), layer]);
    const shown = columns.filter((column) => telling.has(column));
    const listed = [...data.names, ...labels, ...shown];
    const lines = listed.map((column) => make("tr", make("th", column.name), make("td", spell(column, i))));
    const nMore = columns.length - shown.length;
    tip.replaceChildren(
      make("b", `Row ${rows[i] + 1}, ${cluster < 0 ? "an outlier" : `cluster ${cluster}`}`),
      make("table", ...lines),
      nMore ? make("small", `and ${nMore} more; colour by one to read it`) : "",
    );
    tip.hidden = false;
    const box = chart.getBoundingClientRect();
    const x = event.clientX - box.left, y = event.clientY - box.top;
    tip.style.left = `${Math.max(0, x > box.width / 2 ? x - tip.offsetWidth - 14 : x + 14)}px`;
    tip.style.top = `${Math.max(0, Math.min(y - 20, box.height - tip.offsetHeight))}px`;
  }

  const numbers = () => data.numbers.map(([cluster, x, y]) => ({
    x, y, text: `<b>${cluster}</b>`, visible: element("show-numbers").checked, showarrow: false,
    font: { size: 12, color: "#1c2733" }, bgcolor: "rgba(255,255,255,.9)", bordercolor: "#1c2733", borderpad: 2,
  }));

  // Both axes keep one scale, so the view is widened to the chart's shape.
  function look(x0, x1, y0, y1) {
    const scale = Math.max((x1 - x0) / chart.clientWidth, (y1 - y0) / chart.clientHeight);
    const [width, height] = [scale * chart.clientWidth / 2, scale * chart.clientHeight / 2];
    const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    return Plotly.relayout(chart, { "xaxis.range": [x - width, x + width], "yaxis.range": [y + height, y - height] });
  }

  function showCluster(cluster) {
    focus = cluster;
    let [x0, x1, y0, y1] = [right, left, bottom, top];
    cells(data.cluster).forEach((own, i) => {
      if (own === cluster) [x0, x1, y0, y1] = [Math.min(x0, xs[i]), Math.max(x1, xs[i]), Math.min(y0, ys[i]), Math.max(y1, ys[i])];
    });
    const margin = (right - left) / 12;
    element("show-rows").checked = true;
    element("landscape").scrollIntoView();
    look(x0 - margin, x1 + margin, y0 - margin, y1 + margin);
  }

  function showAll() {
    focus = null;
    return look(left, right, top, bottom);
  }

  const axis = { visible: false, showgrid: false, zeroline: false };
  Plotly.newPlot(
    chart,
    [{ type: "scatter", mode: "markers", x: [], y: [], hoverinfo: "none", marker: { line: { color: "#fff" } } }],
    {
      margin: { l: 0, r: 0, t: 0, b: 0 }, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
      modebar: { bgcolor: "rgba(255,255,255,.85)", color: "#55626f", activecolor: "#0072b2" },
      dragmode: "pan", hovermode: "closest", showlegend: false, annotations: numbers(),
      xaxis: { ...axis, range: [left, right] },
      yaxis: { ...axis, range: [bottom, top], scaleanchor: "x" },
      images: [{ source: data.picture, xref: "x", yref: "y", x: left, y: top, sizex: right - left, sizey: bottom - top, sizing: "stretch", layer: "below" }],
    },
    { responsive: true, scrollZoom: true, doubleClick: false, displaylogo: false, displayModeBar: true, modeBarButtons: [["zoomIn2d", "zoomOut2d", "zoom2d", "pan2d"]] },
  ).then(() => {
    chart.on("plotly_relayout", drawRows);
    chart.on("plotly_hover", showRow);
    chart.on("plotly_unhover", () => { tip.hidden = true; });
    return showAll();
  });

  const option = (each) => new Option(each.name, layers.indexOf(each));
  element("colour").append(...layers.slice(0, layers.length - columns.length).map(option));
  if (columns.length) element("colour").append(Object.assign(make("optgroup", ...columns.map(option)), { label: "Columns" }));
  element("colour").onchange = (event) => { layer = layers[event.target.value]; drawKey(); drawRows(); };
  element("show-rows").onchange = drawRows;
  element("show-numbers").onchange = () => Plotly.relayout(chart, { annotations: numbers() });
  element("whole").onclick = showAll;
  for (const card of document.querySelectorAll(".cluster")) {
    card.querySelector("button").onclick = () => showCluster(Number(card.dataset.cluster));
  }
  if (data.cutColour) {
    const line = swatch(data.cutColour);
    Object.assign(line.style, { width: "1.6em", height: "1.5px", borderRadius: 0, verticalAlign: "middle" });
    element("heights").append(ramp("Level: no gap", data.tints, "Ridge: a gap"), make("li", line, "Border without a gap"));
  } else {
    element("heights").append(ramp("Valley: alike", data.tints, "Ridge: unlike"));
  }
  drawKey();
})();
