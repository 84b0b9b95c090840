
// Asking the server.

const limits = parsed(blocks("limits")[0]);
const BUSY = "The server is busy.";
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

// The answer for a picture, or null if the server has no room for it now.
async function post(path, picture, name, signal) {
  const body = new FormData();
  body.append("file", picture, name);
  const response = await fetch(path, { method: "POST", body, signal }).catch(() => {
    throw new Error("the server cannot be reached");
  });
  if (response.status === 503) return null;
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Error(answer?.detail ?? `the server's answer (${response.status}) cannot be read`);
}
