
// The gallery's lists, and what sets them going.

// Only one page of cards is in the document, which keeps a large gallery quick.
class Pager {
  faces = [];
  page = 0;

  constructor(list, nav) {
    const turn = (step) => () => {
      this.turnTo(this.page + step);
      afterShowing();
      list.parentNode.scrollIntoView();
    };
    this.back = html("button", { click: turn(-1) }, "Previous");
    this.forth = html("button", { click: turn(1) }, "Next");
    Object.assign(this, { list, nav, place: html("span") });
    nav.append(this.back, this.place, this.forth);
  }

  show(faces, card, size, page) {
    Object.assign(this, { faces, card, size });
    this.list.parentNode.hidden = !faces.length;
    this.turnTo(page);
  }

  turnTo(wanted) {
    const pages = Math.ceil(this.faces.length / this.size);
    const page = (this.page = Math.max(0, Math.min(Math.floor(wanted) || 0, pages - 1)));
    this.list.replaceChildren(...this.faces.slice(page * this.size, (page + 1) * this.size).map(this.card));
    this.place.textContent = `Page ${page + 1} of ${pages}`;
    [this.nav.hidden, this.back.disabled, this.forth.disabled] = [pages < 2, !page, page + 1 >= pages];
  }
}

const photoPager = new Pager(byId("faces"), byId("face-pages"));
const trackPager = new Pager(byId("tracks"), byId("track-pages"));
const shownFiles = () => [...trackPager.faces, ...photoPager.faces].map(({ file }) => file);

function afterShowing() {
  saveToAddress({ page: photoPager.page, trackPage: trackPager.page });
  showSelection();
}

function ask(page = 0, trackPage = 0) {
  const query = new Query();
  const [card, size] = query.view ? [photoCard, 40] : [faceCard, 120];
  photoPager.show(query.inPhotos(), (face) => card(face, query), size, page);
  trackPager.show(query.inTracks(), (face) => trackCard(face, query), photos.length ? 3 : 10, trackPage);
  byId("faces").classList.toggle("by-photo", Boolean(query.view));
  byId("legend").replaceChildren(...legend(plottedColumns(query)));
  byId("order").disabled = !query.sort;
  const share = ({ faces }, all, noun) =>
    all.length ? [`${faces.length.toLocaleString("en")} of ${counted(all.length, noun)}`] : [];
  const inPhotos = query.view ? share(photoPager, photos, "photo") : share(photoPager, photoFaces, "face");
  setText(byId("count"), [...share(trackPager, tracks, "track"), ...inPhotos].join(" and "));
  byId("empty").hidden = shownFiles().length > 0;
  byId("all").disabled = !byId("empty").hidden;
  byId("empty").textContent = byId("empty").hidden ? "" : whyEmpty(query);
  afterShowing();
}

function whyEmpty(query) {
  if (!files.length) {
    if (about.where !== null) return `No face matches --where ${about.where}.`;
    return about.faceless ? `No face was found in ${counted(about.faceless, "file")}.` : "No file could be read.";
  }
  if (byId("only").checked && !selected.size) return "Only selected files are shown, and none is selected.";
  const among = byId("only").checked ? " among the selected files" : "";
  if (!files.some(query.admits)) return `No path${among} contains “${byId("search").value}”.`;
  const barsAll = (filter) => {
    const alone = new Query([filter]);
    return !alone.inPhotos().length && !alone.inTracks().length;
  };
  const culprit = filters.find(barsAll);
  const cause = culprit ? `the filter on ${culprit.name}` : "all the filters at once";
  return `Nothing${among} passes ${cause}. Widen or remove ${culprit ? "it" : "one"}.`;
}

function introduce() {
  const held = [
    photos.length && `${counted(photoFaces.length, "face")} in ${counted(photos.length, "photo")}`,
    tracks.length && `${counted(tracks.length, "track")} in ${counted(files.length - photos.length, "video")}`,
    files.length && about.faceless && `${counted(about.faceless, "file")} with no face`,
    files.length && about.where !== null && `only where ${about.where}`,
  ];
  byId("title").textContent = document.title;
  byId("about").textContent = held.filter(Boolean).join("; ");
  byId("limit").textContent =
    `A gallery holds up to ${counted(about.maxFaces, "face")}, and ${counted(about.maxFrames, "frame")} of tracks.`;
  byId("cut").hidden = !about.leftOut;
  byId("cut").textContent =
    `These are only the first of ${counted(about.faces, "face")}. Choose fewer with --where or --fps.`;
  const [summary, list] = byId("errors").children;
  Object.assign(byId("errors"), { hidden: !about.failed, open: !files.length });
  summary.textContent = `${counted(about.failed, "file")} could not be read`;
  list.append(...about.errors.map(([source, cause]) => html("li", {}, `${source}: ${cause}`)));
  if (about.failed > about.errors.length) list.append(html("li", {}, "…"));
  byId("controls").hidden = byId("selection").hidden = !files.length;
  byId("view").parentNode.hidden = !photos.length;
  byId("photos").firstElementChild.hidden = !tracks.length;
}

function restore() {
  restoreSelection();
  const address = restoreFromAddress();
  ask(Number(address.get("page")), Number(address.get("trackPage")));
}

filled(byId("controls"), {
  input: ({ target }) => target === byId("filter") || ask(),
  submit: (event) => event.preventDefault(),
});
filled(byId("add"), {
  click: () => {
    addFilter(byId("filter").value).fields[0].focus();
    ask();
  },
});
filled(byId("only"), { input: () => ask() });
filled(byId("all"), { click: () => select(shownFiles(), true) });
filled(byId("none"), {
  click: () => {
    select(files, false);
    if (byId("only").checked) byId("only").click();
    byId("all").focus();
  },
});
filled(byId("export"), { click: exportPaths });
addEventListener("hashchange", restore);
// Another tab may have changed the ticks, also while this page lay in the browser's history.
for (const event of ["storage", "pageshow"]) {
  addEventListener(event, () => {
    restoreSelection();
    showSelection();
  });
}
fillMenus();
introduce();
restore();
