"use strict";

// Plotly draws as SVG, which needs no graphics card but slows with many points. Zooming in reveals the rest.
const MOST_DRAWN = 4000;
const MOST_NUMBERED = 60;

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// Plotly reads tags in hover text.
function plain(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function polygons(rings, fillcolor, color) {
  const along = (axis) => rings.flatMap((ring) => [...ring[axis], null]);
  const line = { color, width: 0.7, simplify: true };
  return { x: along(1), y: along(2), mode: "lines", fill: "toself", fillcolor, line, hoverinfo: "skip" };
}

function hoverText(data, node) {
  const values = data.variables.map(({ name, levels, values }) => {
    const value = values[node];
    return `${plain(name)}: ${value === null ? "missing" : plain(levels.length ? levels[value] : value)}`;
  });
  const role = node < data.stars ? ` (${plain(data.starName)})` : "";
  return [`${plain(data.idName)}: ${plain(data.ids[node])}`, `${plain(data.names[data.category[node]])}${role}`, ...values].join("<br>");
}

function points(data, nodes, marker) {
  return {
    x: nodes.map((node) => data.x[node]),
    y: nodes.map((node) => data.y[node]),
    hovertext: nodes.map((node) => hoverText(data, node)),
    hoverinfo: "text",
    mode: "markers",
    marker: { color: nodes.map((node) => data.colours[data.category[node]]), ...marker },
  };
}

function nodeTraces(data, xRange, yRange) {
  const within = (value, [low, high]) => value !== null && value >= low && value <= high;
  const inView = [...data.x.keys()].filter((node) => within(data.x[node], xRange) && within(data.y[node], yRange));
  const stars = inView.filter((node) => node < data.stars);
  const others = inView.slice(stars.length, stars.length + MOST_DRAWN);
  const thinned = stars.length + others.length < inView.length;
  document.getElementById("shown").textContent =
    (thinned ? `${others.length.toLocaleString("en")} nodes are drawn; zoom in for the rest. ` : "") +
    (data.x.length < data.total ? `The map holds ${data.x.length.toLocaleString("en")} of the ${data.total.toLocaleString("en")} nodes.` : "");
  const few = stars.length <= MOST_NUMBERED;
  const numbers = { mode: "markers+text", text: stars.map((node) => data.numbers[data.category[node]]), textposition: "top right", textfont: { color: "black", size: 13 } };
  return [
    points(data, others, { size: others.length > 1500 ? 4 : 7, line: { color: "#222", width: others.length > 1500 ? 0.2 : 0.5 } }),
    { ...points(data, stars, { symbol: "star", size: few ? 15 : 7, line: { color: "black", width: few ? 1 : 0.4 } }), ...(few ? numbers : {}) },
  ];
}

function scaleBar(data, [left, right]) {
  const most = ((right - left) * data.cell) / 4;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = Number((power * ([5, 2].find((step) => step * power <= most) ?? 1)).toPrecision(1));
  const [number, unit] = !data.metres ? [length, "units"] : length >= 1000 ? [length / 1000, "km"] : [length, "m"];
  const text = `${number.toLocaleString("en", { maximumSignificantDigits: 1 })} ${unit}${data.world ? " at the equator" : ""}`;
  const paper = { xref: "paper", yref: "paper" };
  return {
    shapes: [{ ...paper, type: "line", x0: 0.02, x1: 0.02 + length / most / 4, y0: 0.03, y1: 0.03, line: { color: "#222", width: 3 } }],
    annotations: [{ ...paper, text, x: 0.02, y: 0.035, xanchor: "left", yanchor: "bottom", showarrow: false, bgcolor: "#ffffffb0" }],
  };
}

async function showMap(plotly, packed) {
  document.head.append(Object.assign(document.createElement("script"), { textContent: await unpack(plotly) }));
  const data = JSON.parse(await unpack(packed));
  const map = document.getElementById("map");
  document.body.classList.add("interactive");
  const ground = [
    polygons(data.land, data.ground.land, data.ground.coast),
    ...[...new Set(data.colours)].map((colour) =>
      polygons(data.regions.filter(([category]) => data.colours[category] === colour), `${colour}73`, "#444"),
    ),
    ...data.graticule.map(([x, y]) => ({ x, y, mode: "lines", line: { color: "#99999980", width: 0.5 }, hoverinfo: "skip" })),
  ];
  const [width, height] = data.size;
  const layout = {
    xaxis: { visible: false, range: [0, width] },
    yaxis: { visible: false, range: [0, height], scaleanchor: "x" },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    plot_bgcolor: data.ground.sea,
    hoverlabel: { bgcolor: "white", align: "left", font: { color: "#222" } },
    hovermode: "closest",
    dragmode: "pan",
    showlegend: false,
  };
  const modeBarButtons = [["pan2d", "zoom2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]];
  const config = { modeBarButtons, displayModeBar: true, displaylogo: false, scrollZoom: true, responsive: true, doubleClick: "reset" };
  const redraw = () => {
    const { xaxis, yaxis } = map.layout;
    return Plotly.react(map, [...ground, ...nodeTraces(data, xaxis.range, yaxis.range)], { ...map.layout, ...scaleBar(data, xaxis.range) }, config);
  };
  await Plotly.newPlot(map, ground, layout, config);
  await redraw();
  map.on("plotly_relayout", redraw);
  map.dataset.ready = "true";
}
