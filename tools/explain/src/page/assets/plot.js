// Pressure along the assembly, with the register counts at which a wave is gained.

const PLOT_MARGIN = { left: 30, right: 88, top: 16, bottom: 18 };
/** The pixels that the label of a step needs. */
const STEP_SPACING = 12;

class Plot {
  constructor(element, onChoose) {
    this.element = element;
    this.row = 0;
    new ResizeObserver(() => this.draw()).observe(element);
    element.addEventListener("click", (event) => {
      const share = (event.clientX - element.getBoundingClientRect().left - PLOT_MARGIN.left) / this.width;
      if (this.count > 0) onChoose(clamp(Math.floor(share * this.count), 0, this.count - 1));
    });
    const place = () => [this.row, this.count, Math.ceil(this.count / 20)];
    onMovingKeys(element, place, onChoose, ["ArrowLeft", "ArrowRight"]);
  }

  show(view, summary) {
    Object.assign(this, { view, summary, count: view.vector.length, row: 0 });
    this.draw();
  }

  x(row) {
    return PLOT_MARGIN.left + (row / this.count) * this.width;
  }

  /** The highest value under each pixel, so that no peak is lost however long the kernel is. */
  columns(valueOf) {
    const count = Math.min(this.count, Math.ceil(this.width));
    return Array.from({ length: count }, (_, column) => {
      const [start, end] = [column, column + 1].map((at) => Math.floor((at * this.count) / count));
      let value = 0;
      for (let row = start; row < end; row++) value = Math.max(value, valueOf(row));
      return { left: this.x(start), right: this.x(end), value };
    });
  }

  draw() {
    const { view, summary, element } = this;
    this.width = element.clientWidth - PLOT_MARGIN.left - PLOT_MARGIN.right;
    this.cursor = null;
    if (!this.count || this.width <= 0) return element.replaceChildren();
    const [left, right, bottom] = [this.x(0), this.x(this.count), element.clientHeight - PLOT_MARGIN.bottom];
    const peak = highest(view.vector);
    // The step above the peak shows how much room is left, unless it is far off.
    const above = summary.steps.find(([, registers]) => registers >= peak && registers <= 2 * peak)?.[1] ?? 0;
    const top = Math.max(peak, above, highest(view.scalar), 1);
    const y = (registers) => bottom - (registers / top) * (bottom - PLOT_MARGIN.top);
    const outline = (values) =>
      `M${left} ${bottom}` + this.columns((row) => values[row]).map((it) => `V${y(it.value)}H${it.right}`).join("") + `V${bottom}`;

    const parts = [];
    const depths = this.columns((row) => view.blocks[view.block[row]].depth);
    for (let depth = 1; depth <= Math.min(4, highest(depths.map((it) => it.value))); depth++) {
      const spans = depths.filter((it) => it.value >= depth);
      parts.push(svg("path", { class: "loop", d: spans.map((it) => `M${it.left} ${PLOT_MARGIN.top}H${it.right}V${bottom}H${it.left}z`).join("") }));
    }
    parts.push(svg("path", { class: "vector", d: outline(view.vector) }));
    if (view.scalar.length) parts.push(svg("path", { class: "scalar", d: outline(view.scalar) }));
    parts.push(svg("path", { class: "axis", d: `M${left} ${PLOT_MARGIN.top}V${bottom}H${right}`, fill: "none" }));
    parts.push(svg("text", { x: left - 4, y: bottom + 3, "text-anchor": "end" }, ["0"]));
    let labelled = -Infinity;
    for (const [waves, registers] of summary.steps.filter(([, registers]) => registers <= top).reverse()) {
      const next = waves === summary.nextWaves;
      parts.push(svg("path", { class: classes({ step: true, next }), d: `M${left} ${y(registers)}H${right}` }));
      if (y(registers) - labelled < STEP_SPACING && !next) continue;
      labelled = y(registers);
      parts.push(svg("text", { x: left - 4, y: labelled + 4, "text-anchor": "end" }, [registers]));
      parts.push(svg("text", { class: classes({ next }), x: right + 6, y: labelled + 4 }, [`${waves} ${summary.unit}${waves === 1 ? "" : "s"}`]));
    }
    if (labelled === -Infinity) parts.push(svg("text", { x: left - 4, y: y(top) + 4, "text-anchor": "end" }, [top]));
    const peakX = this.x(view.peakRow + 0.5);
    this.cursor = svg("path", { class: "cursor", d: `M0 ${PLOT_MARGIN.top}V${bottom}` });
    this.caption = svg("text", { x: left, y: bottom + 14 });
    parts.push(this.cursor, this.caption, svg("circle", { class: "peak", cx: peakX, cy: y(peak), r: 3.5 }));
    parts.push(svg("text", { class: "peak", x: peakX + 6, y: y(peak) - 5 }, [peak]));
    refill(element, [svg("svg", { width: element.clientWidth, height: element.clientHeight }, parts)]);
    this.point(this.row);
  }

  point(row) {
    this.row = row;
    if (!this.cursor) return;
    const { vector, scalar } = this.view;
    const words = `${vector[row]} ${scalar.length ? `vector and ${scalar[row]} scalar ` : ""}registers live at the chosen instruction`;
    this.cursor.setAttribute("transform", `translate(${this.x(row + 0.5)})`);
    this.caption.textContent = words;
    filled(this.element, { "aria-valuemax": this.count - 1, "aria-valuenow": row, "aria-valuetext": words }, []);
  }
}
