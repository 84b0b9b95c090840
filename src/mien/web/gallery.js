
const about = parsed(blocks("about")[0]);
const thumbnailBlocks = blocks("thumbnails");
const faces = blocks("rows")
  .flatMap(parsed)
  .map(([source, link, time, track, ...values], index) => {
    return { source, link, time, track, values, index, selected: true };
  });

// The groups name a face's values, in their order. A value with no name is in no menu.
const answers = declared.answers.filter(({ name }) => about.answers.includes(name));
const groups = [
  { name: "box", columns: ["size"], isProbability: false },
  ...answers,
  ...about.models.map(([name, labels]) => {
    return { name, columns: labels.map((label) => `${name}.${label}`), isProbability: true };
  }),
];
const names = groups.flatMap(({ columns }) => columns);
const areProbabilities = groups.flatMap((group) => group.columns.map(() => group.isProbability));
const isProbability = (column) => areProbabilities[column];
const filters = new Set();
let matching = faces;

function asJson({ values: [, ...rest] }) {
  const take = (keys) => Object.fromEntries(keys.map((key) => [key, rest.shift()]));
  const face = Object.fromEntries(answers.map(({ name, keys }) => [name, take(keys)]));
  face.custom = Object.fromEntries(about.models.map(([model, labels]) => [model, take(labels)]));
  return face;
}

// Each answer in a word, two to a line.
function briefLines(face) {
  const words = answers.flatMap(({ name, isClasses, template }) => {
    if (isClasses) return [likeliest(face[name])[0]];
    return template ? [captioned(template, face[name]).split(" ")[0]] : [];
  });
  return [words.slice(0, 2), words.slice(2, 3)].map((line) => html("span", {}, line.join(", ")));
}

const thumbnails = [];
function thumbnail({ index }, alt) {
  const block = Math.floor(index / about.block);
  thumbnails[block] ??= parsed(thumbnailBlocks[block]);
  const src = `data:image/jpeg;base64,${thumbnails[block][index % about.block]}`;
  return html("img", { src, alt });
}

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

const moment = (face) => (face.time === null ? "" : ` #${face.track} at ${clock(face.time)}`);

function linked(face) {
  const href = face.time === null ? face.link : `${face.link}#t=${face.time}`;
  const title = face.source + moment(face);
  return html("a", { href, title, target: "_blank" }, thumbnail(face, title));
}

const panel = new FacePanel();
function showDetails(face) {
  byId("details-name").textContent = face.source + moment(face);
  panel.show(asJson(face));
  byId("details").showModal();
}

function faceCard(face) {
  const asked = [byId("sort").value, ...[...filters].map(({ column }) => column)];
  const columns = new Set(asked.filter((column) => column !== "").map(Number));
  // A probability comes first, as a long name is cut short.
  const shown = (column) =>
    isProbability(column)
      ? `${Math.min(face.values[column], 0.99).toFixed(2)} ${names[column]}`
      : `${names[column]} ${face.values[column]}`;
  const caption = html(
    "button",
    { title: "Show every probability", click: () => showDetails(face) },
    ...briefLines(asJson(face)),
    ...[...columns].map((column) => html("b", {}, shown(column))),
    html("span", { class: "quiet" }, face.source.split(/[/\\]/).pop()),
    ...(face.time === null ? [] : [html("span", { class: "quiet" }, moment(face))]),
  );
  const tick = html("input", {
    type: "checkbox",
    "aria-label": `Select ${face.source}${moment(face)}`,
    change: () => select([face], tick.checked),
  });
  tick.checked = face.selected;
  return html("figure", { class: "card face" }, linked(face), tick, caption);
}

// Grey, and then Okabe and Ito's colours, which colour-blind people can tell apart.
const COLOURS = "#8a939c #009e73 #e69f00 #0072b2 #d55e00 #b5a800 #cc79a7 #56b4e9".split(" ");

function plot(points) {
  const [left, right, top, bottom] = [36, 392, 8, 128];
  const [start, end] = [points[0][0], points.at(-1)[0]];
  const x = (time) => left + ((right - left) * (time - start)) / (end - start || 1);
  const y = (probability) => bottom - (bottom - top) * probability;
  const steps = points.map(([time], index) => (index ? time - points[index - 1][0] : Infinity));
  // Where the face was away, the line breaks.
  const gap = Math.max(0.25, 2.5 * steps.toSorted((a, b) => a - b)[(steps.length - 1) >> 1]);
  const line = (stroke, column) => {
    const moves = points.map((point, index) => {
      const place = `${x(point[0]).toFixed(1)} ${y(point[column + 1]).toFixed(1)}`;
      return steps[index] >= gap ? `M${place}h0` : `L${place}`;
    });
    return svg("path", { d: moves.join(""), stroke }, svg("title", {}, about.expressions[column]));
  };
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  return svg(
    "svg",
    { class: "plot", viewBox: "0 0 400 148", role: "img", "aria-label": "Expression over time" },
    ...[0, 0.5, 1].flatMap((level) => [
      svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
      label(`${100 * level}%`, left - 4, y(level) + 4, "end"),
    ]),
    label(clock(start), left, 144, "start"),
    label(clock((start + end) / 2), (left + right) / 2, 144, "middle"),
    label(clock(end), right, 144, "end"),
    ...COLOURS.map(line),
  );
}

const tracks = blocks("track").map(parsed);
for (const track of tracks) {
  const { source, track: number } = faces[track.first];
  const isOwn = (face) => face?.source === source && face.track === number;
  for (let index = track.first; isOwn(faces[index]); index++) faces[index].timeline = track;
}

function trackCard({ first, points }) {
  const face = faces[first];
  const name = html("h3", {}, `${face.source} #${face.track}`);
  const head = html("div", { class: "row" }, linked(face), name);
  return html("article", { class: "card" }, head, plot(points));
}

// Only one page of cards is in the document, which keeps a large gallery quick.
function pager(list, nav, size, card) {
  let [items, page] = [[], 0];
  const turn = (step) => () => {
    show(items, page + step);
    list.scrollIntoView();
  };
  const [back, place, forth] = [
    html("button", { click: turn(-1) }, "Previous"),
    html("span"),
    html("button", { click: turn(1) }, "Next"),
  ];
  nav.append(back, place, forth);
  function show(newItems, newPage = page) {
    [items, page] = [newItems, newPage];
    const pages = Math.ceil(items.length / size);
    list.replaceChildren(...items.slice(page * size, (page + 1) * size).map(card));
    place.textContent = `Page ${page + 1} of ${pages}`;
    [nav.hidden, back.disabled, forth.disabled] = [pages < 2, page === 0, page + 1 >= pages];
  }
  return show;
}
const showFaces = pager(byId("faces"), byId("face-pages"), 120, faceCard);
const showTracks = pager(byId("tracks"), byId("track-pages"), 6, trackCard);

function update() {
  const text = byId("search").value.toLowerCase();
  matching = faces.filter((face) => !text || face.source.toLowerCase().includes(text));
  for (const { column, least, most } of filters) {
    // An empty field is NaN, which bars nothing.
    const [low, high] = [least.valueAsNumber, most.valueAsNumber];
    matching = matching.filter(({ values }) => !(values[column] < low || values[column] > high));
  }
  const [column, sign] = [byId("sort").value, byId("order").value === "up" ? 1 : -1];
  byId("order").disabled = column === "";
  if (column !== "") matching.sort((a, b) => sign * (a.values[+column] - b.values[+column]));
  showFaces(matching, 0);
  showTracks([...new Set(matching.map((face) => face.timeline).filter(Boolean))], 0);
  showCount();
}

function addFilter() {
  const column = Number(byId("filter").value);
  const range = isProbability(column) ? { step: 0.05, min: 0, max: 1 } : {};
  const [least, most] = ["from", "to"].map((end) => {
    const label = `${names[column]} ${end}`;
    return html("input", { type: "number", ...range, "aria-label": label, input: update });
  });
  if (isProbability(column)) [least.value, most.value] = [0.5, 1];
  const filter = { column, least, most };
  const click = () => {
    filters.delete(filter);
    row.remove();
    byId("filter").focus();
    update();
  };
  const remove = html("button", { "aria-label": `Remove the filter ${names[column]}`, click }, "×");
  const name = html("b", {}, names[column]);
  const row = html("div", { class: "card row filter" }, name, least, "to", most, remove);
  filters.add(filter);
  byId("filters").append(row);
  least.focus();
  update();
}

function select(some, selected) {
  for (const face of some) face.selected = selected;
  if (some === matching) showFaces(matching);
  showCount();
}

// In a list of one path a line, a name with a line break would stand for other files.
const isOneLine = (path) => !/[\n\r]/.test(path);
const selectedPaths = () => [...new Set(matching.filter((f) => f.selected).map((f) => f.source))];

function showCount() {
  const paths = selectedPaths();
  const fit = paths.filter(isOneLine).length;
  const unfit = paths.length - fit;
  byId("count").textContent =
    `${matching.length.toLocaleString("en")} of ${counted(faces.length, "face")}` +
    (unfit ? `; the export leaves out ${counted(unfit, "path")} with a line break` : "");
  byId("export").textContent = `Export ${counted(fit, "path")}`;
  byId("export").disabled = !fit;
}

function exportPaths() {
  const lines = selectedPaths().filter(isOneLine).map((path) => `${path}\n`);
  // A lone surrogate stands for a byte of a name that is not UTF-8.
  const pieces = lines.join("").split(/([\udc80-\udcff])/u);
  const bytes = pieces.map((piece, odd) => (odd % 2 ? Uint8Array.of(piece.charCodeAt(0)) : piece));
  const href = URL.createObjectURL(new Blob(bytes, { type: "text/plain" }));
  html("a", { href, download: "paths.txt" }).click();
}

function introduce() {
  const files = new Set(faces.map((face) => face.source)).size;
  byId("title").textContent = document.title;
  byId("about").textContent =
    `${counted(faces.length, "face")} from ${counted(files, "file")}` +
    (tracks.length ? `, with a few for each of ${counted(tracks.length, "video track")}` : "") +
    (about.faceless ? `; ${counted(about.faceless, "picture")} with no face` : "");
  byId("limit").textContent = `A gallery holds up to ${counted(about.limit, "face")}.`;
  byId("cut").hidden = about.faces <= about.limit;
  byId("cut").textContent =
    `These are only the first of ${counted(about.faces, "face")}. Choose fewer with --where.`;
  const [summary, list] = byId("errors").children;
  byId("errors").hidden = !about.failed;
  summary.textContent = `${counted(about.failed, "file")} could not be read`;
  list.append(...about.errors.map(([source, cause]) => html("li", {}, `${source}: ${cause}`)));
  if (about.failed > about.errors.length) list.append(html("li", {}, "…"));
  byId("videos").hidden = !tracks.length;
  const key = (name, index) =>
    html("span", {}, html("i", { style: `background: ${COLOURS[index]}` }), name);
  byId("legend").append(...about.expressions.map(key));
}

for (const menu of [byId("filter"), byId("sort")]) {
  let column = 0;
  for (const { name: label, columns } of groups) {
    const options = columns.map((name) => [name, column++]).filter(([name]) => name);
    const option = ([name, value]) => html("option", { value }, name);
    menu.append(html("optgroup", { label }, ...options.map(option)));
  }
}
for (const id of ["sort", "order", "search"]) filled(byId(id), { input: update });
filled(byId("add"), { click: addFilter });
filled(byId("all"), { click: () => select(matching, true) });
filled(byId("none"), { click: () => select(matching, false) });
filled(byId("export"), { click: exportPaths });
filled(byId("close"), { click: () => byId("details").close() });
byId("details").append(panel.node);
introduce();
update();
