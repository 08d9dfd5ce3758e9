// The Leaflet map: what it draws, how it moves, and what lies under the pointer. webmap.py is the other side.

const MOST_DOTS = 12000; // in view; zooming in reveals the rest
const MOST_STARS = 1200;
const REACH = { mouse: 10, touch: 22 }; // pixels
const STAR_PULL = 4; // pixels; stars lie on top, so they win against a dot that is nearly as near
const UNIT = 2 ** -10; // Leaflet's units in one of the sheet's, so that zoom 0 shows about the whole map
const STAR = "M0-10L2.6-3.6L9.5-3.1L4.2 1.4L5.9 8.1L0 4.4L-5.9 8.1L-4.2 1.4L-9.5-3.1L-2.6-3.6Z";

const place = (x, y) => L.latLng(y * UNIT, x * UNIT);
const path = ([xs, ys]) => xs.map((x, i) => place(x, ys[i]));
const placeOf = ({ set, row }) => place(set.x[row], set.y[row]);
const starSvg = (fill) => `<svg viewBox="-10 -10 20 20"><path d="${STAR}" fill="${fill}" stroke="black" stroke-width="1.2"/></svg>`;

function washed(colour, strength) {
  return `rgb(${channels(colour).map((channel) => 255 - strength * (255 - channel))})`;
}

// A point is inside if a ray from it crosses the rings an odd number of times.
function encloses(rings, x, y) {
  const crossings = ([xs, ys]) => xs.filter((_, i) => i && ys[i] > y !== ys[i - 1] > y && x < xs[i] + ((y - ys[i]) * (xs[i - 1] - xs[i])) / (ys[i - 1] - ys[i]));
  return rings.flatMap(crossings).length % 2 === 1;
}

class LiveMap {
  constructor(container, data) {
    this.data = data;
    this.chosen = () => true;
    container.style.background = data.colours.sea;
    container.style.aspectRatio = data.size.join("/");
    this.whole = L.latLngBounds(place(0, 0), place(...data.size));
    const options = { crs: L.CRS.Simple, zoomSnap: 0, minZoom: -4, maxZoom: 12, attributionControl: false, zoomControl: false, preferCanvas: true };
    this.map = L.map(container, { ...options, maxBounds: this.whole.pad(1), fadeAnimation: false }).fitBounds(this.whole);
    this.map.setMinZoom(this.map.getZoom() - 0.5);
    this.marks = L.layerGroup().addTo(this.map);
    this.drawGround();
    this.bar = element("div", { className: "bar" });
    Object.assign(L.control({ position: "bottomleft" }), { onAdd: () => this.bar }).addTo(this.map);
    this.shareGestures(container);
    this.map.on("moveend", () => this.drawMarks());
    this.drawMarks();
  }

  // The wheel and one finger belong to the page. A pinch on a trackpad arrives as the wheel with Ctrl.
  shareGestures(container) {
    const frame = container.parentNode;
    frame.addEventListener("wheel", (event) => event.ctrlKey || event.metaKey || event.stopPropagation(), true);
    frame.addEventListener("pointerdown", (event) => this.map.dragging[event.pointerType === "touch" ? "disable" : "enable"](), true);
  }

  // From the bottom: land, regions or the image, the sea that regions end at, and the coast.
  drawGround() {
    const { land, sea, regions, graticule, colours, image, sets } = this.data;
    const pane = (name, zIndex) => (this.map.createPane(name).style.zIndex = zIndex);
    const polygon = (rings, style) => L.polygon(rings.map(path), { interactive: false, fillOpacity: 1, smoothFactor: 0.4, ...style }).addTo(this.map);
    const ringsOf = (polygons) => polygons.flatMap(([, ...rings]) => rings);
    pane("land", 210);
    pane("image", 220);
    pane("regions", 230);
    if (land.length) polygon(ringsOf(land), { pane: "land", stroke: false, fillColor: colours.land });
    if (image) {
      const corners = image.corners.map((corner) => place(...corner));
      this.overlay = L.imageOverlay(this.picture(), corners, { pane: "image", alt: "The grid's cells" }).addTo(this.map);
    }
    this.areas = sets.flatMap((set) =>
      set.areas.map(([row, ...rings]) => ({ set, row, rings, shape: polygon(rings, { pane: "regions", color: "white", weight: 0.5 }) })),
    );
    this.regions = regions.map(([level, ...rings]) => ({ level, shape: polygon(rings, { pane: "regions", color: "#444", weight: 0.8, fill: !this.areas.length }) }));
    if (sea.length) polygon(ringsOf(sea), { pane: "regions", stroke: false, fillColor: colours.sea });
    if (land.length) polygon(ringsOf(land), { pane: this.areas.length ? "land" : "regions", fill: false, color: colours.coast, weight: 0.7 });
    L.polyline(graticule.map(path), { pane: "regions", color: "#999", opacity: 0.4, weight: 0.5, interactive: false }).addTo(this.map);
    this.paintGround();
  }

  paintGround(level = null) {
    for (const region of this.regions) {
      const strength = level === null || level === region.level ? 0.45 : 0.12;
      region.shape.setStyle({ fillColor: washed(this.data.sets[0].paint(region.level), strength) });
    }
    for (const { set, row, shape } of this.areas) {
      shape.setStyle({ fillColor: washed(set.paint(set.fields[0].values[row]), this.chosen(set, row) ? 0.9 : 0.2) });
    }
  }

  picture() {
    const { image } = this.data;
    const [height, width] = image.shape;
    const pixels = new ImageData(width, height);
    const known = new Map();
    image.fields[0].values.forEach((value, pixel) => {
      if (value === null) return;
      const colour = image.paint(value);
      if (!known.has(colour)) known.set(colour, channels(colour));
      pixels.data.set(known.get(colour), 4 * pixel);
      pixels.data[4 * pixel + 3] = this.chosen(image, pixel) ? 255 : 50;
    });
    const canvas = element("canvas", { width, height });
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    return canvas.toDataURL();
  }

  // Bring out the rows that pass a test, and fade the rest. `level` is their position among the regions, if they have one.
  emphasise(chosen = () => true, level = null) {
    this.chosen = chosen;
    this.paintGround(level);
    this.overlay?.setUrl(this.picture());
    this.drawMarks();
  }

  drawMarks() {
    const view = this.map.getBounds().pad(0.05);
    const [west, south, east, north] = [view.getWest(), view.getSouth(), view.getEast(), view.getNorth()].map((edge) => edge / UNIT);
    const faded = [];
    const bright = [];
    for (const set of this.data.sets) {
      set.x.forEach((x, row) => {
        if (x !== null && x >= west && x <= east && set.y[row] >= south && set.y[row] <= north) (this.chosen(set, row) ? bright : faded).push({ set, row });
      });
    }
    const inView = bright.concat(faded);
    const stars = inView.filter(({ set, row }) => row < set.stars).slice(0, MOST_STARS);
    const dots = inView.filter(({ set, row }) => row >= set.stars && !set.areas.length).slice(0, MOST_DOTS);
    this.drawn = stars.concat(dots);
    this.undrawn = this.areas.length ? 0 : inView.length - this.drawn.length;
    this.marks.clearLayers();
    const { x: width, y: height } = this.map.getSize();
    const spacing = Math.sqrt((width * height) / Math.max(this.drawn.length, 1));
    for (const item of dots.reverse()) this.drawDot(item, Math.min(Math.max(spacing / (this.data.image ? 10 : 5), 1.5), 5));
    for (const item of stars) this.drawStar(item, Math.min(Math.max(Math.sqrt((width * height) / stars.length) / 5, 5), 19));
    this.drawNumbers(stars.length <= 100 ? stars : []);
    this.drawBar();
    this.map.fire("drawn");
  }

  drawDot(item, radius) {
    const { set, row } = item;
    const opacity = this.chosen(set, row) ? 1 : 0.15;
    const fillColor = set.paint(set.fields[0].values[row]);
    const few = set === this.data.sets[0] && set.total <= 100 && this.data.sets.length > 1; // among many others
    const style = { radius: few ? 8 : radius, fillColor, fillOpacity: opacity, color: this.data.image ? "white" : "#222", opacity, weight: 0.6, stroke: radius > 3 || few || Boolean(this.data.image) };
    L.circleMarker(placeOf(item), { ...style, interactive: false }).addTo(this.marks);
  }

  drawStar(item, size) {
    const { set, row } = item;
    const fill = this.data.numbers.length ? "white" : set.paint(set.fields[0].values[row]);
    const icon = L.divIcon({ className: "star", html: starSvg(fill), iconSize: [size, size] });
    const marker = L.marker(placeOf(item), { icon, interactive: false, keyboard: false, opacity: this.chosen(set, row) ? 1 : 0.25 });
    marker.addTo(this.marks).getElement().dataset.id = set.ids[row];
  }

  // A number steps aside for a star or another number, and waits for a closer zoom if there is no room.
  drawNumbers(stars) {
    const { levels } = (this.data.image ?? this.data.sets[0]).fields[0];
    const taken = stars.map((item) => [this.map.latLngToContainerPoint(placeOf(item)), 5]);
    this.unnumbered = 0;
    for (const [level, x, y] of this.data.numbers) {
      if (!this.map.getBounds().contains(place(x, y))) continue;
      const middle = this.map.latLngToContainerPoint(place(x, y));
      const half = 5 * levels[level].length + 1;
      const isFree = (spot) => taken.every(([other, reach]) => Math.abs(other.x - spot.x) >= half + reach || Math.abs(other.y - spot.y) >= 8 + Math.min(reach, 8));
      const steps = [[0, 0], [0, -7], [0, 7], [8, 0], [-8, 0], [0, -14], [0, 14], [half + 6, 0], [-half - 6, 0]];
      const spot = steps.map((step) => middle.add(step)).find(isFree);
      if (!spot) {
        this.unnumbered += 1;
        continue;
      }
      taken.push([spot, Math.max(half, 8)]);
      const icon = L.divIcon({ className: "number", html: element("span", {}, levels[level]), iconSize: [2 * half, 16] });
      L.marker(this.map.containerPointToLatLng(spot), { icon, interactive: false, keyboard: false, zIndexOffset: 1000 }).addTo(this.marks);
    }
  }

  drawBar() {
    const { step, metres, graticule } = this.data;
    const perPixel = step / UNIT / 2 ** this.map.getZoom();
    const most = (perPixel * this.map.getSize().x) / 4;
    const power = 10 ** Math.floor(Math.log10(most));
    const length = power * ([5, 2].find((times) => times * power <= most) ?? 1);
    const [number, unit] = !metres ? [length, "units"] : length >= 1000 ? [length / 1000, "km"] : [length, "m"];
    this.bar.textContent = `${rounded(number, 1)} ${unit}${graticule.length ? " at the equator" : ""}`;
    this.bar.style.width = `${length / perPixel}px`;
  }

  // The rows at the nearest drawn place within reach; or else the area or cell under the pointer.
  itemsAt(latlng, reach) {
    const pixels = UNIT * 2 ** this.map.getZoom();
    const [x, y] = [latlng.lng / UNIT, latlng.lat / UNIT];
    let nearest = null;
    for (const item of this.drawn) {
      const { set, row } = item;
      const distance = Math.hypot(set.x[row] - x, set.y[row] - y) * pixels - (row < set.stars ? STAR_PULL : 0);
      if (distance < reach) [nearest, reach] = [item, distance];
    }
    if (nearest) return this.itemsWith(nearest);
    const area = this.areas.find(({ rings }) => encloses(rings, x, y));
    return area ? [area] : this.cellAt(x, y);
  }

  // A row, and then the others at its place.
  itemsWith(item) {
    const [x, y] = [item.set.x[item.row], item.set.y[item.row]];
    const items = [item];
    for (const set of this.data.sets) {
      for (let row = set.x.indexOf(x); row >= 0; row = set.x.indexOf(x, row + 1)) {
        if (set.y[row] === y && (set !== item.set || row !== item.row)) items.push({ set, row });
      }
    }
    return items;
  }

  cellAt(x, y) {
    const { image } = this.data;
    if (!image) return [];
    const [[left, bottom], [right, top]] = image.corners;
    const [height, width] = image.shape;
    const column = Math.floor(((x - left) / (right - left)) * width);
    const row = Math.floor(((top - y) / (top - bottom)) * height) * width + column;
    return column >= 0 && column < width && (image.fields[0].values[row] ?? null) !== null ? [{ set: image, row }] : [];
  }
}
