// The before and after map. Shapes are painted into canvas tiles, so that a whole city pans smoothly.

const CSS_PIXELS_PER_MM = 96 / 25.4;
const TINT_MM = 0.6;
const FLOOR = 0.75;
const PICK_PIXELS = 8;
const SELECTED = "#0b62d6";

/** From magenta at the floor to pale green at 1: ColorBrewer's PiYG, which colour-blind readers can tell apart. */
function satisfactionColour(satisfaction) {
  const stops = [[197, 27, 125], [233, 163, 201], [253, 224, 239], [230, 245, 208]];
  const place = Math.max(0, (satisfaction - FLOOR) / (1 - FLOOR)) * (stops.length - 1);
  const low = Math.min(Math.floor(place), stops.length - 2);
  return `rgb(${stops[low].map((value, i) => Math.round(value + (stops[low + 1][i] - value) * (place - low)))})`;
}

/** A layer of `options.coats()`, bottom first: {shapes, fill(shape), stroke(shape), metres or pixels}. */
const Painted = L.GridLayer.extend({
  createTile(coords) {
    const tile = document.createElement("canvas");
    const size = this.getTileSize().x, pixel = 2 ** -coords.z, side = size * pixel;
    const west = coords.x * side, north = -coords.y * side;
    tile.width = tile.height = Math.round(size * devicePixelRatio);
    const context = tile.getContext("2d"), zoom = tile.width / side;
    context.setTransform(zoom, 0, 0, -zoom, -west * zoom, north * zoom);
    context.lineJoin = "round";
    for (const { shapes, fill, stroke, metres = 0, pixels = 0 } of this.options.coats(pixel)) {
      const width = (context.lineWidth = Math.max(metres, pixels * pixel));
      for (const shape of shapes.near({ west, north, east: west + side, south: north - side }, width)) {
        shapes.trace(context, shape);
        const inside = fill?.(shape), edge = stroke?.(shape);
        if (inside) (context.fillStyle = inside), context.fill("evenodd");
        if (edge) (context.strokeStyle = edge), context.stroke();
      }
    }
    return tile;
  },
});

class SwipeMap {
  /** `onPick(group, building)` hears of clicks. The building is undefined if only a source was hit. */
  constructor(data, onPick) {
    this.data = data;
    this.mm = data.scale / 1000;
    this.shapes = Object.fromEntries(Object.entries(data.shapes).map(([name, packed]) => [name, new Shapes(packed)]));
    this.options = document.querySelector("#options");
    this.swipe = document.querySelector("#swipe");
    this.replaced = undefined;

    this.map = L.map("map", { crs: L.CRS.Simple, minZoom: -10, maxZoom: 5, attributionControl: false });
    this.map.fitBounds([[0, 0], [data.height, data.width]]);
    L.control.scale({ imperial: false }).addTo(this.map);
    this.before = this.#addSide("before", (pixel) => this.#beforeCoats(pixel));
    this.after = this.#addSide("after", () => this.#afterCoats());
    this.state = L.featureGroup().addTo(this.map);
    this.selection = L.featureGroup().addTo(this.map);

    this.map.on("move zoom resize", () => this.#clip());
    this.map.on("click", ({ latlng }) => this.#pick(latlng, onPick));
    this.swipe.addEventListener("input", () => this.#clip());
    this.options.addEventListener("change", () => this.after.redraw());
    this.#clip();
  }

  /** Outline a group's sources, and bring them into view if asked. */
  select(group, { zoom }) {
    this.selection.clearLayers();
    this.showState(undefined);
    if (group === undefined) return;
    const sources = this.data.sourceGroup.flatMap((owner, shape) => (owner === group ? [shape] : []));
    this.#draw(this.selection, this.shapes.sources, sources, { color: SELECTED, weight: 1.5, fill: false });
    if (!zoom) return;
    const maxZoom = Math.log2((16 * CSS_PIXELS_PER_MM) / this.mm);
    this.map.fitBounds(this.selection.getBounds(), { maxZoom, padding: [60, 60], animate: false });
    this.#uncover(this.selection.getBounds());
  }

  /** Draw these shapes of the states in place of a group's result. With no group, put the result back. */
  showState(group, shapes = []) {
    this.state.clearLayers();
    const style = { pane: "after", stroke: false, fillColor: this.data.colours.after, fillOpacity: 0.85 };
    this.#draw(this.state, this.shapes.states, shapes, { ...style, className: "state" });
    if (group !== undefined) this.#uncover(this.selection.getBounds());
    if (group === this.replaced) return;
    this.replaced = group;
    this.after.redraw();
  }

  /** Move the swipe, if need be, so that these bounds are on its "after" side. */
  #uncover(bounds) {
    const left = this.map.latLngToContainerPoint(bounds.getNorthWest()).x - 40;
    this.swipe.value = Math.min(this.swipe.valueAsNumber, (100 * left) / this.map.getSize().x);
    this.#clip();
  }

  #draw(layer, shapes, which, style) {
    for (const shape of which) L.polygon(shapes.latLngs(shape), { ...style, interactive: false }).addTo(layer);
  }

  #addSide(pane, coats) {
    this.map.createPane(pane).style.zIndex = 300;
    return new Painted({ pane, coats, tileSize: 512, minZoom: -10 }).addTo(this.map);
  }

  #plain(name) {
    return { shapes: this.shapes[name], fill: () => this.data.colours[name] };
  }

  #beforeCoats(pixel) {
    const partyWalls = pixel < 1 ? { stroke: () => "white", pixels: 0.5 } : {};
    return [this.#plain("barriers"), this.#plain("roads"), { ...this.#plain("before"), ...partyWalls }];
  }

  #afterCoats() {
    const { colours, groups, sourceGroup, buildings } = this.data, { sources, after, before } = this.shapes;
    const { tint, outlines } = this.options.elements;
    const colour = (shape) => satisfactionColour(groups.satisfaction[sourceGroup[shape]]);
    return [
      tint.checked && { shapes: sources, fill: colour, stroke: colour, metres: TINT_MM * this.mm, pixels: 4 },
      this.#plain("built_up"),
      this.#plain("barriers"),
      this.#plain("roads"),
      { shapes: after, fill: (shape) => buildings.group[shape] !== this.replaced && colours.after },
      outlines.checked && { shapes: before, stroke: () => colours.outline, pixels: 1 },
    ].filter(Boolean);
  }

  #clip() {
    const { x: width, y: height } = this.map.getSize(), cut = (width * this.swipe.valueAsNumber) / 100;
    const { x, y } = this.map.containerPointToLayerPoint([0, 0]);
    for (const [pane, left, right] of [["before", x, x + cut], ["after", x + cut, x + width]]) {
      const corners = [[left, y], [right, y], [right, y + height], [left, y + height]];
      this.map.getPane(pane).style.clipPath = `polygon(${corners.map(([x, y]) => `${x}px ${y}px`)})`;
    }
    document.querySelector("#divider").style.left = `${cut}px`;
  }

  #pick(latlng, onPick) {
    const margin = PICK_PIXELS * 2 ** -this.map.getZoom();
    const building = this.shapes.after.pick(latlng.lng, latlng.lat, margin);
    const source = this.shapes.sources.pick(latlng.lng, latlng.lat, margin);
    onPick(this.data.buildings.group[building] ?? this.data.sourceGroup[source], building);
  }
}
