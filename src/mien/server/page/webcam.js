
// The webcam. Each time that it is turned on has its own controller, and can stop only itself.

const WEBCAM_SIDE = 960;
const STALE_SECONDS = 1.5;
let webcam = null;

const stopWebcam = () => webcam?.abort();

async function startWebcam() {
  const own = (webcam = new AbortController());
  own.signal.addEventListener("abort", () => {
    webcam = null;
    layOut();
  });
  layOut();
  try {
    await watch(await openCamera(own), own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    own.abort();
    say(`The webcam is off: ${error.message}`);
  }
}

async function openCamera(own) {
  if (!navigator.mediaDevices) throw new Error("browsers allow it only on localhost or over HTTPS");
  shownPhoto = null;
  markCurrent(byId("photos"), null);
  const video = Object.assign(html("video", { playsinline: "" }), { muted: true });
  viewer.open("Webcam", video);
  viewer.tell("Waiting for the camera…");
  video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
  const [track] = video.srcObject.getTracks();
  // It may have been turned off while the browser asked for leave.
  if (own.signal.aborted) track.stop();
  own.signal.throwIfAborted();
  own.signal.addEventListener("abort", () => track.stop());
  track.addEventListener("ended", () => own.abort());
  await video.play();
  return video;
}

function snapshot(video, canvas) {
  const scale = Math.min(1, WEBCAM_SIDE / Math.max(video.videoWidth, video.videoHeight));
  [canvas.width, canvas.height] = [video.videoWidth * scale, video.videoHeight * scale];
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.9));
}

// One frame is under way at a time, so a slow server drops frames and builds up no delay.
async function watch(video, signal) {
  const path = `page/frame?camera=${crypto.randomUUID()}`;
  // The viewer cuts portraits from the one while the other is under way.
  const canvases = [html("canvas"), html("canvas")];
  while (!signal.aborted) {
    const [canvas] = canvases.reverse();
    const answer = post(path, await snapshot(video, canvas), "webcam.jpg", signal);
    const [result] = await Promise.all([Promise.race([answer, pause(STALE_SECONDS)]), pause(1 / 30)]);
    signal.throwIfAborted();
    if (result) {
      viewer.show(result, canvas);
    } else {
      viewer.tell(`${BUSY} The marks will be back when it answers in time.`);
      // An answer that comes this late is of another scene, and is dropped.
      if (!(await answer)) await pause(1);
    }
    // A hidden tab gets no frames, and so sends none.
    await new Promise(requestAnimationFrame);
  }
}
