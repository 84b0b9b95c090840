
// How a face, a photo and a track look in the gallery's lists.

const MOST_STILLS = 8;
const MOST_FACES_ON_A_PHOTO = 24;
const captionLine = (tag, text, style = "") => html(tag, { class: `clipped ${style}` }, text);

// The first answers in brief, two to a line. A caption ends after its first number.
function briefLines(face) {
  const words = answers.flatMap((answer) => {
    if (answer.isClasses) return [likeliest(answer, face).key];
    return answer.caption.length ? captioned(answer, valuesOf(answer, face)).match(/^\D*[^\s,]*/) : [];
  });
  return [words.slice(0, 2), words.slice(2, 3)].map((some) => captionLine("span", some.join(", ")));
}

// A long name is cut short, and its number never is.
function askedLines(face, query) {
  const line = (one) => html("b", { title: one.name }, captionLine("span", one.name), ` ${one.text(face)}`);
  return query.columns.map(line);
}

function tile(face, title, picture, lines, ...more) {
  const opener = html("button", { class: "opener", title, click: () => showDetails(face) }, picture, ...lines);
  return html("figure", { class: "card tile" }, opener, ...more);
}

function markRelated(file) {
  for (const box of byId("faces").querySelectorAll(".tick")) {
    box.parentNode.classList.toggle("related", box.file === file);
  }
}

function faceCard(face, query) {
  const { file } = face;
  const isShared = file.faces.length > 1;
  const where = [file.name, ...(isShared ? [face.place] : [])];
  const lines = [...briefLines(face), ...askedLines(face, query)];
  lines.push(...where.map((text) => captionLine("span", text, "quiet")));
  const label = isShared ? `${file.source}, ${face.place}` : file.source;
  const [enter, leave] = [() => markRelated(isShared && file), () => markRelated(null)];
  const card = tile(face, label, thumbnail(face), lines, tick(file, label));
  return filled(card, { pointerenter: enter, focusin: enter, pointerleave: leave, focusout: leave });
}

function photoCard(leader, query) {
  const { file } = leader;
  const faces = query.view === "every" ? mainFaces(file) : file.faces;
  const buttons = faces.slice(0, MOST_FACES_ON_A_PHOTO).map((face) =>
    filled(faceButton(face, showDetails), { class: query.passes(face) ? "" : "fails", tabindex: -1 }),
  );
  const count = counted(faces.length, faces.length < file.faces.length ? "main face" : "face");
  const lines = [captionLine("span", `${count} in ${file.name}`), ...askedLines(leader, query)];
  const strip = html("div", { class: "strip" }, ...buttons);
  return tile(leader, file.source, ownPicture(leader), lines, tick(file, file.source), strip);
}

// The peaks of what is plotted, and then others that pass, from end to end.
function chosenStills(track, query) {
  const passing = track.stills.filter(query.passes);
  const plotted = plottedColumns(query);
  const sign = (column) => (column === query.sort ? query.sign : 1);
  const peak = (column) => best(passing, (still) => sign(column) * column.of(still));
  const isNotable = (still, index) => still && (query.columns.length || plotted[index].of(still) > 0.5);
  const chosen = new Set(plotted.map(peak).filter(isNotable));
  const distance = (still) => Math.min(1e9, ...[...chosen].map(({ time }) => Math.abs(time - still.time)));
  while (chosen.size < Math.min(passing.length, MOST_STILLS)) {
    chosen.add(best(passing.filter((still) => !chosen.has(still)), distance));
  }
  return [...chosen].sort((a, b) => query.rank(b) - query.rank(a) || a.time - b.time);
}

function trackCard(leader, query) {
  const { track, file } = leader;
  const name = `${file.source} #${track.number}`;
  const passing = track.faces.filter(query.passes).length.toLocaleString("en");
  const frames = counted(track.length, "frame");
  const facts = [query.tests.length ? `passes in ${passing} of ${frames}` : frames];
  if (query.sort) {
    const extreme = query.sign > 0 ? "highest" : "lowest";
    facts.push(`${extreme} ${query.sort.name} ${query.sort.text(leader)} at ${clock(leader.time)}`);
  }
  const still = (face) => {
    const lines = [...briefLines(face), ...askedLines(face, query)];
    lines.push(captionLine("span", clock(face.time), "quiet"));
    return tile(face, `${file.source} ${face.place}`, thumbnail(face), lines);
  };
  // The frames that pass may have no thumbnail of their own.
  const stills = chosenStills(track, query).map(still);
  if (!stills.length) stills.push(filled(still(leader.still), { class: "card tile fails" }));
  const heading = html("div", {}, html("h3", {}, name), html("span", { class: "quiet" }, facts.join("; ")));
  return html(
    "article",
    { class: "card track" },
    html("div", { class: "row" }, tick(file, name), heading),
    html("div", { class: "stills" }, ...stills),
    ...plot(track, query, showDetails),
  );
}
