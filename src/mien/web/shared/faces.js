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
  return (isHalf ? (2 * Math.round((number * scale) / 2)) / scale : number).toFixed(digits);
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

// Fills the fields of a caption's template, such as {years:.0f}.
const captioned = (template, value) =>
  template.replace(/\{(\w+):\.(\d)f\}/g, (_, key, digits) => fixed(value[key], Number(digits)));

const reading = (name, text, ...bar) =>
  html("div", { class: "reading" }, html("span", {}, name), ...bar, html("b", {}, text));
const meter = ([name, probability]) =>
  reading(name, `${inPercent(probability)}%`, html("i", { style: `--share: ${100 * probability}%` }));
const readings = (rows) => html("div", { class: "readings" }, ...rows);

// Shows a face of Mien's JSON. Showing another keeps the focus, and what has been unfolded.
class FacePanel {
  constructor() {
    this.main = html("div");
    this.node = html("div", { class: "panel" }, this.main);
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
    for (const { name, keys, digits, template, visible, ...kind } of declared.answers) {
      const value = face[name];
      if (!value || kind.isPlain) continue;
      const rows = keys.map((key, index) =>
        kind.isProbability ? meter([key, value[key]]) : reading(key, fixed(value[key], digits[index])),
      );
      if (template) captions.push(reading(name, captioned(template, value)));
      if (kind.isClasses) classes.push(rows);
      else if (!keys.every((key) => template.includes(`{${key}:`))) this.fold(name, rows);
      const words = Object.entries(visible).map(([label, word]) => [word, value[label]]);
      likely.push(...words.filter(([, probability]) => probability > declared.likely));
    }
    this.main.replaceChildren(...[captions, ...classes, likely.map(meter)].map(readings));
  }

  fold(name, rows) {
    if (!this.folded[name]) {
      const summary = html("summary", {}, `${name} (${rows.length})`);
      this.node.append(html("details", {}, summary, (this.folded[name] = readings([]))));
    }
    this.folded[name].replaceChildren(...rows);
  }
}
