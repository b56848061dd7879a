// The source pane: one function's weight by line. report/formats/html/source.h describes its data,
// which is summed when the page is written, and so follows no choice of threads, time or shape.
import { loadJson } from "./data.js";
import { byId, make } from "./dom.js";
import { change, remember } from "./state.js";
import { formatAmount, formatCount, formatShare } from "./units.js";

function readLine([file, line, self, total, inlined, ...rest]) {
  return { file, line, self, total, inlined, rest };
}

// Gives the function's lines by file and number, among the embedded lines around them.
function arrangeLines(files, packed) {
  const lines = new Map(packed.map(readLine).map((row) => [`${row.line && row.file}:${row.line}`, row]));
  for (const { file, rest } of [...lines.values()])
    for (let line = rest[0]; line <= rest[1]; line++)
      if (line in files[file].text && !lines.has(`${file}:${line}`))
        lines.set(`${file}:${line}`, readLine([file, line, 0, 0, []]));
  return [...lines.values()].sort((a, b) => !a.line - !b.line || a.file - b.file || a.line - b.line);
}

function spanningRow(className, ...children) {
  return make("tr", { className }, make("td", { colSpan: 5 }, ...children));
}

export class Source {
  constructor() {
    this.element = byId("source");
    byId("source-function").onchange = ({ target }) => change({ function: target.value });
  }

  focus() {
    byId("source-function").focus();
  }

  async show(scene) {
    const { about, view, functions, asked } = scene;
    const part = `lines-${about.views.indexOf(view)}`;
    this.files = await remember("sources", [], () => loadJson("sources"));
    const listed = (await remember(part, [], () => loadJson(part)))
      .map(([label, self, total, lines, unlisted]) => ({ ...functions.ofLabel(label), self, total, lines, unlisted }))
      .filter(({ id }) => id);
    const chosen = asked ? listed.find(({ id }) => id === asked.id) : listed[0];
    this.view = view;
    this.showChoices(listed, chosen ?? asked);
    this.showNotes(scene, chosen);
    byId("source-lines").hidden = !chosen;
    if (chosen) this.showLines(chosen);
  }

  showChoices(listed, chosen) {
    const all = !chosen || listed.includes(chosen) ? listed : [chosen, ...listed];
    const option = ({ id, name, module }) => make("option", { value: id }, module ? `${name} in ${module}` : name);
    byId("source-function").replaceChildren(...all.map(option));
    byId("source-function").value = chosen?.id;
  }

  showNotes({ about, state, range, asked, absence }, chosen) {
    const isNarrowed = range || state.threads || state.focus || state.hide || state.fold;
    const embedded = this.files.filter(({ text }) => Object.keys(text).length).map(({ name }) => name);
    const notes = [
      chosen && absence,
      !chosen && `This page has no lines for ${asked?.name ?? "these functions"}.`,
      !chosen && "It has them for the heavier functions that were built with line information.",
      chosen && "Shares are of the function's total.",
      chosen && isNarrowed && "They are for the whole page, whatever threads, range or shape you choose.",
      chosen?.unlisted && `${formatCount(chosen.unlisted)} lighter lines are left out.`,
      chosen && !about.embedsSource && "For the text of the lines, write the page with --embed-source.",
    ];
    byId("source-note").textContent = notes.filter(Boolean).join(" ");
    byId("source-files").hidden = !embedded.length;
    byId("source-files").replaceChildren(
      make("summary", {}, `This page holds lines of ${formatCount(embedded.length)} source file${embedded.length === 1 ? "" : "s"}`),
      ...embedded.map((name) => make("div", {}, name)),
    );
  }

  row({ self, total }, whole, number, ...code) {
    const share = (amount) => {
      const cell = make("td", { className: "share" }, amount ? formatShare(amount, whole) : "");
      cell.style.setProperty("--share", `${(100 * amount) / whole}%`);
      cell.dataset.value = amount;
      return cell;
    };
    const amount = total ? formatAmount(this.view, total * this.view.divisor) : "";
    return make(
      "tr",
      {},
      share(self),
      share(total),
      make("td", { className: "amount" }, amount),
      make("td", { className: "line quiet" }, number || ""),
      make("td", { className: "code" }, ...code),
    );
  }

  inlinedRows(outer, whole, indent) {
    return outer.inlined.map(readLine).flatMap((inner) => {
      const file = this.files[inner.file];
      const place = inner.line ? `${file.name.split("/").pop()}:${inner.line}` : "no line";
      const name = make("span", { className: "quiet" }, `${" ".repeat(indent)}↳ ${inner.rest[0]} (${place})  `);
      const row = this.row(inner, whole, 0, name, (inner.line && file.text[inner.line]?.trimStart()) || "");
      row.className = "inlined";
      return [row, ...this.inlinedRows(inner, whole, indent + 2)];
    });
  }

  // What comes between two lines: the name of another file, a gap, or nothing.
  divider(previous, { file, line }) {
    if (!line) return [spanningRow("file", "At no known line")];
    const { name, problem, text } = this.files[file];
    if (previous?.file !== file)
      return [spanningRow("file", name, problem ? make("span", { className: "problem" }, ` ${problem}`) : "")];
    return line in text && line !== previous.line + 1 ? [spanningRow("quiet", "⋯")] : [];
  }

  showLines({ lines, total }) {
    const hottest = readLine(lines[0] ?? []);
    let hottestRow = null;
    const rows = arrangeLines(this.files, lines).flatMap((line, index, all) => {
      const text = (line.line && this.files[line.file].text[line.line]) || "";
      const row = this.row(line, total, line.line, text);
      if (line.file === hottest.file && line.line === hottest.line) hottestRow = row;
      return [...this.divider(all[index - 1], line), row, ...this.inlinedRows(line, total, text.search(/\S|$/) + 2)];
    });
    byId("source-amount").textContent = this.view.isTime ? "Time" : this.view.unit;
    byId("source-lines").querySelector("tbody").replaceChildren(...rows);
    if (!hottestRow) return;
    hottestRow.className = "chosen";
    byId("source-lines").scrollTop = hottestRow.offsetTop - byId("source-lines").clientHeight / 2;
  }
}
