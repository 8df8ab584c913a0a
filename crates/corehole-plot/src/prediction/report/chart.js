// The chart of one edge: its selected parts, or all of them, stacked by group up to their total.

const MARGIN = { left: 62, right: 12, top: 10, bottom: 38 };

/** Appends an HTML or SVG element. Text goes in as text, never as markup. */
function append(parent, name, attributes = {}, text = "") {
  const namespace = name === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

/** Round values from `low` to `high`, at most `room` steps of them, each with its label. */
function ticks(low, high, room) {
  const least = (high - low) / Math.max(room, 2);
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((step) => step >= least);
  const decimals = Math.min(Math.max(-Math.floor(Math.log10(step) + 1e-9), 0), 20);
  const values = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) values.push(count * step);
  return values.map((value) => [value, value === 0 ? "0" : value.toFixed(decimals)]);
}

class EdgeChart {
  /** `onPick(parts, adds)` hears of clicks in the legend, and `onPoint(shares)` of the pointer. */
  constructor(parent, edge, height, state, { onPick, onPoint }) {
    Object.assign(this, { edge, height, state, onPoint, bin: null });
    const section = append(parent, "section", { class: "chart" });
    this.caption = append(append(section, "h2", {}, `${edge.element} K-edge`), "small");
    const legend = append(section, "div", { class: "legend" });
    this.buttons = edge.groups.map((group) => {
      const button = append(legend, "button", { type: "button" });
      append(button, "i").style.background = group.colour;
      button.append(group.label);
      button.addEventListener("click", (event) => onPick(group.parts, event.shiftKey));
      return button;
    });
    this.svg = append(section, "svg", { height, role: "img", "aria-label": `${edge.element} K-edge spectrum` });
    this.svg.addEventListener("pointermove", (event) => this.point(event));
    this.svg.addEventListener("pointerleave", () => this.point(null));
    this.followSelection();
  }

  followSelection() {
    const { groups, polarised } = this.edge;
    const isSelected = (part) => this.state.selection.has(part);
    this.selected = groups.flatMap((group) => group.parts).filter(isSelected);
    const shown = groups.map(({ parts }) => (this.selected.length ? parts.filter(isSelected) : parts));
    this.parts = shown.flat();
    this.layers = shown.filter((parts) => parts.length).map((parts) => ({ colour: parts[0].colour, curves: sumCurves(parts) }));
    this.curves = sumCurves(this.parts);
    const given = this.selected.length ? [] : polarised.flatMap(([, curve]) => curve);
    this.ceiling = 1.04 * given.reduce((a, b) => Math.max(a, b), highestIntensity(this.curves)) || 1;
    this.buttons.forEach((button, index) => button.setAttribute("aria-pressed", groups[index].parts.every(isSelected)));
  }

  /** A model without tensors gives only the total for each direction that was asked for. */
  get givenCurve() {
    return this.selected.length ? undefined : this.edge.polarised.find(([name]) => name === this.state.givenName)?.[1];
  }

  x(energy) {
    const { energies } = this.edge;
    const share = (energy - energies[0]) / (energies.at(-1) - energies[0]);
    return MARGIN.left + share * (this.width - MARGIN.left - MARGIN.right);
  }

  y(value) {
    return MARGIN.top + (1 - value / this.ceiling) * (this.height - MARGIN.top - MARGIN.bottom);
  }

  points(curve) {
    return curve.map((value, bin) => `${this.x(this.edge.energies[bin]).toFixed(1)},${this.y(value).toFixed(1)}`);
  }

  point(event) {
    this.bin = null;
    const shares = new Map();
    if (event) {
      const x = event.clientX - this.svg.getBoundingClientRect().left;
      const gaps = this.edge.energies.map((energy) => Math.abs(this.x(energy) - x));
      this.bin = gaps.indexOf(Math.min(...gaps));
      const values = this.parts.map((part) => part.unit * intensity(part.curves, this.bin, this.state.direction));
      // Below the edge, where all is faint, no atom should stand out.
      const most = Math.max(...values, (0.1 * this.ceiling) / values.length);
      this.parts.forEach((part, index) => shares.set(part, values[index] / most));
    }
    this.onPoint(shares);
  }

  draw() {
    const { svg, state } = this;
    this.width = svg.getBoundingClientRect().width;
    svg.replaceChildren();
    this.drawAxes();
    const given = this.givenCurve;
    let total = this.edge.energies.map(() => 0);
    for (const { colour, curves } of given ? [] : this.layers) {
      const below = total;
      total = spectrum(curves, state.direction).map((value, bin) => value + below[bin]);
      const points = [...this.points(total), ...this.points(below).reverse()];
      append(svg, "polygon", { class: "layer", fill: colour, points: points.join(" ") });
    }
    total = given ?? total;
    const isPolarised = Boolean(given || state.direction);
    if (isPolarised) append(svg, "polyline", { class: "average", points: this.points(spectrum(this.curves)).join(" ") });
    append(svg, "polyline", { class: "total", points: this.points(total).join(" ") });
    if (this.bin !== null) this.drawReading(this.edge.energies[this.bin], total[this.bin]);
    this.caption.textContent = `${this.describeSelection()} · ${isPolarised ? "polarised (average dotted)" : "average"}`;
  }

  describeSelection() {
    const { selected } = this;
    if (selected.length === 0) return "all atoms";
    if (selected.length > 4) return `${selected.flatMap((part) => part.atoms).length} atoms`;
    const energy = selected.length === 1 && selected[0].bindingEnergy;
    const error = Math.max(...selected.map((part) => part.expectedError ?? 0));
    return (
      selected.map((part) => part.label).join(", ") +
      (energy ? ` · 1s binding energy ${energy.toFixed(2)} eV` : "") +
      (error > 0 ? ` · expected error ${Math.round(100 * error)} %` : "")
    );
  }

  drawAxes() {
    const { svg, edge } = this;
    const [left, right, bottom] = [MARGIN.left, this.width - MARGIN.right, this.y(0)];
    for (const [value, label] of ticks(0, this.ceiling, this.height / 42)) {
      const y = this.y(value);
      append(svg, "line", { class: value ? "grid" : "axis", x1: left, x2: right, y1: y, y2: y });
      append(svg, "text", { x: left - 7, y: y + 4, "text-anchor": "end" }, label);
    }
    for (const [value, label] of ticks(edge.energies[0], edge.energies.at(-1), this.width / 64)) {
      const x = this.x(value);
      append(svg, "line", { class: "axis", x1: x, x2: x, y1: bottom, y2: bottom + 4 });
      append(svg, "text", { x, y: bottom + 17, "text-anchor": "middle" }, label);
    }
    const name = { class: "name", "text-anchor": "middle" };
    append(svg, "text", { ...name, x: (left + right) / 2, y: bottom + 34 }, "Photon energy (eV)");
    const transform = `translate(11 ${(MARGIN.top + bottom) / 2}) rotate(-90)`;
    append(svg, "text", { ...name, transform }, "Oscillator strength (eV⁻¹)");
  }

  drawReading(energy, value) {
    const x = this.x(energy);
    const isOnLeft = x < this.width / 2;
    append(this.svg, "line", { class: "axis", x1: x, x2: x, y1: MARGIN.top, y2: this.y(0) });
    const place = { x: x + (isOnLeft ? 6 : -6), y: MARGIN.top + 10, "text-anchor": isOnLeft ? "start" : "end" };
    append(this.svg, "text", { class: "reading", ...place }, `${energy.toFixed(2)} eV: ${value.toPrecision(3)}`);
  }
}
