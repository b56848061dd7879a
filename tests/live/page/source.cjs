// Scenes of the source pane, on tests/data/format-1-additions/source.frec.
const assert = require("node:assert/strict");
const { address, back, click, press, report } = require("./actions.cjs");

function readLines(page) {
  return page.$$eval("#source-lines tbody tr:has(.code):not(.inlined)", (rows) =>
    rows.map(({ cells }) => ({
      line: Number(cells[3].textContent),
      self: Number(cells[0].dataset.value),
      total: Number(cells[1].dataset.value),
      text: cells[4].textContent,
    })),
  );
}

function annotate(name) {
  return report("--view", "annotate", "--function", name)
    .lines.map(({ line, self, total, text }) => ({ line, self, total, text }))
    .sort((a, b) => a.line - b.line);
}

module.exports = {
  async embedded(page) {
    await click(page, '[data-pane="source"]');
    assert.deepEqual(await readLines(page), annotate("crunch"));
    assert.match(await page.textContent("#source-lines .chosen"), /SLOW/);
    assert.match(await page.textContent("#source-files"), /1 source file.*slow_line\.c/);
    await page.selectOption("#source-function", "main;slow_line");
    await page.settle();
    assert.deepEqual(await readLines(page), annotate("main"));
    await back(page);
    assert.deepEqual(await readLines(page), annotate("crunch"));
  },

  async weightsAlone(page) {
    await press(page, "f", "l", "c", "r");
    assert.match(await address(page), /^pane=source&function=crunch;slow_line$/);
    const weighted = annotate("crunch").filter(({ total }) => total);
    assert.deepEqual(await readLines(page), weighted.map((row) => ({ ...row, text: "" })));
    assert.match(await page.textContent("#source-note"), /--embed-source/);
    assert.ok(await page.isHidden("#source-files"));
  },
};
