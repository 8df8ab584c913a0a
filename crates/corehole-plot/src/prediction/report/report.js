// Joins the molecule, the charts and the controls through one state.

const AXES = { x: [1, 0, 0], y: [0, 1, 0], z: [0, 0, 1] };

function startReport(root) {
  const { molecule, edges } = JSON.parse(root.querySelector("script").textContent);
  const groups = edges.flatMap((edge) => edge.groups);
  const parts = groups.flatMap(({ parts, colour }) => parts.map((part) => Object.assign(part, { colour })));
  const hasTensors = parts.length > 0 && parts.every((part) => part.curves.length === 6);
  const [right, up, front] = molecule.view;
  const state = {
    // Where the arrow points. It starts aslant, clear of the molecule's long axis.
    arrow: hasTensors ? right.map((value, axis) => 0.6 * value + 0.64 * up[axis] + 0.48 * front[axis]) : null,
    // The arrow's direction while it applies, and null for the average.
    direction: null,
    // Without tensors, the name of the ready-made polarised curve to show.
    givenName: null,
    selection: new Set(),
    // How much each part gives at the energy under the pointer, from 0 to 1.
    shares: new Map(),
  };

  function polarise(direction, givenName = null) {
    Object.assign(state, { direction, givenName, arrow: direction ?? state.arrow });
    draw();
  }

  /** Selects these parts, alone or beside the others. Picking what is selected lets it go. */
  function pick(picked, adds) {
    const { selection } = state;
    const letsGo = picked.every((part) => selection.has(part)) && (adds || selection.size === picked.length);
    if (!adds) selection.clear();
    for (const part of picked) selection[letsGo ? "delete" : "add"](part);
    for (const chart of charts) chart.followSelection();
    draw();
  }

  const view = new MoleculeView(root.querySelector("canvas"), molecule, parts, state, {
    onPick: (part, adds) => pick(part ? [part] : [], adds),
    onAim: polarise,
  });
  const listeners = {
    onPick: pick,
    onPoint(shares) {
      state.shares = shares;
      draw();
    },
  };
  const height = [400, 260][edges.length - 1] ?? 200;
  const charts = edges
    .filter((edge) => edge.groups.length > 0)
    .map((edge) => new EdgeChart(root.querySelector(".charts"), edge, height, state, listeners));

  const choices = [
    ["Average", null, null],
    ...(hasTensors
      ? Object.entries(AXES).map(([name, axis]) => [name, axis, null])
      : (edges[0]?.polarised ?? []).map(([name]) => [name, null, name])),
  ].map(([label, direction, givenName]) => {
    const button = append(root.querySelector(".directions"), "button", { type: "button" }, label);
    button.addEventListener("click", () => polarise(direction, givenName));
    return { button, direction, givenName };
  });

  const angles = root.querySelector(".angles");
  const sliders = [...angles.querySelectorAll("input")];
  angles.hidden = root.querySelector(".arrow-hint").hidden = !hasTensors;
  let slidDirection = null;
  angles.addEventListener("input", () => {
    slidDirection = fromAngles(...sliders.map((slider) => radians(slider.valueAsNumber)));
    polarise(slidDirection);
  });

  function draw() {
    view.draw();
    for (const chart of charts) chart.draw();
    for (const { button, direction, givenName } of choices) {
      button.setAttribute("aria-pressed", direction === state.direction && givenName === state.givenName);
    }
    if (!hasTensors) return;
    angles.classList.toggle("idle", !state.direction);
    // At a pole the direction has no azimuth, so sliders that set it keep their own values.
    if (state.arrow !== slidDirection) toAngles(state.arrow).forEach((angle, index) => (sliders[index].value = angle));
    for (const slider of sliders) slider.nextElementSibling.value = `${slider.value}°`;
  }
  new ResizeObserver(draw).observe(root);
}

// A notebook may hold several reports, each with its own copy of this script.
for (const root of document.querySelectorAll(".corehole:not([data-started])")) {
  root.dataset.started = "";
  startReport(root);
}
