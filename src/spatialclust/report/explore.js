// What ties the page together: the tooltip, the search, the legend, and the tables' links to the map.

const MOST_MATCHES = 10;
const MOST_IN_LEGEND = 60;
const byId = (id) => document.getElementById(id);

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function explore(leaflet, packed) {
  const [[script, style], data] = await Promise.all([unpack(leaflet), unpack(packed)]);
  document.head.prepend(element("style", {}, style), element("script", {}, script));
  for (const set of data.sets) set.rowOfId = new Map(set.ids.map((id, row) => [id, row]));
  for (const set of [data.image ?? [], data.sets].flat()) set.paint = painter(set.scale);
  document.body.classList.add("interactive");
  new Explorer(new LiveMap(byId("map"), data), data);
  byId("map").dataset.ready = "true";
}

class Explorer {
  constructor(live, data) {
    Object.assign(this, { live, data, map: live.map, every: [data.image ?? [], data.sets].flat(), links: [] });
    byId("zoom-in").addEventListener("click", () => this.map.zoomIn());
    byId("zoom-out").addEventListener("click", () => this.map.zoomOut());
    byId("zoom-all").addEventListener("click", () => this.showAll());
    byId("show-still").hidden = !byId("still").children.length;
    byId("show-still").addEventListener("click", () => byId("still").classList.toggle("open"));
    this.followPointer();
    this.offerSearch();
    this.every.forEach((set) => this.drawLegend(set));
    document.querySelectorAll("table[data-column]").forEach((table) => this.linkTable(table));
    byId("linked").hidden = !this.links.length;
    this.map.on("drawn", () => this.sayWhatIsLeftOut());
    this.sayWhatIsLeftOut();
  }

  followPointer() {
    const tip = byId("frame").appendChild(element("div", { id: "tip", hidden: true }));
    let pointer = "mouse";
    for (const type of ["pointerdown", "pointermove"]) {
      byId("frame").addEventListener(type, (event) => (pointer = event.pointerType === "touch" ? "touch" : "mouse"), true);
    }
    this.map.on("mousemove", ({ latlng, containerPoint: { x, y }, originalEvent }) => {
      const overMap = pointer === "mouse" && !originalEvent.buttons && !originalEvent.target.closest(".leaflet-popup, .leaflet-control");
      const items = overMap ? this.live.itemsAt(latlng, REACH.mouse) : [];
      tip.hidden = !items.length;
      if (tip.hidden) return;
      tip.replaceChildren(...tipFor(items));
      const size = this.map.getSize();
      tip.style.inset = "auto";
      Object.assign(tip.style, x < size.x / 2 ? { left: `${x + 16}px` } : { right: `${size.x - x + 16}px` });
      tip.style.top = `${Math.max(Math.min(y - 10, size.y - tip.offsetHeight), 0)}px`;
    });
    this.map.on("mouseout movestart click", () => (tip.hidden = true));
    this.map.on("click", ({ latlng }) => {
      const items = this.live.itemsAt(latlng, REACH[pointer]);
      this.release();
      if (items.length) this.open(items, items[0].set.ids ? placeOf(items[0]) : latlng);
    });
  }

  // Show some rows' values, and mark the first one in the legend and the tables.
  open(items, latlng) {
    const size = this.map.getSize();
    const options = { maxHeight: Math.min(size.y - 90, 320), maxWidth: Math.min(size.x - 70, 320), minWidth: 150 };
    L.popup(options).setLatLng(latlng).setContent(cardFor(items)).openOn(this.map);
    for (const { control, holds } of this.links) control.classList.toggle("chosen", holds(items[0].set, items[0].row));
  }

  goTo(item) {
    this.release();
    this.map.setView(placeOf(item), Math.max(this.map.getZoom(), this.map.getBoundsZoom(this.live.whole) + 2), { animate: false });
    this.open(this.live.itemsWith(item), placeOf(item));
    byId("frame").scrollIntoView({ block: "nearest" });
  }

  // Bring out a group, or show all again if it was out already.
  choose(link) {
    if (this.group?.name === link.name) return this.showAll();
    this.map.closePopup();
    this.group = link;
    for (const { control, name } of this.links) control.classList.toggle("chosen", name === link.name);
    this.live.emphasise(link.holds, link.level);
    const members = this.data.image ? [] : this.data.sets.flatMap((set) => [...set.x.keys()].filter((row) => link.holds(set, row)).map((row) => placeOf({ set, row })));
    const bounds = members.length ? L.latLngBounds(members).pad(0.25) : this.live.whole;
    this.map.fitBounds(bounds, { maxZoom: this.map.getBoundsZoom(this.live.whole) + 4, animate: false });
    byId("frame").scrollIntoView({ block: "nearest" });
  }

  showAll() {
    this.release();
    this.map.closePopup().fitBounds(this.live.whole, { animate: false });
  }

  release() {
    for (const { control } of this.links) control.classList.remove("chosen");
    if (this.group) this.live.emphasise();
    this.group = null;
  }

  // Make a control stand for the rows whose field has some value.
  linkGroup(control, column, key) {
    const fields = new Map(this.every.map((set) => [set, set.fields.find(({ name }) => name === column)]));
    const holds = (set, row) => Boolean(fields.get(set)) && keyOf(fields.get(set), row) === key;
    const [styled] = this.every[0].fields;
    const link = { control, holds, name: `${column}=${key}`, level: styled.name === column ? styled.levels?.indexOf(key) : null };
    this.links.push(link);
    control.addEventListener("click", () => this.choose(link));
  }

  linkTable(table) {
    const { column, kind } = table.dataset;
    const rows = [...table.tBodies[0].rows];
    const named = this.data.sets.filter((set) => kind === "text" || set.idName === column);
    const itemOf = (key) => named.map((set) => ({ set, row: set.rowOfId.get(key) ?? set.labels?.indexOf(key) })).find(({ row }) => row >= 0);
    const grouped = this.every.some((set) => set.fields.some(({ name, levels }) => levels && name === column));
    if (!grouped && !itemOf(rows[0].dataset.key)) return;
    for (const control of rows) {
      const item = grouped ? null : itemOf(control.dataset.key);
      if (grouped) this.linkGroup(control, column, control.dataset.key);
      else if (item) {
        this.links.push({ control, holds: (set, row) => set === item.set && row === item.row });
        control.addEventListener("click", () => this.goTo(item));
      } else continue;
      control.tabIndex = 0;
      control.addEventListener("keydown", (event) => event.key === "Enter" && control.click());
    }
  }

  offerSearch() {
    const input = byId("search");
    const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
    input.hidden = !this.data.sets.length;
    let index;
    const matches = () => {
      index ??= this.data.sets.flatMap((set) => set.ids.map((id, row) => ({ set, row, id: folded(id), text: folded((set.labels ?? set.ids)[row]) })));
      const sought = folded(input.value);
      const words = sought.split(/\s+/);
      const rank = ({ id, text }) => (id === sought || text.endsWith(`(${sought})`) ? 0 : id.startsWith(sought) || text.includes(`(${sought}`) ? 1 : 2);
      return sought ? index.filter(({ text }) => words.every((word) => text.includes(word))).sort((a, b) => rank(a) - rank(b)) : [];
    };
    input.addEventListener("input", () => {
      const found = matches();
      const buttons = found.slice(0, MOST_MATCHES).map((item) => element("button", { onclick: () => this.goTo(item) }, labelOf(item.set, item.row)));
      if (found.length > MOST_MATCHES) buttons.push(aside(`and ${(found.length - MOST_MATCHES).toLocaleString("en")} more`));
      if (!found.length && input.value.trim()) buttons.push(aside("Nothing on the map has that id or name."));
      byId("matches").replaceChildren(...buttons);
    });
    input.addEventListener("keydown", (event) => {
      const [best] = event.key === "Enter" ? matches() : [];
      if (best) this.goTo(best);
    });
  }

  drawLegend(set) {
    const { colours, names, counts, low, high } = set.scale;
    const [styled] = set.fields;
    const swatch = (background, className = "") => element("i", { className, style: `background: ${background}` });
    const star = (fill) => element("span", { className: "star", innerHTML: starSvg(fill) });
    const starred = set.stars && counts[styled.values[0]] === set.stars && !this.data.numbers.length ? styled.values[0] : null;
    const legend = byId("legend");
    if (!names && set !== this.every[0]) return legend.append(aside(`Dots are ${styled.name}, in the same colours.`));
    if (!legend.children.length || this.every[0].fields[0].name !== styled.name) legend.append(element("b", { className: "title" }, `${styled.name}:`));
    if (!names) {
      legend.append(`≤ ${rounded(low, 3)}`, swatch(`linear-gradient(to right, ${colours})`, "ramp"), `≥ ${rounded(high, 3)}`);
    } else if (names.length > MOST_IN_LEGEND) {
      legend.append(aside(`There are ${names.length.toLocaleString("en")}, so colours repeat. The table lists them.`));
    } else {
      styled.levels.forEach((key, level) => {
        if (!counts[level]) return;
        const mark = level === starred ? star(colours[level]) : swatch(colours[level]);
        const button = element("button", { title: `${names[level]}: ${counted(counts[level], set.noun)}` }, mark, key);
        if (names.length <= 12) button.append(element("small", {}, ` (${counted(counts[level], set.noun)})`));
        this.linkGroup(legend.appendChild(button), styled.name, key);
      });
    }
    const without = set.total - (counts?.reduce((sum, count) => sum + count, 0) ?? set.total);
    if (without > 0) legend.append(element("span", {}, swatch(NO_COLOUR), `none (${counted(without, set.noun)})`));
    if (set.stars && starred === null) legend.append(element("span", {}, star("white"), set.starName));
  }

  sayWhatIsLeftOut() {
    const { undrawn, unnumbered } = this.live;
    const sampled = this.data.sets.filter((set) => set.x.length < set.total);
    byId("shown").textContent = [
      undrawn ? `Zoom in to see ${counted(undrawn, `more ${this.data.sets[0].noun}`)}.` : "",
      unnumbered ? `Zoom in to see ${counted(unnumbered, "more number")}.` : "",
      ...sampled.map((set) => `The map and the search hold ${set.x.length.toLocaleString("en")} of the ${counted(set.total, set.noun)}.`),
      this.data.image?.coarse ? "The grid is shown more coarsely than it is." : "",
    ].join(" ").trim();
  }
}
