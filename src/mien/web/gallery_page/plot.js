
// A track's measures over time. Pointing reads a frame out, and a click opens it.

// Grey, and then Okabe and Ito's colours, which colour-blind people can tell apart.
const COLOURS = "#8a939c #009e73 #e69f00 #0072b2 #d55e00 #b5a800 #cc79a7 #56b4e9".split(" ");
const colour = (index, count) => COLOURS[(index + (count < COLOURS.length)) % COLOURS.length];
const PLOT_STEPS = 1000;
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const expressions = answers.find((answer) => answer.likeliestColumn);

// Those that were asked about, as far as they share one scale.
function plottedColumns({ columns: asked }) {
  const wanted = asked.length ? asked : (expressions ?? answers.at(-1)).members;
  const scale = ({ unit, group }) => unit || group;
  return wanted.filter((column) => scale(column) === scale(wanted[0])).slice(0, COLOURS.length);
}

function legend(plotted) {
  const swatch = (index) => html("i", { style: `background: ${colour(index, plotted.length)}` });
  return plotted.map(({ name, key }, index) => html("span", {}, swatch(index), name ?? key));
}

// Runs of neighbouring faces, each of which `belongs` with the first and last of its run.
function runs(faces, belongs) {
  const found = [];
  for (const face of faces) {
    const run = found.at(-1);
    if (run && belongs(face, run[0], run.at(-1))) run.push(face);
    else found.push([face]);
  }
  return found;
}

function levels(faces, plotted) {
  if (plotted[0].unit) return [0, 0.5, 1];
  const extremes = plotted.flatMap((column) => column.range(faces));
  const step = 10 ** (1 - plotted[0].digits);
  let [low, high] = [Math.floor(Math.min(...extremes) / step), Math.ceil(Math.max(...extremes) / step)];
  // A flat line at 0 or 1 gets no axis beyond them.
  if (low === high) [low, high] = high > 0 ? [low - 1, high] : [low, high + 1];
  // An angle is read from zero.
  const reach = Math.max(-low, high);
  const three = low < 0 && high > 0 ? [-reach, 0, reach] : [low, (low + high) / 2, high];
  return three.map((level) => level * step);
}

function timeTicks(start, end) {
  const least = (end - start) / (innerWidth < 700 ? 5 : 12);
  const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / 3600) * 3600;
  const first = Math.ceil(start / step);
  const count = Math.floor(end / step) - first + 1;
  const times = count ? Array.from({ length: count }, (_, index) => (first + index) * step) : [start];
  return times.map((time) => [time, clock(time, step < 1 ? 1 : 0)]);
}

function plot(track, query, open) {
  const [faces, plotted] = [track.faces, plottedColumns(query)];
  const [start, end, heights] = [faces[0].time, faces.at(-1).time, levels(faces, plotted)];
  const sliver = (end - start) / PLOT_STEPS;
  const x = (time) => ((100 * (time - start)) / (end - start || 1)).toFixed(2);
  const y = (value) => ((100 * (heights[2] - value)) / (heights[2] - heights[0])).toFixed(1);
  const isInView = (face, _, last) => face.time - last.time <= track.gap;
  const stretches = runs(faces, isInView).map((stretch) =>
    runs(stretch, (face, first) => face.time - first.time < sliver),
  );

  function line(column, index) {
    // Frames that share a sliver of the width are drawn by their extremes, so no peak is lost.
    const extremes = (some) => new Set([1, -1].map((sign) => best(some, (f) => sign * column.of(f))));
    const points = (some) => [...extremes(some)].map((face) => `${x(face.time)} ${y(column.of(face))}`);
    const d = stretches.map((stretch) => `M${stretch.flatMap(points).join("L")}h0`).join("");
    return svg("path", { d, stroke: colour(index, plotted.length), "data-name": column.name });
  }

  const adjoins = (face, _, last) =>
    face.time - last.time < sliver || (face.frame === last.frame + 1 && isInView(face, _, last));
  const band = (run) => `M${x(run[0].time) - 0.15} 0H${Number(x(run.at(-1).time)) + 0.15}V100H${x(run[0].time) - 0.15}Z`;
  const passing = runs(query.tests.length ? faces.filter(query.passes) : [], adjoins).map(band);
  const across = (level) => {
    const [at, { unit, digits }] = [`${y(level)}%`, plotted[0]];
    const text = unit ? `${100 * level}%` : fixed(level, digits);
    return [
      svg("line", { x1: 0, x2: "100%", y1: at, y2: at }),
      svg("text", { x: -6, y: at, dy: 4, "text-anchor": "end" }, text),
    ];
  };
  const upright = (time) => ({ x1: `${x(time)}%`, x2: `${x(time)}%`, y1: 0, y2: "100%" });
  const down = ([time, text]) => [
    svg("line", upright(time)),
    svg("text", { x: `${x(time)}%`, y: "100%", dy: 16, "text-anchor": "middle" }, text),
  ];

  const readout = html("span", { class: "readout clipped quiet" }, "Click the plot to play a moment.");
  const cursor = svg("line", { class: "cursor" });
  let pointed = faces[0];
  function point(face) {
    pointed = face;
    const isOneOfMany = !query.columns.length && plotted[0].unit;
    const read = isOneOfMany ? [best(plotted, (column) => column.of(face))] : plotted;
    const words = [clock(face.time), ...read.map((one) => `${one.name ?? one.key} ${one.text(face)}`)];
    readout.textContent = words.join(" · ");
    filled(cursor, upright(face.time));
    filled(chart, { "aria-valuenow": face.time, "aria-valuetext": readout.textContent });
  }
  function pointermove({ clientX }) {
    const { left, width } = frame.getBoundingClientRect();
    point(track.nearest(start + ((end - start) * (clientX - left)) / width));
  }
  function keydown(event) {
    const stride = Math.ceil(faces.length / 100);
    const steps = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity, End: Infinity, Enter: 0 };
    if (!(event.key in steps)) return;
    event.preventDefault();
    point(faces[Math.max(0, Math.min(pointed.frame + steps[event.key], faces.length - 1))]);
    if (event.key === "Enter") open(pointed);
  }
  function click(event) {
    pointermove(event);
    open(pointed);
  }

  const frame = svg("rect", { width: "100%", height: "100%", fill: "none" });
  const slider = { role: "slider", tabindex: 0, "aria-label": `Time in track ${track.number}` };
  const range = { "aria-valuemin": start, "aria-valuemax": end, "aria-valuenow": start };
  const chart = svg(
    "svg",
    { class: "plot", ...slider, ...range, pointermove, keydown, click },
    frame,
    ...heights.flatMap(across),
    ...timeTicks(start, end).flatMap(down),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("path", { class: "passing", d: passing.join("") }),
      ...plotted.map(line),
    ),
    cursor,
  );
  return [readout, chart];
}
