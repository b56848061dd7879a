// The sortable table of functions, and the callers and callees of the chosen one.
import { byId, linkButton, make, swatch } from "./dom.js";
import { SUBSETS, sortOf, subsetOf } from "./listing.js";
import { below, frameOf, menuButton, openMenu } from "./menu.js";
import { describeWeights, formatChange, formatRelativeChange, isSignificant, painter } from "./paint.js";
import { change } from "./state.js";
import { formatAmount, formatCount, formatShare, wholeUnits } from "./units.js";
import { extent } from "./weigh.js";

const PAGE_ROWS = 200;
const PAGES_UNASKED_MAX = 10; // that are listed to reach the chosen function
const RELATIVES_MAX = 40;
const ROW_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };

// A table's rows are one stop for Tab, and the arrows move among them.
function makeBody(rows, current = rows[0]) {
  const buttons = rows.map((row) => row.querySelector("button"));
  const stopAt = (stop) => buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  const body = make("tbody", {}, ...rows);
  stopAt(current?.querySelector("button"));
  body.addEventListener("focusin", ({ target }) => stopAt(target));
  body.onkeydown = (event) => {
    if (!(event.key in ROW_STEPS) || event.altKey) return;
    event.preventDefault();
    buttons[Math.max(0, Math.min(buttons.length - 1, buttons.indexOf(event.target) + ROW_STEPS[event.key]))].focus();
  };
  return body;
}

export class Table {
  entryOfButton = new WeakMap();

  constructor() {
    this.element = byId("functions");
    byId("more").onclick = () => {
      const first = this.shown;
      this.showRows(first + 2 * PAGE_ROWS);
      this.buttonOf(this.entries[first]).focus();
    };
  }

  buttonOf(entry) {
    return byId(`function-${entry?.key}`);
  }

  focus() {
    (this.buttonOf(this.chosen) ?? this.buttonOf(this.entries?.[0]) ?? byId("sort-name"))?.focus();
  }

  // The function that the keyboard is on, or else the chosen one.
  get frame() {
    const entry = this.entryOfButton.get(document.activeElement) ?? this.chosen;
    return entry ? this.frameOf(entry) : null;
  }

  get menuPlace() {
    return below(this.entryOfButton.has(document.activeElement) ? document.activeElement : byId("relatives").firstChild);
  }

  frameOf(entry) {
    return frameOf(this.scene, entry.label, entry.name);
  }

  show(scene) {
    const focused = this.element.contains(document.activeElement) && document.activeElement.id;
    const isSameList = scene.listed === this.entries;
    const isSameChoice = scene.chosen?.id === this.chosen?.id;
    const isSameLook = isSameList && this.theme === document.documentElement.dataset.theme;
    this.theme = document.documentElement.dataset.theme;
    Object.assign(this, { scene, entries: scene.listed, chosen: scene.chosen, paint: painter(scene) });
    const pagesToChosen = Math.ceil((this.entries.indexOf(this.chosen) + 1) / PAGE_ROWS);
    this.showSubsets();
    this.showHeadings();
    const count = Math.max(isSameList ? this.shown : PAGE_ROWS, Math.min(pagesToChosen, PAGES_UNASKED_MAX) * PAGE_ROWS);
    if (isSameLook && count === this.shown) this.markChosen();
    else this.showRows(count);
    this.showRelatives();
    if (!isSameList) byId("table").parentNode.scrollTop = 0;
    if (!isSameChoice) this.buttonOf(this.chosen)?.scrollIntoView({ block: "nearest" });
    if (focused) byId(focused)?.focus();
  }

  showSubsets() {
    const { view, functions } = this.scene;
    const button = (subset) => {
      const count = formatCount(functions.all.filter(subset.has).length);
      const properties = { id: `only-${subset.id}`, ariaPressed: subset === subsetOf(this.scene) };
      return make("button", { ...properties, onclick: () => change({ only: subset.id, function: "" }) }, `${subset.title} (${count})`);
    };
    byId("subsets").hidden = !view.compares;
    if (view.compares) byId("subsets").replaceChildren(...SUBSETS.map(button));
  }

  showHeadings() {
    const { view, functions } = this.scene;
    const { column: sorted, reversed } = sortOf(this.scene);
    const heading = (column, text, className) => {
      const sort = column === sorted && !reversed ? `-${column}` : column;
      const button = Object.assign(linkButton(text, () => change({ sort })), { id: `sort-${column}` });
      const cell = make("th", { className }, button);
      const isText = column === "name" || column === "module";
      if (column === sorted) cell.ariaSort = isText === reversed ? "descending" : "ascending";
      return cell;
    };
    const weight = (column, text) => [
      heading(column, text + (view.compares ? " Δ" : ""), "number"),
      make("th", { className: "share" }, "%"),
    ];
    const cells = [...weight("self", "Self"), ...weight("total", "Total")];
    if (functions.hasWakers) cells.push(...weight("woke", "Woke"));
    if (view.compares) cells.push(heading("verdict", "Verdict", "verdict"));
    cells.push(heading("name", "Function", ""), heading("module", "Module", "module"));
    byId("table").tHead.replaceChildren(make("tr", {}, ...cells));
  }

  // In a comparison, `overall` is the function's total, and a change that is not `significant` is faint.
  weightCells(weights, whole, overall, significant) {
    const { view } = this.scene;
    const amount = make("td", { className: "number", title: describeWeights(this.scene, weights, overall) });
    const share = make("td", { className: "share" });
    amount.dataset.value = wholeUnits(view, weights[0]);
    if (!extent(weights)) return [amount, share];
    if (view.compares) {
      amount.append(formatChange(view, weights));
      share.append(formatRelativeChange(weights, overall));
      for (const cell of [amount, share]) cell.classList.toggle("quiet", !significant);
    } else {
      amount.append(formatAmount(view, weights[0]));
      share.append(formatShare(weights[0], whole[0]));
      share.style.setProperty("--share", `${(100 * weights[0]) / whole[0]}%`);
    }
    return [amount, share];
  }

  makeRow(entry, before, after) {
    const button = linkButton(entry.name, () => change({ function: entry.id }));
    this.entryOfButton.set(button, entry);
    const name = make("td", { className: "name" }, swatch(this.paint(entry.label, entry.total).fill), button);
    const row = make("tr", {}, ...before, name, ...after);
    row.oncontextmenu = (event) => {
      event.preventDefault();
      button.focus();
      openMenu(this.scene, this.frameOf(entry), event);
    };
    return row;
  }

  functionRow(entry) {
    const { functions, whole } = this.scene;
    const cells = ["self", "total", ...(functions.hasWakers ? ["woke"] : [])].flatMap((part) =>
      this.weightCells(entry[part], whole, entry.total, entry.verdicts?.[part]?.significant),
    );
    if (entry.verdict)
      cells.push(make("td", { className: `verdict ${entry.verdict.significant ? "" : "quiet"}` }, entry.verdict.text));
    const row = this.makeRow(entry, cells, [make("td", { className: "module clip" }, entry.module)]);
    row.querySelector("button").id = `function-${entry.key}`;
    return row;
  }

  markChosen() {
    byId("table").querySelector(".chosen")?.classList.remove("chosen");
    this.buttonOf(this.chosen)?.closest("tr").classList.add("chosen");
  }

  showRows(count) {
    const rows = this.entries.slice(0, count).map((entry) => this.functionRow(entry));
    byId("table").tBodies[0].replaceWith(makeBody(rows, rows[this.entries.indexOf(this.chosen)]));
    this.shown = count;
    this.markChosen();
    byId("no-rows").hidden = rows.length > 0;
    byId("more").hidden = count >= this.entries.length;
    byId("more").textContent = `Show more of the other ${formatCount(this.entries.length - count)}`;
  }

  // The lists of callers and callees have no column for the module, so a namesake says its own.
  relativeRow(entry) {
    const { view, functions } = this.scene;
    const overall = functions.ofLabel(entry.label).total;
    const cells = this.weightCells(entry.total, this.chosen.total, overall, view.compares && isSignificant(view, entry.total));
    const row = this.makeRow(entry, cells, []);
    const isAmbiguous = functions.all.some(({ name, key }) => name === entry.name && key !== entry.key);
    if (isAmbiguous) row.lastChild.append(make("span", { className: "quiet" }, ` in ${entry.module}`));
    return row;
  }

  relativesTable(title, callers) {
    const entries = this.scene.functions.relatives(this.chosen, callers);
    entries.sort((a, b) => extent(b.total) - extent(a.total));
    const rows = entries.slice(0, RELATIVES_MAX).map((entry) => this.relativeRow(entry));
    const omitted = entries.length - rows.length;
    const note = omitted ? `and ${formatCount(omitted)} smaller` : "none";
    return [
      make("h2", {}, title),
      make("table", { id: callers ? "callers" : "callees" }, makeBody(rows)),
      omitted || !rows.length ? make("div", { className: "quiet" }, note) : "",
    ];
  }

  showRelatives() {
    if (!this.chosen) return byId("relatives").replaceChildren();
    const total = make("span", { className: "quiet" }, describeWeights(this.scene, this.chosen.total));
    byId("relatives").replaceChildren(
      this.scene.absence && make("div", { className: "quiet" }, this.scene.absence),
      make("h2", {}, this.chosen.name),
      make("div", { className: "bar" }, total, this.scene.view.compares ? "" : menuButton(this.scene, this.frameOf(this.chosen))),
      ...this.relativesTable("Called by", true),
      ...this.relativesTable("Calls", false),
    );
  }
}
