"use strict";
// What the gallery and the server's page share. Names only ever become text nodes or attributes.

const byId = (id) => document.getElementById(id);
const blocks = (kind) => [...document.querySelectorAll(`script.${kind}`)];
const parsed = (block) => JSON.parse(block.textContent);
const captions = parsed(blocks("captions")[0]);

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

// Rounding up to 100% would claim a certainty that no answer has.
const percent = (probability) => `${Math.round(100 * Math.min(probability, 0.99))}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const likeliest = (answers) => Object.entries(answers).reduce((a, b) => (b[1] > a[1] ? b : a));

function meters(answers) {
  const meter = ([name, probability]) =>
    html(
      "div",
      { class: "meter" },
      html("span", {}, name),
      html("i", { style: `--share: ${100 * probability}%` }),
      html("b", {}, percent(probability)),
    );
  return html("div", { class: "meters" }, ...answers.map(meter));
}

// Shows a face of Mien's JSON. Showing another keeps the focus, and what has been unfolded.
class FacePanel {
  constructor() {
    this.main = html("div");
    this.attributes = html("div");
    const rest = html("details", {}, html("summary", {}, "All 40 attributes"), this.attributes);
    this.node = html("div", {}, this.main, rest);
  }

  show(face) {
    const [years, low, high] = [face.age.years, face.age.low, face.age.high].map(Math.round);
    const visible = Object.entries(captions.visible)
      .map(([name, word]) => [word, face.attributes[name]])
      .filter(([, probability]) => probability > captions.likely);
    const custom = Object.entries(face.custom ?? {}).flatMap(([model, answers]) =>
      Object.entries(answers).map(([label, probability]) => [`${model}.${label}`, probability]),
    );
    this.main.replaceChildren(
      html("p", {}, `Looks about ${years} (${low} to ${high})`),
      meters(Object.entries(face.sex)),
      meters(Object.entries(face.expression)),
      meters([...custom, ...visible]),
    );
    this.attributes.replaceChildren(meters(Object.entries(face.attributes)));
  }
}
