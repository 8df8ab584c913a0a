// The molecule and the polarisation arrow on a canvas, and the pointer's work there.

const INK = "#1f2933";
const GREY = "#66727f";
const HANDLE_RADIUS = 16;

class MoleculeView {
  /** `onPick(part, adds)` hears of clicks, and `onAim(direction)` of the arrow being dragged. */
  constructor(canvas, { atoms, bonds, view }, parts, state, { onPick, onAim }) {
    Object.assign(this, { canvas, state, onPick, onAim, rotation: view, zoom: 1, drag: null });
    const centre = [0, 1, 2].map((axis) => atoms.reduce((sum, atom) => sum + atom[1][axis], 0) / atoms.length);
    this.atoms = atoms.map(([symbol, position, radius, colour]) => ({
      label: symbol === "H" ? "" : symbol,
      position: position.map((value, axis) => value - centre[axis]),
      radius,
      colour,
      partners: [],
    }));
    for (const part of parts) {
      for (const index of part.atoms) {
        const atom = this.atoms[index];
        Object.assign(atom, { part, colour: part.colour, label: atom.label + (index + 1) });
      }
    }
    for (const [a, b] of bonds) {
      this.atoms[a].partners.push(this.atoms[b]);
      this.atoms[b].partners.push(this.atoms[a]);
    }
    this.reach = this.atoms.reduce((most, atom) => Math.max(most, Math.hypot(...atom.position) + 0.5), 2.6);
    this.farToNear = this.atoms.filter((atom) => atom.radius > 0);

    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", () => (this.drag = null));
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  get side() {
    return this.canvas.clientWidth;
  }

  /** Pixels right of, below and in front of the canvas's centre. */
  project(vector, scale) {
    const [x, y, z] = this.rotation.map((row) => scale * dot(row, vector));
    return [x, -y, z];
  }

  pointer(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
  }

  tip(sign) {
    return this.project(this.state.arrow, sign * 0.45 * this.side);
  }

  /** Which end of the arrow, 1 or -1, lies under the pointer. */
  handleAt([x, y]) {
    const isNear = ([tipX, tipY]) => Math.hypot(tipX - x, tipY - y) < HANDLE_RADIUS;
    return this.state.arrow && [1, -1].find((sign) => isNear(this.tip(sign)));
  }

  atomAt([x, y]) {
    return this.farToNear.findLast(({ at, size }) => Math.hypot(at[0] - x, at[1] - y) <= Math.max(size, 4));
  }

  press(event) {
    const at = this.pointer(event);
    const handle = this.handleAt(at);
    const depthSign = handle && this.tip(handle)[2] < 0 ? -1 : 1;
    this.drag = { start: at, last: at, handle, depthSign, hasMoved: false };
    this.canvas.setPointerCapture(event.pointerId);
  }

  move(event) {
    const at = this.pointer(event);
    const drag = this.drag;
    if (!drag) {
      const part = this.atomAt(at)?.part;
      this.canvas.style.cursor = this.handleAt(at) ? "move" : part ? "pointer" : "grab";
      this.canvas.title = part?.label ?? "";
      return;
    }
    drag.hasMoved ||= Math.hypot(at[0] - drag.start[0], at[1] - drag.start[1]) > 3;
    if (!drag.hasMoved) return;
    if (drag.handle) this.aim(at, drag);
    else this.turn(...[0, 1].map((axis) => (4 * (at[axis] - drag.last[axis])) / this.side));
    drag.last = at;
  }

  release(event) {
    const isClick = this.drag && !this.drag.hasMoved;
    this.drag = null;
    if (isClick) this.onPick(this.atomAt(this.pointer(event))?.part, event.shiftKey);
  }

  /** Only with Ctrl, which a pinch also sends, so that the page around still scrolls. */
  wheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.zoom = Math.min(Math.max(this.zoom * Math.exp(-event.deltaY / 400), 0.5), 20);
    this.draw();
  }

  /** Moves the held end of the arrow over a sphere, to where the pointer is. */
  aim([x, y], { handle, depthSign }) {
    const length = Math.max(0.45 * this.side, Math.hypot(x, y));
    const depth = depthSign * Math.sqrt(Math.max(length ** 2 - x * x - y * y, 0));
    const seen = [x, -y, depth].map((value) => (handle * value) / length);
    this.onAim([0, 1, 2].map((axis) => dot(this.rotation.map((row) => row[axis]), seen)));
  }

  turn(yaw, pitch) {
    const mix = (a, b, angle) => a.map((value, axis) => value * Math.cos(angle) + b[axis] * Math.sin(angle));
    const [right, up, front] = this.rotation;
    const turnedFront = mix(front, right, -yaw);
    this.rotation = [mix(right, front, yaw), mix(up, turnedFront, -pitch), mix(turnedFront, up, pitch)];
    this.draw();
  }

  draw() {
    const { canvas, side } = this;
    canvas.width = canvas.height = Math.round(side * devicePixelRatio);
    const pen = (this.pen = canvas.getContext("2d"));
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, canvas.width / 2, canvas.width / 2);
    Object.assign(pen, { lineCap: "round", textAlign: "center", textBaseline: "middle" });

    const scale = (this.zoom * 0.43 * side) / this.reach;
    for (const atom of this.farToNear) {
      atom.at = this.project(atom.position, scale);
      atom.size = Math.max(atom.radius * scale, 1.5);
      atom.isDrawn = false;
    }
    this.farToNear.sort((a, b) => a.at[2] - b.at[2]);
    const [farTip, nearTip] = this.state.arrow ? [this.tip(1), this.tip(-1)].sort((a, b) => a[2] - b[2]) : [];
    if (farTip) this.drawArrowHalf(farTip);
    for (const atom of this.farToNear) this.drawAtom(atom, scale);
    if (nearTip) this.drawArrowHalf(nearTip);
    this.drawTriad([34 - side / 2, side / 2 - 34]);
  }

  drawAtom(atom, scale) {
    const { at, size, part } = atom;
    const { selection, shares } = this.state;
    for (const farther of atom.partners.filter((partner) => partner.isDrawn)) {
      const gap = Math.hypot(at[0] - farther.at[0], at[1] - farther.at[1]);
      const share = Math.min((farther.size + 0.04 * scale) / gap, 1);
      this.line(farther.at.map((value, axis) => value + share * (at[axis] - value)), at, "#8a949f", 0.1 * scale);
    }
    atom.isDrawn = true;
    const share = shares.get(part) ?? 0;
    if (share > 0.02) this.disc(at, size * (1 + 1.1 * Math.sqrt(share)), `${atom.colour}55`);
    if (selection.has(part)) {
      this.disc(at, size + 4.5, INK);
      this.disc(at, size + 2, "#fff");
    } else if (size > 2) {
      this.disc(at, size + 1, "#1f293366");
    }
    this.disc(at, size, atom.colour);
    if (size >= 8) this.text(atom.label, at, Math.min(15, (2.7 * size) / Math.max(atom.label.length, 3)), part ? "#fff" : INK);
  }

  drawArrowHalf(tip) {
    const colour = this.state.direction ? INK : "#9aa5b1";
    const angle = Math.atan2(tip[1], tip[0]);
    const pen = this.pen;
    pen.globalAlpha = 0.55;
    this.line([0, 0], tip, colour, 2);
    pen.globalAlpha = 1;
    this.disc(tip, 12.5, colour);
    this.disc(tip, 11, "#fff");
    pen.fillStyle = colour;
    pen.beginPath();
    for (const corner of [0, 2.4, -2.4]) {
      pen.lineTo(tip[0] + 7 * Math.cos(angle + corner), tip[1] + 7 * Math.sin(angle + corner));
    }
    pen.fill();
  }

  drawTriad(origin) {
    ["x", "y", "z"].forEach((name, index) => {
      const [x, y] = this.project([0, 1, 2].map((axis) => Number(axis === index)), 19);
      const length = Math.hypot(x, y);
      const [labelX, labelY] = length < 4 ? [-7, 7] : [x, y].map((value) => value * (1 + 7 / length));
      this.line(origin, [origin[0] + x, origin[1] + y], GREY, 1.2);
      this.text(name, [origin[0] + labelX, origin[1] + labelY], 12, GREY);
    });
  }

  line(from, to, strokeStyle, lineWidth) {
    const pen = Object.assign(this.pen, { strokeStyle, lineWidth });
    pen.beginPath();
    pen.moveTo(from[0], from[1]);
    pen.lineTo(to[0], to[1]);
    pen.stroke();
  }

  disc([x, y], radius, fillStyle) {
    const pen = Object.assign(this.pen, { fillStyle });
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  }

  text(content, [x, y], size, fillStyle) {
    Object.assign(this.pen, { fillStyle, font: `${size}px system-ui, Arial, sans-serif` }).fillText(content, x, y + 0.5);
  }
}
