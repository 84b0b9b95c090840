
// One picture with its marks, a row of its faces, and the card of the chosen face.

// More numbers than this would hide the faces, and landmarks would hide a smaller face.
const MOST_NUMBERS = 6;
const LEAST_SHARE_FOR_LANDMARKS = 1 / 14;

// Arrow keys go along a strip's buttons, of which only the current one is a stop for Tab.
function stepping(strip) {
  return (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const buttons = [...strip.children];
    if (!step || event.altKey || !buttons.length) return;
    event.preventDefault();
    const current = buttons.findIndex((button) => button.ariaCurrent === "true");
    const next = buttons.at((current + step) % buttons.length);
    next.click();
    if (strip.contains(event.target)) next.focus({ preventScroll: true });
  };
}

function markCurrent(strip, current) {
  // Scrolling the strip alone never moves the page.
  if (current && current.ariaCurrent !== "true") {
    strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.clientWidth) / 2;
  }
  for (const button of strip.children) {
    button.ariaCurrent = button === current;
    button.tabIndex = button === (current ?? strip.firstChild) ? 0 : -1;
  }
}

class Viewer {
  panel = new FacePanel();
  buttons = new Map();

  constructor() {
    byId("card").append(this.panel.node);
    for (const id of ["stage", "faces"]) filled(byId(id), { keydown: stepping(byId("faces")) });
    filled(byId("marks"), { click: (event) => this.chooseNearest(event) });
  }

  open(name, ...medium) {
    byId("name").textContent = byId("name").title = name;
    byId("medium").replaceChildren(...medium);
    [this.wanted, this.panel.main.style.minHeight, byId("card").hidden] = [null, "", true];
    this.tell("");
  }

  // Words in place of the marks and numbers.
  tell(notice) {
    this.show({ faces: [] });
    setText(byId("note"), "");
    setText(byId("notice"), notice);
  }

  // `pixels` is an image or a canvas of the result's picture, at any size.
  show(result, pixels) {
    const numbered = result.faces.map((face, index) => [face.track ?? index + 1, face]);
    Object.assign(this, { result, pixels, faces: new Map(numbered.sort(([a], [b]) => a - b)) });
    setText(byId("note"), this.faces.size ? counted(this.faces.size, "face") : "No face");
    setText(byId("notice"), "");
    this.fillStrip();
    this.showChosen();
  }

  // A button stays as long as its face does, and so keeps the focus.
  fillStrip() {
    for (const [number, button] of this.buttons) {
      if (this.faces.has(number)) continue;
      if (button === document.activeElement) byId("stage").focus({ preventScroll: true });
      this.buttons.delete(number);
      button.remove();
    }
    let place = 0;
    for (const [number, face] of this.faces) {
      if (!this.buttons.has(number)) {
        const attributes = { "aria-label": `Face ${number}`, click: () => this.choose(number) };
        const parts = [html("canvas", { width: 96, height: 96 }), html("span", {}, number)];
        this.buttons.set(number, html("button", attributes, ...parts));
        byId("faces").insertBefore(this.buttons.get(number), byId("faces").children[place] ?? null);
      }
      this.portray(face, this.buttons.get(number).firstChild);
      place++;
    }
  }

  portray({ box: [x1, y1, x2, y2] }, canvas, points = []) {
    const scale = this.pixels.width / this.result.width;
    const side = 1.4 * scale * Math.max(x2 - x1, y2 - y1);
    const [left, top] = [x1 + x2, y1 + y2].map((sum) => (scale * sum - side) / 2);
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.drawImage(this.pixels, left, top, side, side, 0, 0, canvas.width, canvas.height);
    context.fillStyle = "#40e0b0";
    const zoom = canvas.width / side;
    for (const [x, y] of points) {
      context.fillRect(zoom * (scale * x - left) - 1.5, zoom * (scale * y - top) - 1.5, 3, 3);
    }
  }

  choose(number) {
    this.wanted = number;
    this.showChosen();
    // On a phone the card lies below the picture.
    if (byId("card").getBoundingClientRect().top > 0.6 * innerHeight) byId("viewer").scrollIntoView();
  }

  // In a crowd, a box is smaller than a finger.
  chooseNearest({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(byId("marks").getScreenCTM().inverse());
    const closeness = ([, { box }]) => {
      const [x1, y1, x2, y2] = box;
      const fromBox = Math.hypot(Math.max(x1 - x, x - x2, 0), Math.max(y1 - y, y - y2, 0));
      return -fromBox - Math.hypot(x - (x1 + x2) / 2, y - (y1 + y2) / 2) / 100;
    };
    if (this.faces.size) this.choose(best(this.faces, closeness)[0]);
  }

  showChosen() {
    const [first] = this.faces.keys();
    const number = this.faces.has(this.wanted) ? this.wanted : first;
    const face = this.faces.get(number);
    markCurrent(byId("faces"), this.buttons.get(number));
    byId("marks").replaceChildren(...[...this.faces].flatMap((one) => this.marks(...one, number)));
    setText(byId("who"), face ? `Face ${number}` : "");
    this.panel.show(face);
    if (!face) return;
    filled(byId("marks"), { viewBox: `0 0 ${this.result.width} ${this.result.height}` });
    byId("card").hidden = false;
    this.portray(face, byId("portrait"), face.landmarks);
    // A card that shrank would make the page jump.
    this.panel.main.style.minHeight = `${this.panel.main.offsetHeight}px`;
  }

  marks(number, { box: [x1, y1, x2, y2], landmarks }, chosen) {
    const [side, width, isChosen] = [Math.max(this.result.width, this.result.height), x2 - x1, number === chosen];
    const marks = [svg("rect", { x: x1, y: y1, width, height: y2 - y1, class: isChosen ? "chosen" : "" })];
    const isFew = this.faces.size <= MOST_NUMBERS;
    if (landmarks && (isChosen || isFew) && width > side * LEAST_SHARE_FOR_LANDMARKS) {
      const d = landmarks.map(([x, y]) => `M${x} ${y}h0`).join("");
      marks.push(svg("path", { d, "stroke-width": width / 50 }));
    }
    if (isFew && this.faces.size > 1) {
      const size = side / 28;
      marks.push(svg("text", { x: x1, y: Math.max(y1 - size / 4, size), "font-size": size }, number));
    }
    return marks;
  }
}

const viewer = new Viewer();
