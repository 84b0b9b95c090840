
// What the page shows, and what sets it going.

const say = (message) => setText(byId("status"), message);

function layOut() {
  byId("webcam").textContent = `Turn ${webcam ? "off" : "on"} the webcam`;
  byId("welcome").hidden = Boolean(webcam || photos.length);
  byId("album").hidden = !photos.length;
  byId("viewer").hidden = !webcam && !shownPhoto;
  byId("remove").hidden = !shownPhoto;
}

function toggleWebcam() {
  if (!webcam) {
    showProgress();
    return startWebcam();
  }
  stopWebcam();
  if (photos.length) showPhoto(photos.at(-1));
}

const addFiles = (files) => addPhotos([...files].map((file) => [file.name, file]));
const dragging = (isOver) => (event) => {
  event.preventDefault();
  document.documentElement.classList.toggle("dragging", isOver);
};

filled(byId("webcam"), { click: toggleWebcam });
filled(byId("choose"), { click: () => byId("files").click() });
filled(byId("files"), {
  accept: ["image/*", ...limits.suffixes].join(),
  change: ({ target }) => {
    addFiles(target.files);
    target.value = "";
  },
});
filled(byId("photos"), { keydown: stepping(byId("photos")) });
filled(byId("retry"), { click: retryPhotos });
filled(byId("save"), { click: saveResults });
filled(byId("remove"), { click: () => removePhotos([shownPhoto]) });
filled(byId("clear"), { click: () => removePhotos(photos) });
document.addEventListener("dragover", dragging(true));
document.addEventListener("dragleave", dragging(false));
document.addEventListener("drop", dragging(false));
document.addEventListener("drop", (event) => addDropped(event.dataTransfer));
document.addEventListener("paste", (event) => addFiles(event.clipboardData.files));
