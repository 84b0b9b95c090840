"use strict";
// What the gallery and the server's page share. Names only ever become text nodes or attributes.

const byId = (id) => document.getElementById(id);
const blocks = (kind) => [...document.querySelectorAll(`script.${kind}`)];
const parsed = (block) => JSON.parse(block.textContent);
const declared = parsed(blocks("declared")[0]);

function filled(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);
const svg = (tag, ...rest) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);
const jpeg = (base64) => `data:image/jpeg;base64,${base64}`;

// A screen reader reads a status out each time that it is set, even to the same words.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function download(name, pieces) {
  html("a", { href: URL.createObjectURL(new Blob(pieces)), download: name }).click();
}

// As in Python, and so in the terminal, an exact half goes to the even digit.
function fixed(number, digits = 0) {
  const isHalf = Math.abs(number * 2 ** (digits + 1)) % 2 === 1;
  const scale = 10 ** digits;
  const text = (isHalf ? (2 * Math.round((number * scale) / 2)) / scale : number).toFixed(digits);
  return Number(text) ? text : text.replace("-", "");
}

// Rounding up to 100% would claim a certainty that no answer has.
const inPercent = (probability) => fixed(100 * Math.min(probability, 0.99));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The first of the items with the highest score.
function best(items, score) {
  let [winner, highest] = [undefined, -Infinity];
  for (const item of items) {
    const points = score(item);
    if (points > highest) [winner, highest] = [item, points];
  }
  return winner;
}

// Fills an answer's caption, whose fields have formats such as .1f, +.0f and .0%.
function captioned({ caption, keys, digits }, value) {
  function field(key, format) {
    if (format.endsWith("%")) return `${inPercent(value[key])}%`;
    const text = fixed(value[key], digits[keys.indexOf(key)]);
    return format.includes("+") && Number(text) >= 0 ? `+${text}` : text;
  }
  return caption.map(([text, key, format]) => text + (key ? field(key, format) : "")).join("");
}

const reading = (name, text, ...bar) =>
  html("div", { class: "reading" }, html("span", {}, name), ...bar, html("b", {}, text));
const meter = ([name, probability]) =>
  reading(name, `${inPercent(probability)}%`, html("i", { style: `--share: ${100 * probability}%` }));
const readings = (rows) => html("div", { class: "readings" }, ...rows);

// A longer list than this starts folded.
const MOST_UNFOLDED = 6;

// Shows a face of Mien's JSON. Showing another keeps the focus, and what has been unfolded.
class FacePanel {
  constructor() {
    this.main = html("div");
    [this.short, this.long] = [html("div"), html("div")];
    this.node = html("div", { class: "panel" }, this.main, this.short, this.long);
    this.folded = {};
  }

  // With no face, the numbers go, and the page keeps its height.
  show(face) {
    this.node.classList.toggle("blank", !face);
    if (!face) return;
    const [captions, classes] = [[], []];
    const likely = Object.entries(face.custom ?? {}).flatMap(([model, answers]) =>
      Object.entries(answers).map(([label, probability]) => [`${model}.${label}`, probability]),
    );
    for (const answer of declared.answers) {
      const { name, keys, digits, caption, visible } = answer;
      const value = face[name];
      if (!value || answer.isPlain) continue;
      const rows = keys.map((key, index) =>
        answer.isProbability ? meter([key, value[key]]) : reading(key, fixed(value[key], digits[index])),
      );
      if (answer.isClasses) classes.push(rows);
      else if (keys.every((key) => caption.some(([, field]) => field === key))) {
        captions.push(reading(name, captioned(answer, value)));
      } else this.fold(name, rows);
      const words = Object.entries(visible).map(([label, word]) => [word, value[label]]);
      likely.push(...words.filter(([, probability]) => probability > declared.likely));
    }
    this.main.replaceChildren(...[captions, ...classes, likely.map(meter)].map(readings));
  }

  fold(name, rows) {
    if (!this.folded[name]) {
      const open = rows.length <= MOST_UNFOLDED;
      const summary = html("summary", {}, open ? name : `${name} (${rows.length})`);
      const details = html("details", {}, summary, (this.folded[name] = readings([])));
      (open ? this.short : this.long).append(Object.assign(details, { open }));
    }
    this.folded[name].replaceChildren(...rows);
  }
}
