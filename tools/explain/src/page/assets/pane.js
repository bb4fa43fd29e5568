// A list of lines of any length, of which only those in view exist.

const ROW_HEIGHT = 17;
/** Rows that are drawn beyond each edge, so that scrolling shows no gap. */
const SPARE_ROWS = 20;
/** A longer line is cut. */
const LONGEST_ROW = 400;

class Pane {
  /** `onChoose` is told the row that the user chooses. */
  constructor(element, onChoose) {
    this.element = filled(element, { class: "pane", tabindex: 0, role: "listbox" }, []);
    this.rows = element.appendChild(html("div", { class: "rows" }));
    this.show({ text: [], line: [] });
    element.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(element);
    element.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      // Dragging over text selects it for copying.
      if (row && getSelection().isCollapsed) onChoose(Number(row.dataset.row));
    });
    const page = () => Math.floor(element.clientHeight / ROW_HEIGHT);
    onMovingKeys(element, () => [this.chosen, this.content.text.length, page()], onChoose);
    element.addEventListener("keydown", (event) => {
      if (event.key.toLowerCase() !== "n" || event.ctrlKey || event.metaKey) return;
      const linked = this.content.line.flatMap((line, row) => (line >= 0 && line === this.linked ? [row] : []));
      const next = event.key === "n"
        ? linked.find((row) => row > this.chosen) ?? linked[0]
        : linked.findLast((row) => row < this.chosen) ?? linked.at(-1);
      if (next !== undefined) onChoose(next);
    });
  }

  /** `content` has each row's `text` and source `line`, and may have its `op`, a `margin` and `isNumbered`. */
  show(content) {
    this.content = content;
    this.chosen = this.linked = -1;
    this.rows.style.height = `${content.text.length * ROW_HEIGHT}px`;
    this.rows.style.width = `${Math.min(LONGEST_ROW, highest(content.text.map((text) => text.length))) + 14}ch`;
    this.element.scrollTo(0, 0);
    this.draw();
  }

  /** Marks the rows of a source line, and brings one into view: `row`, or that of `op`, or the first. */
  link(line, op, row = -1) {
    const content = this.content;
    if (row < 0 && op >= 0 && content.op) row = content.op.indexOf(op);
    const shown = row >= 0 || line < 0 ? row : content.line.indexOf(line);
    this.linked = line;
    this.chosen = shown;
    const { scrollTop, clientHeight } = this.element;
    const top = shown * ROW_HEIGHT;
    if (shown >= 0 && (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight)) {
      this.element.scrollTop = (shown - Math.floor(clientHeight / ROW_HEIGHT / 2)) * ROW_HEIGHT;
    }
    this.draw();
  }

  draw() {
    const { text, line, margin, isNumbered } = this.content;
    const { scrollTop, clientHeight, id } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(text.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    const rows = [];
    for (let row = first; row < end; row++) {
      const chosen = row === this.chosen;
      const kind = classes({ row: true, chosen, linked: line[row] >= 0 && line[row] === this.linked, unlinked: isNumbered && line[row] < 0 });
      const style = `top: ${row * ROW_HEIGHT}px`;
      rows.push(html("div", { class: kind, id: `${id}-${row}`, "data-row": row, role: "option", "aria-selected": chosen, style }, [
        margin ? html("span", { class: "margin" }, [margin[row] || ""]) : "",
        isNumbered ? html("span", { class: "number" }, [row + 1]) : "",
        text[row].slice(0, LONGEST_ROW),
      ]));
    }
    refill(this.rows, rows);
    this.element.setAttribute("aria-activedescendant", this.chosen >= 0 ? `${id}-${this.chosen}` : "");
  }
}
