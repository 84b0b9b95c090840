
// The photos that were given: their queue, their results, and which one is in view.

const TRIES_WHILE_BUSY = 30;
let photos = [];
let shownPhoto = null;
let isWorking = false;
let passedOver = 0;

const isWaiting = (photo) => !photo.result && !photo.error;

function addPhotos(named, others = 0) {
  const added = named.map(([name, file]) => {
    const photo = { name, file };
    photo.button = html("button", { title: name, "aria-label": name, click: () => showPhoto(photo) }, "…");
    byId("photos").append(photo.button);
    return photo;
  });
  [photos, passedOver] = [photos.concat(added), others];
  if (added.length) showPhoto(added[0]);
  work();
}

async function showPhoto(photo) {
  stopWebcam();
  shownPhoto = photo;
  const { name, result, error, preview, button } = photo;
  const image = preview && html("img", { src: preview, alt: "" });
  viewer.open(name, image ?? "");
  layOut();
  markCurrent(byId("photos"), button);
  if (!result) return viewer.tell(error ? `It could not be described: ${error}` : "Working…");
  await image.decode();
  // The `width` of an image in the page is not that of its pixels.
  const pixels = await createImageBitmap(image);
  if (image.isConnected) viewer.show(result, pixels);
}

async function describe(photo) {
  // Both of these would otherwise end as a broken connection.
  if (photo.file.size > limits.megabytes * 2 ** 20) {
    throw new Error(`it is over the limit of ${limits.megabytes} MB`);
  }
  const content = await photo.file.arrayBuffer?.().catch(() => null);
  if (!content) throw new Error("the file cannot be read; it may have moved or changed");
  for (let tries = 0; tries < TRIES_WHILE_BUSY && photos.includes(photo); tries++) {
    const answer = await post("page/photo", new Blob([content]), photo.name);
    if (answer) return answer;
    if (photo === shownPhoto) viewer.tell(`${BUSY} Waiting…`);
    await pause(1);
  }
  throw new Error("the server is busy");
}

function nextPhoto() {
  return shownPhoto && isWaiting(shownPhoto) ? shownPhoto : photos.find(isWaiting);
}

async function work() {
  showProgress();
  if (isWorking) return;
  isWorking = true;
  for (let photo = nextPhoto(); photo; photo = nextPhoto()) {
    try {
      const { preview, ...result } = await describe(photo);
      Object.assign(photo, { result: { ...result, source: photo.name }, preview: jpeg(preview) });
      photo.button.replaceChildren(html("img", { loading: "lazy", src: photo.preview, alt: "" }));
    } catch (error) {
      photo.error = error.message;
      filled(photo.button, { class: "failed" }).replaceChildren("!");
    }
    if (photo === shownPhoto) showPhoto(photo);
    showProgress();
  }
  isWorking = false;
}

function showProgress() {
  const [done, failed] = ["result", "error"].map((key) => photos.filter((photo) => photo[key]));
  const faces = done.reduce((count, { result }) => count + result.faces.length, 0);
  const waiting = photos.length - done.length - failed.length;
  const facts = [
    done.length && `${counted(faces, "face")} in ${counted(done.length, "photo")}`,
    waiting && `${waiting} waiting`,
    failed.length && `${failed.length} failed`,
    passedOver && `passed over ${counted(passedOver, "other file")}`,
  ];
  say(facts.filter(Boolean).join("; "));
  byId("retry").hidden = !failed.length;
  byId("save").disabled = !done.length;
}

function retryPhotos() {
  for (const photo of photos.filter(({ error }) => error)) {
    photo.error = null;
    filled(photo.button, { class: "" }).replaceChildren("…");
    if (photo === shownPhoto) showPhoto(photo);
  }
  byId("stage").focus({ preventScroll: true });
  work();
}

function removePhotos(some) {
  const place = photos.indexOf(shownPhoto);
  for (const { button } of some) button.remove();
  [photos, passedOver, shownPhoto] = [photos.filter(({ button }) => button.isConnected), 0, null];
  if (place >= 0 && photos.length) showPhoto(photos[Math.min(place, photos.length - 1)]);
  if (!photos.length) byId("choose").focus();
  layOut();
  showProgress();
}

// The lines that `mien analyze` writes.
function saveResults() {
  const fields = ({ name, result, error }) =>
    result ?? { source: name, width: null, height: null, error, faces: [] };
  const lines = photos.filter((photo) => !isWaiting(photo)).map((one) => `${JSON.stringify(fields(one))}\n`);
  download("faces.jsonl", lines);
}

// Every entry below a dropped folder, in the order of their names, but for the hidden ones.
async function entriesIn(folder) {
  const [reader, entries] = [folder.createReader(), []];
  const read = () => new Promise((resolve) => reader.readEntries(resolve, () => resolve([])));
  for (let some = await read(); some.length; some = await read()) entries.push(...some);
  const visible = entries.filter(({ name }) => !name.startsWith("."));
  visible.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return (await Promise.all(visible.map((one) => (one.isDirectory ? entriesIn(one) : one)))).flat();
}

async function addDropped({ items }) {
  // The items are gone once the event is over.
  const given = [...items].filter(({ kind }) => kind === "file");
  const dropped = given.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const isPicture = ({ name }) => limits.suffixes.some((end) => name.toLowerCase().endsWith(end));
  // A file that cannot be opened fails in its turn, under its name.
  const fileOf = (entry) => new Promise((resolve) => entry.file(resolve, resolve));
  let [named, others] = [[], 0];
  for (const [entry, file] of dropped) {
    if (!entry?.isDirectory) named.push([file.name, file]);
    for (const inner of entry?.isDirectory ? await entriesIn(entry) : []) {
      if (isPicture(inner)) named.push([inner.fullPath.slice(1), await fileOf(inner)]);
      else others++;
    }
  }
  addPhotos(named, others);
  if (!named.length) say("No photo was among what was dropped.");
}
