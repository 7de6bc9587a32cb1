// Polygons as `packing.py` wrote them, and how to draw and pick them. Coordinates are metres.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Where each of consecutive runs starts, and at last where they end. */
function offsets(counts) {
  const starts = new Uint32Array(counts.length + 1);
  counts.forEach((count, i) => (starts[i + 1] = starts[i] + count));
  return starts;
}

function range(start, end) {
  return Array.from({ length: end - start }, (_, i) => start + i);
}

class Shapes {
  constructor({ unit, steps, points, rings }) {
    this.xy = Float64Array.from(steps, (step) => step * unit);
    for (let i = 2; i < this.xy.length; i++) this.xy[i] += this.xy[i - 2];
    this.firstPoint = offsets(points);
    this.firstRing = offsets(rings);
    this.boxes = rings.map((_, shape) => this.#box(shape));
  }

  #box(shape) {
    let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
    const end = this.firstPoint[this.firstRing[shape + 1]];
    for (let point = this.firstPoint[this.firstRing[shape]]; point < end; point++) {
      const x = this.xy[2 * point], y = this.xy[2 * point + 1];
      west = Math.min(west, x), east = Math.max(east, x);
      south = Math.min(south, y), north = Math.max(north, y);
    }
    return { west, south, east, north };
  }

  /** The shapes whose boxes come within `margin` of the given box. */
  near({ west, south, east, north }, margin) {
    const found = [];
    this.boxes.forEach((box, shape) => {
      const apart = Math.max(box.west - east, west - box.east, box.south - north, south - box.north);
      if (apart <= margin) found.push(shape);
    });
    return found;
  }

  /** A shape's rings as Leaflet takes them: [y, x] pairs. */
  latLngs(shape) {
    return range(this.firstRing[shape], this.firstRing[shape + 1]).map((ring) =>
      range(this.firstPoint[ring], this.firstPoint[ring + 1]).map((p) => [this.xy[2 * p + 1], this.xy[2 * p]]),
    );
  }

  /** Make one shape the context's current path. */
  trace(context, shape) {
    context.beginPath();
    for (let ring = this.firstRing[shape]; ring < this.firstRing[shape + 1]; ring++) {
      const start = this.firstPoint[ring];
      context.moveTo(this.xy[2 * start], this.xy[2 * start + 1]);
      for (let p = start + 1; p < this.firstPoint[ring + 1]; p++) context.lineTo(this.xy[2 * p], this.xy[2 * p + 1]);
      context.closePath();
    }
  }

  /** The shape under a point, or else one within `margin` of it, or else undefined. */
  pick(x, y, margin) {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.lineWidth = 2 * margin;
    context.lineJoin = "round";
    const candidates = this.near({ west: x, east: x, south: y, north: y }, margin);
    const first = (test) => candidates.find((shape) => (this.trace(context, shape), test()));
    return first(() => context.isPointInPath(x, y, "evenodd")) ?? first(() => context.isPointInStroke(x, y));
  }
}
