
// The gallery's data, as gallery.py writes it. A "face" is one in a photo, or in one frame of a
// track. It has a `file`, and `value(index)` gives its measures.

const about = parsed(blocks("about")[0]);
const listed = (kind) => blocks(kind).flatMap(parsed);

const pictureBlocks = blocks("pictures");
const parsedPictures = [];
function pictureAt(index) {
  const block = Math.floor(index / about.block);
  parsedPictures[block] ??= parsed(pictureBlocks[block]);
  return jpeg(parsedPictures[block][index % about.block]);
}

// One of a face's measures. One with no name is in no menu.
class Column {
  constructor(group, position, index) {
    Object.assign(this, { group, index, key: group.keys[position], name: group.columns[position] });
    this.digits = group.isProbability ? 0 : group.digits[position];
    this.unit = group.isProbability ? "%" : "";
  }

  of(face) {
    return face.value(this.index);
  }

  range(faces) {
    return [-1, 1].map((sign) => this.of(best(faces, (face) => sign * this.of(face))));
  }

  // What captions show, and so also what filters compare.
  rounded(value) {
    return this.group.isProbability ? inPercent(value) : fixed(value, this.digits);
  }

  text(face) {
    return this.rounded(this.of(face)) + this.unit;
  }
}

const answers = declared.answers.filter(({ name }) => about.answers.includes(name));
const models = about.models.map(([name, keys]) => {
  return { name, keys, columns: keys.map((key) => `${name}.${key}`), isProbability: true };
});
const groups = [{ name: "box", keys: ["size"], columns: ["size"], digits: [0] }, ...answers, ...models];
const columns = [];
for (const group of groups) {
  group.members = group.keys.map((_, place) => new Column(group, place, columns.length + place));
  columns.push(...group.members);
}
const columnNamed = (name) => columns.find((column) => column.name === name);
const likeliest = (group, face) => best(group.members, (column) => column.of(face));
const valuesOf = (group, face) =>
  Object.fromEntries(group.members.map((column) => [column.key, column.of(face)]));

function asJson(face) {
  const byName = (some) => Object.fromEntries(some.map((one) => [one.name, valuesOf(one, face)]));
  return { ...byName(answers), custom: byName(models) };
}

const files = listed("files").map(([source, link, width, height, preview]) => {
  return { source, link, width, height, preview, name: source.split(/[/\\]/).pop(), faces: [] };
});

class PhotoFace {
  constructor([file, picture, box, ...values]) {
    Object.assign(this, { file: files[file], picture, box, values });
    this.number = this.file.faces.push(this);
  }

  value(index) {
    return this.values[index];
  }

  get place() {
    return `face ${this.number} of ${this.file.faces.length}`;
  }
}

// The faces that a photo is of, as against those in its background.
const MAIN_SHARE = 0.4;
function mainFaces({ faces }) {
  const size = columnNamed("size");
  const largest = size.of(best(faces, (face) => size.of(face)));
  return faces.filter((face) => size.of(face) >= MAIN_SHARE * largest);
}

function clock(seconds, digits = 1) {
  const rounded = Number(seconds.toFixed(digits));
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

class TrackFace {
  constructor(track, frame) {
    [this.track, this.frame, this.file] = [track, frame, track.file];
  }

  value(index) {
    return this.track.series(index + 1)[this.frame];
  }

  get time() {
    return this.track.times[this.frame];
  }

  get place() {
    return `#${this.track.number} at ${clock(this.time)}`;
  }

  // Few frames have a thumbnail of their own.
  get still() {
    return best(this.track.stills, (still) => -Math.abs(still.time - this.time));
  }

  get picture() {
    return this.track.pictures.get(this.still.frame);
  }
}

class Track {
  constructor([file, number, length, stills], block) {
    Object.assign(this, { file: files[file], number, length, block, pictures: new Map(stills) });
    this.stills = stills.map(([frame]) => new TrackFace(this, frame));
    this.parsed = [];
  }

  series(index) {
    this.texts ??= parsed(this.block);
    return (this.parsed[index] ??= JSON.parse(`[${this.texts[index]}]`).map((n) => n / about.scale));
  }

  get times() {
    return this.series(0);
  }

  get faces() {
    return Array.from({ length: this.length }, (_, frame) => new TrackFace(this, frame));
  }

  // A longer step than this between frames means that the face was away.
  get gap() {
    const steps = () => this.times.map((time, frame) => time - (this.times[frame - 1] ?? time));
    return (this.longestStep ??= Math.max(0.25, 2.5 * Float64Array.from(steps()).sort()[this.length >> 1]));
  }

  nearest(time) {
    return new TrackFace(this, best(this.times.keys(), (frame) => -Math.abs(this.times[frame] - time)));
  }
}

const photoFaces = listed("rows").map((row) => new PhotoFace(row));
const photos = files.filter((file) => file.faces.length);
const frameBlocks = blocks("frames");
const tracks = listed("tracks").map((row, index) => new Track(row, frameBlocks[index]));
