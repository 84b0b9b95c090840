
// One face in full, beside its photo or its video.

// Times are rounded, and a player shows the last frame that starts before the time it is given.
const SEEK_MARGIN = 0.001;
const panel = new FacePanel();
const faceHeading = html("div", { class: "row" });
const thumbnail = (face) => html("img", { src: pictureAt(face.picture), alt: "" });
const mark = svg("svg", { "aria-hidden": true });

function ownPicture(face) {
  const { preview } = face.file;
  if (preview === null) return filled(thumbnail(face), { class: "only-face" });
  return html("img", { src: pictureAt(preview), alt: "" });
}

// It keeps clear of the face, which in a crowd it would hide.
function markInPhoto({ file, box: [x1, y1, x2, y2] }) {
  const room = Math.max(file.width, file.height) / 100;
  const [x, y] = [x1 - room, y1 - room];
  const box = svg("rect", { x, y, width: x2 + room - x, height: y2 + room - y });
  filled(mark, { viewBox: `0 0 ${file.width} ${file.height}` }).replaceChildren(box);
}

function faceButton(face, open) {
  return html("button", { title: face.place, click: () => open(face) }, thumbnail(face));
}

function showFace(face) {
  faceHeading.replaceChildren(thumbnail(face), html("b", {}, face.place));
  panel.show(asJson(face));
  if (!face.track) markInPhoto(face);
  [...byId("others").children].forEach((button, index) => {
    button.ariaCurrent = index + 1 === face.number;
  });
}

function player({ file, track, time }) {
  const video = html("video", { controls: "", preload: "metadata", playsinline: "" });
  function timeupdate() {
    if (!video.isConnected) return;
    const face = track.nearest(video.currentTime);
    if (Math.abs(face.time - video.currentTime) <= track.gap) return showFace(face);
    faceHeading.lastChild.textContent = `#${track.number} is not in view`;
    panel.show(null);
  }
  return filled(video, { src: `${file.link}#t=${time + SEEK_MARGIN}`, timeupdate });
}

// Following a link to any other kind of file starts a download, even where it plays in the page.
const OPENS_IN_A_TAB = /\.(jpe?g|png|gif|webp|avif|bmp|mp4|webm)$/i;
const link = (href, text) => html("a", { href, target: "_blank" }, text);

// Our own picture stands until the browser has read the original.
function showOriginal(face) {
  const { file, track } = face;
  const [standIn, note] = [ownPicture(face), byId("original-note")];
  const medium = track ? player(face) : html("img", { src: file.link, alt: "" });
  const folder = link(new URL(".", medium.src), "Open its folder");
  function settle() {
    const width = medium.videoWidth ?? medium.naturalWidth;
    const height = medium.videoHeight ?? medium.naturalHeight;
    // A browser may play only the sound, or pass over a picture's orientation.
    const isShown = width && (track || width > height === file.width > file.height);
    if (!standIn.isConnected) return;
    if (isShown) {
      standIn.replaceWith(medium);
      note.replaceChildren(OPENS_IN_A_TAB.test(file.link) ? link(medium.src, "Open the original") : folder);
      medium.play?.().catch(() => {});
    } else {
      const kept = track ? `the face at ${clock(face.still.time)}` : "a small copy";
      note.replaceChildren(`This browser cannot show the original, or it has moved. This is ${kept}. `, folder);
    }
  }
  filled(medium, { load: settle, loadedmetadata: settle, error: settle });
  byId("original").replaceChildren(standIn, track ? "" : mark);
  note.textContent = "Opening the original…";
}

function showDetails(face) {
  const { source, faces } = face.file;
  byId("details-name").textContent = source;
  byId("others").replaceChildren(...faces.map((other) => faceButton(other, showFace)));
  byId("others").hidden = faces.length < 2;
  showFace(face);
  showOriginal(face);
  byId("details").showModal();
  byId("others").children[face.number - 1]?.scrollIntoView({ block: "nearest", inline: "center" });
}

byId("face").append(faceHeading, panel.node);
filled(byId("close"), { click: () => byId("details").close() });
// A video stops when it leaves the document.
filled(byId("details"), { close: ({ target }) => target.open || byId("original").replaceChildren() });
