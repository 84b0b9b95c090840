
// The files that are ticked. Filters never change them, and the browser remembers them.

const STORAGE_KEY = `mien ${location.pathname}`;
let selected = new Set();
let isRemembered = true;

function restoreSelection() {
  try {
    const stored = new Set(JSON.parse(localStorage.getItem(STORAGE_KEY)));
    selected = new Set(files.map(({ source }) => source).filter((source) => stored.has(source)));
  } catch {
    isRemembered = false;
  }
}

function select(someFiles, isSelected) {
  for (const { source } of someFiles) selected[isSelected ? "add" : "delete"](source);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...selected]));
    isRemembered = true;
  } catch {
    isRemembered = false;
  }
  showSelection();
}

function tick(file, label) {
  const change = () => select([file], box.checked);
  const attributes = { type: "checkbox", class: "tick", autocomplete: "off", change };
  const box = html("input", { ...attributes, "aria-label": `Select ${label}` });
  return Object.assign(box, { file });
}

// A file's path as percent-encoded bytes. It starts from where the page now lies, so it holds in
// any working folder, and after a move. A page on a web server cannot know where that is.
function encodedPath({ link }) {
  if (location.protocol !== "file:") return link;
  const { host, pathname } = new URL(link, location);
  return host ? `//${host}${pathname}` : pathname.replace(/^\/(?=[a-z]:)/i, "");
}

const selectedPaths = () => [...new Set(files.filter((f) => selected.has(f.source)).map(encodedPath))];
// In a list of one path a line, a name with a line break would stand for other files.
const isOneLine = (path) => !/%0[ad]/i.test(path);

function showSelection() {
  for (const box of document.querySelectorAll(".tick")) box.checked = selected.has(box.file.source);
  const unfit = files.filter(({ source, link }) => selected.has(source) && !isOneLine(link)).length;
  setText(byId("selected"), `${counted(selected.size, "file")} selected`);
  byId("export").disabled = selected.size <= unfit;
  byId("none").disabled = !selected.size;
  const warnings = [
    unfit ? `The export leaves out ${counted(unfit, "path")} with a line break.` : "",
    isRemembered ? "" : "This browser cannot keep the ticks, so export before you leave.",
  ];
  byId("warning").textContent = warnings.join(" ").trim();
  byId("warning").hidden = !warnings.some(Boolean);
}

function exportPaths() {
  const text = selectedPaths().filter(isOneLine).join("\n") + "\n";
  // A name need not be UTF-8, so it is never decoded as text.
  const bytes = text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  download("paths.txt", [Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))]);
}
