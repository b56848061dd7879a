// The sortable table of functions, and the callers and callees of the chosen one.
import { byId, linkButton, make, swatch } from "./dom.js";
import { describeChange, describeWeights, excessOf, formatChange, isSignificant, painter } from "./paint.js";
import { change } from "./state.js";
import { formatAmount, formatCount, formatShare, wholeUnits } from "./units.js";
import { extent } from "./weigh.js";

const PAGE_ROWS = 200;
const RELATIVES_MAX = 40;

export class Table {
  constructor() {
    this.element = byId("functions");
    byId("more").onclick = () => this.showRows(this.shown + 5 * PAGE_ROWS);
  }

  focus() {
    byId(`function-${this.chosen?.key}`)?.focus();
  }

  show(scene) {
    const { functions, state } = scene;
    const focused = document.activeElement.id;
    Object.assign(this, { scene, functions, paint: painter(scene) });
    const { about, matches } = scene;
    const reversed = state.sort.startsWith("-");
    const column = state.sort.slice(reversed);
    const order = this.orderBy(column);
    this.entries = functions.all
      .filter((entry) => !matches || matches[about.labels.name[entry.label]])
      .sort((a, b) => (reversed ? -1 : 1) * order(a, b));
    this.chosen = state.function ? scene.chosen : this.entries[0];
    this.showHeadings(column, reversed);
    this.showRows(PAGE_ROWS);
    this.showRelatives();
    if (focused) byId(focused)?.focus();
  }

  // In a comparison, real changes come before noise.
  orderBy(column) {
    if (column === "name" || column === "module") return (a, b) => a[column].localeCompare(b[column]);
    const { view } = this.scene;
    const part = column === "total" || column === "woke" ? column : "self";
    if (!view.compares) return (a, b) => b[part][0] - a[part][0] || b.total[0] - a.total[0];
    const size = (weights) =>
      Math.abs(isSignificant(view, weights) ? excessOf(view, weights) : weights[0] - weights[1]);
    return (a, b) =>
      isSignificant(view, b[part]) - isSignificant(view, a[part]) || size(b[part]) - size(a[part]);
  }

  showHeadings(sorted, reversed) {
    const heading = (column, text, className) => {
      const sort = column === sorted && !reversed ? `-${column}` : column;
      const button = Object.assign(linkButton(text, () => change({ sort })), { id: `sort-${column}` });
      const cell = make("th", { className }, button);
      const isText = className !== "number";
      if (column === sorted) cell.ariaSort = isText === reversed ? "descending" : "ascending";
      return cell;
    };
    const weight = (column, text) => [
      heading(column, text + (this.scene.view.compares ? " Δ" : ""), "number"),
      make("th", { className: "share" }, "%"),
    ];
    const cells = [...weight("self", "Self"), ...weight("total", "Total")];
    if (this.functions.hasWakers) cells.push(...weight("woke", "Woke"));
    cells.push(heading("name", "Function", ""), heading("module", "Module", "module"));
    byId("table").tHead.replaceChildren(make("tr", {}, ...cells));
  }

  weightCells(weights, whole) {
    const { view } = this.scene;
    const amount = make("td", { className: "number", title: describeWeights(this.scene, weights) });
    const share = make("td", { className: "share" });
    amount.dataset.value = wholeUnits(view, weights[0]);
    if (!extent(weights)) return [amount, share];
    if (view.compares) {
      amount.append(formatChange(view, weights));
      share.append(describeChange(view, weights));
      for (const cell of [amount, share]) cell.classList.toggle("quiet", !isSignificant(view, weights));
    } else {
      amount.append(formatAmount(view, weights[0]));
      share.append(formatShare(weights[0], whole[0]));
      share.style.setProperty("--share", `${(100 * weights[0]) / whole[0]}%`);
    }
    return [amount, share];
  }

  nameCell(entry) {
    const choose = () => change({ function: `${entry.name};${entry.module}` });
    return make("td", {}, swatch(this.paint(entry.label, entry.total).fill), linkButton(entry.name, choose));
  }

  showRows(count) {
    const { whole } = this.scene;
    const rows = this.entries.slice(0, count).map((entry) => {
      const name = this.nameCell(entry);
      name.lastChild.id = `function-${entry.key}`;
      return make(
        "tr",
        { className: entry === this.chosen ? "chosen" : "" },
        ...this.weightCells(entry.self, whole),
        ...this.weightCells(entry.total, whole),
        ...(this.functions.hasWakers ? this.weightCells(entry.woke, whole) : []),
        name,
        make("td", { className: "module clip" }, entry.module),
      );
    });
    byId("table").tBodies[0].replaceChildren(...rows);
    this.shown = count;
    byId("more").hidden = count >= this.entries.length;
    byId("more").textContent = `Show more of the other ${formatCount(this.entries.length - count)}`;
  }

  // The lists of callers and callees have no column for the module, so a namesake says its own.
  relativeCell(entry) {
    const cell = this.nameCell(entry);
    const isAmbiguous = this.functions.all.some(({ name, key }) => name === entry.name && key !== entry.key);
    if (isAmbiguous) cell.append(make("span", { className: "quiet" }, ` in ${entry.module}`));
    return cell;
  }

  relativesTable(title, callers) {
    const entries = this.functions.relatives(this.chosen, callers);
    entries.sort((a, b) => extent(b.total) - extent(a.total));
    const rows = entries
      .slice(0, RELATIVES_MAX)
      .map((entry) => make("tr", {}, ...this.weightCells(entry.total, this.chosen.total), this.relativeCell(entry)));
    const omitted = entries.length - rows.length;
    const note = omitted ? `and ${formatCount(omitted)} smaller` : "none";
    return [
      make("h2", {}, title),
      make("table", { id: callers ? "callers" : "callees" }, make("tbody", {}, ...rows)),
      omitted || !rows.length ? make("div", { className: "quiet" }, note) : "",
    ];
  }

  showRelatives() {
    if (!this.chosen) return byId("relatives").replaceChildren();
    byId("relatives").replaceChildren(
      make("h2", {}, this.chosen.name),
      make("div", { className: "quiet" }, describeWeights(this.scene, this.chosen.total)),
      ...this.relativesTable("Called by", true),
      ...this.relativesTable("Calls", false),
    );
  }
}
