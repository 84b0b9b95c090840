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

// Fills the fields of a caption's template, such as {years:.0f}.
const captioned = (template, value) =>
  template.replace(/\{(\w+):\.(\d)f\}/g, (_, key, digits) => value[key].toFixed(digits));

function numbers(pairs) {
  return html("p", {}, pairs.map(([name, number]) => `${name} ${number}`).join(", "));
}

// Shows a face of Mien's JSON. Showing another keeps the focus, and what has been unfolded.
class FacePanel {
  constructor() {
    this.main = html("div");
    this.node = html("div", {}, this.main);
    this.folded = {};
  }

  show(face) {
    const shown = [];
    const likely = Object.entries(face.custom ?? {}).flatMap(([model, answers]) =>
      Object.entries(answers).map(([label, probability]) => [`${model}.${label}`, probability]),
    );
    for (const { name, keys, template, visible, ...kind } of declared.answers) {
      const value = face[name];
      if (!value || kind.isPlain) continue;
      const pairs = keys.map((key) => [key, value[key]]);
      if (template) shown.push(html("p", {}, `${name} ${captioned(template, value)}`));
      else if (kind.isClasses) shown.push(meters(pairs));
      else this.fold(name, keys.length).replaceChildren((kind.isProbability ? meters : numbers)(pairs));
      const words = Object.entries(visible).map(([label, word]) => [word, value[label]]);
      likely.push(...words.filter(([, probability]) => probability > declared.likely));
    }
    this.main.replaceChildren(...shown, meters(likely));
  }

  fold(name, count) {
    if (!this.folded[name]) {
      const summary = html("summary", {}, `All ${count} ${name}`);
      this.node.append(html("details", {}, summary, (this.folded[name] = html("div"))));
    }
    return this.folded[name];
  }
}
