
const WEBCAM_SIDE = 960;
const say = (message) => (byId("status").textContent = message);
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

async function analyze(picture, name) {
  const body = new FormData();
  body.append("file", picture, name);
  for (let tries = 1; ; tries++) {
    const response = await fetch("analyze", { method: "POST", body }).catch(() => {
      throw new Error("the server cannot be reached");
    });
    const answer = await response.json().catch(() => ({ detail: response.statusText }));
    if (response.ok) return answer;
    if (response.status !== 503 || tries === 5) throw new Error(answer.detail);
    await pause(1);
  }
}

function marks({ box: [x1, y1, x2, y2], landmarks }, index, side) {
  const size = Math.max(side / 32, (x2 - x1) / 8);
  const dots = landmarks.map(([x, y]) => `M${x} ${y}h0`).join("");
  return svg(
    "g",
    {},
    svg("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1 }),
    svg("path", { d: dots, "stroke-width": Math.max((x2 - x1) / 45, side / 400) }),
    svg("text", { x: x1, y: Math.max(y1 - size / 4, size), "font-size": size }, `${index + 1}`),
  );
}

// A photo or the webcam, with its marks and a panel for each face.
class View {
  constructor(name, medium) {
    this.note = html("p", { class: "quiet" }, "Working…");
    this.overlay = svg("svg", { role: "img", "aria-label": "Boxes and landmarks" });
    this.stage = html("div", { class: "stage" }, medium, this.overlay);
    this.list = html("div", { class: "panels" });
    this.panels = [];
    const parts = [html("h2", {}, name), this.note, this.stage, this.list];
    this.node = html("section", { class: "result" }, ...parts);
  }

  show({ width, height, faces }) {
    this.note.textContent = faces.length ? counted(faces.length, "face") : "No face";
    this.overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
    const side = Math.max(width, height);
    this.overlay.replaceChildren(...faces.map((face, index) => marks(face, index, side)));
    while (this.panels.length < faces.length) {
      const panel = new FacePanel();
      const name = html("h3", {}, `Face ${this.panels.push(panel)}`);
      this.list.append(html("article", { class: "card" }, name, panel.node));
    }
    this.panels.forEach((panel, index) => {
      this.list.children[index].hidden = index >= faces.length;
      if (faces[index]) panel.show(faces[index]);
    });
  }

  fail(cause) {
    filled(this.note, { class: "error" }).textContent = cause;
    this.stage.hidden = this.list.hidden = true;
  }
}

async function addPhotos(files) {
  const photos = files.map((file) => {
    const image = html("img", { src: URL.createObjectURL(file), alt: "" });
    const view = new View(file.name, image);
    // Mien reads more formats than browsers show, such as HEIC and TIFF.
    const unseen = () => html("p", {}, "This browser cannot show the photo.");
    filled(image, { error: () => image.replaceWith(unseen()) });
    return [file, view];
  });
  byId("results").prepend(...photos.map(([, view]) => view.node));
  for (const [file, view] of photos) {
    await analyze(file, file.name).then(
      (result) => view.show(result),
      (error) => view.fail(error.message),
    );
    say(`${file.name}: ${view.note.textContent}`);
  }
}

let camera = null;

function stopWebcam() {
  camera?.getTracks().forEach((track) => track.stop());
  camera = null;
  byId("webcam").textContent = "Turn on the webcam";
}

async function startWebcam() {
  if (!navigator.mediaDevices) throw new Error("browsers allow it only on localhost or over HTTPS");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
  // A second click may have come while the browser asked for leave.
  stopWebcam();
  camera = stream;
  stream.getVideoTracks()[0].addEventListener("ended", stopWebcam);
  byId("webcam").textContent = "Turn off the webcam";
  say("");
  const video = Object.assign(html("video", { playsinline: "" }), { srcObject: stream, muted: true });
  const [view, canvas] = [new View("Webcam", video), html("canvas")];
  byId("results").prepend(view.node);
  try {
    await video.play();
    // One frame is under way at a time, so a slow server drops frames and builds up no delay.
    while (camera === stream) {
      const scale = Math.min(1, WEBCAM_SIDE / Math.max(video.videoWidth, video.videoHeight));
      [canvas.width, canvas.height] = [video.videoWidth * scale, video.videoHeight * scale];
      canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
      const frame = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.9));
      const [result] = await Promise.all([analyze(frame, "webcam.jpg"), pause(1 / 30)]);
      view.show(result);
      // A hidden tab gets no frames, and so sends none.
      await new Promise(requestAnimationFrame);
    }
  } finally {
    view.node.remove();
  }
}

function toggleWebcam() {
  if (camera) return stopWebcam();
  startWebcam().catch((error) => {
    stopWebcam();
    say(`The webcam is off: ${error.message}`);
  });
}

const dragging = (isOver) => (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", isOver);
};

filled(byId("webcam"), { click: toggleWebcam });
filled(byId("choose"), { click: () => byId("files").click() });
byId("files").addEventListener("change", ({ target }) => {
  addPhotos([...target.files]);
  target.value = "";
});
document.addEventListener("dragover", dragging(true));
document.addEventListener("dragleave", dragging(false));
document.addEventListener("drop", dragging(false));
document.addEventListener("drop", (event) => addPhotos([...event.dataTransfer.files]));
document.addEventListener("paste", (event) => addPhotos([...event.clipboardData.files]));
