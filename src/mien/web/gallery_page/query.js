
// What is asked of the gallery. The controls hold it, and the address holds a copy of them.

const SETTINGS = ["view", "sort", "order", "search"];
const classesNamed = (name) => answers.find((answer) => answer.likeliestColumn === name);
const option = (value, text = value) => html("option", { value }, text);
let filters = [];

// A filter has a `name`, the `fields` that set it, and `test()`, which gives a test of a face.
function rangeFilter(column) {
  const { name, unit } = column;
  const limits = unit ? { min: 0, max: 100, step: 5 } : { step: 10 ** -column.digits };
  const fields = ["from", "to"].map((end) =>
    html("input", { type: "number", ...limits, "aria-label": `${name} ${end}` }),
  );
  if (unit) [fields[0].value, fields[1].value] = [50, 100];
  // Nothing else tells whether a measure is in degrees or runs from 0 to 1.
  else if (photoFaces.length || tracks.length) {
    const range = column.range([...photoFaces, ...tracks.flatMap((track) => track.faces)]);
    fields.forEach((field, end) => (field.placeholder = column.rounded(range[end])));
  }
  function test() {
    // An empty field is NaN, which bars nothing. No caption says more than 99%.
    const [low, high] = fields.map((field) => field.valueAsNumber);
    const least = unit && low === 100 ? 99 : low;
    return (face) => {
      const shown = Number(column.rounded(column.of(face)));
      return !(shown < least || shown > high);
    };
  }
  return { name, column, fields, test, parts: [fields[0], "to", fields[1], unit] };
}

function classFilter(group) {
  const name = group.likeliestColumn;
  const menu = html("select", { "aria-label": name }, ...group.keys.map((key) => option(key)));
  function test() {
    const key = menu.value;
    return (face) => likeliest(group, face).key === key;
  }
  return { name, fields: [menu], test, parts: ["is", menu] };
}

function addFilter(name, values = []) {
  const [column, classes] = [columnNamed(name), classesNamed(name)];
  if (!column && !classes) return;
  const filter = column ? rangeFilter(column) : classFilter(classes);
  filter.fields.forEach((field, index) => (field.value = values[index] ?? field.value));
  const click = () => {
    filters = filters.filter((other) => other !== filter);
    row.remove();
    byId("filter").focus();
    ask();
  };
  const remove = html("button", { type: "button", "aria-label": `Remove the filter ${name}`, click }, "×");
  const row = html("div", { class: "card row filter" }, html("b", {}, name), ...filter.parts, remove);
  filters.push(filter);
  byId("filters").append(row);
  return filter;
}

function fillMenus() {
  for (const { name: label, members, likeliestColumn } of groups) {
    const options = () => members.filter(({ name }) => name).map(({ name }) => option(name));
    const first = likeliestColumn ? [option(likeliestColumn, `likeliest ${likeliestColumn}`)] : [];
    byId("filter").append(html("optgroup", { label }, ...first, ...options()));
    byId("sort").append(html("optgroup", { label }, ...options()));
  }
}

function saveToAddress(pages) {
  const settings = SETTINGS.map((id) => [id, byId(id).value]);
  const set = filters.map(({ name, fields }) => [`filter.${name}`, fields.map((f) => f.value).join("~")]);
  const pairs = [...settings, ["only", Number(byId("only").checked)], ...Object.entries(pages), ...set];
  history.replaceState(null, "", `#${new URLSearchParams(pairs.filter(([, value]) => value))}`);
}

// Sets the controls, and returns the whole address for whatever else is kept in it.
function restoreFromAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const id of SETTINGS) {
    byId(id).value = address.get(id) ?? "";
    if (byId(id).selectedIndex < 0) byId(id).value = "";
  }
  byId("only").checked = address.has("only");
  filters = [];
  byId("filters").replaceChildren();
  for (const [key, value] of address) {
    if (key.startsWith("filter.")) addFilter(key.slice("filter.".length), value.split("~"));
  }
  return address;
}

// The controls as they stand, and the faces, photos and tracks that they choose, in order.
class Query {
  constructor(someFilters = filters) {
    [this.view, this.sort] = [byId("view").value, columnNamed(byId("sort").value)];
    this.sign = byId("order").value === "up" ? -1 : 1;
    this.tests = someFilters.map((filter) => filter.test());
    this.columns = [...new Set([this.sort, ...someFilters.map(({ column }) => column)])].filter(Boolean);
    const [text, onlySelected] = [byId("search").value.toLowerCase(), byId("only").checked];
    this.admits = ({ source }) =>
      source.toLowerCase().includes(text) && (!onlySelected || selected.has(source));
  }

  passes = (face) => this.tests.every((test) => test(face));
  rank = (face) => (this.sort ? this.sign * this.sort.of(face) : 0);

  // A track or photo is judged by one of its faces, which is returned in its place.
  leader(faces) {
    return best(faces.filter(this.passes), this.rank);
  }

  photoLeader(photo) {
    if (this.view === "any") return this.leader(photo.faces);
    const faces = mainFaces(photo);
    if (!faces.every(this.passes)) return undefined;
    // A photo is as good as its lowest face, in either order.
    return best(faces, (face) => -this.sign * this.rank(face));
  }

  ordered(faces) {
    return faces.filter(Boolean).sort((first, second) => this.rank(second) - this.rank(first));
  }

  inPhotos() {
    const leaders = (photo) => (this.view ? [this.photoLeader(photo)] : photo.faces.filter(this.passes));
    return this.ordered(photos.filter(this.admits).flatMap(leaders));
  }

  inTracks() {
    const admitted = tracks.filter(({ file }) => this.admits(file));
    return this.ordered(admitted.map((track) => this.leader(track.faces)));
  }
}
