// Scenes of the source pane. Those in C are on tests/data/format-1-additions/source.frec.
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

function annotate(name, ...flags) {
  return report("--view", "annotate", "--function", name, ...flags)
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

  async python(page) {
    await click(page, '[data-pane="source"]');
    assert.deepEqual(await readLines(page), annotate("work"));
    assert.match(await page.textContent("#source-lines .chosen"), /SLOW/);
    await click(page, '[data-view="off-cpu"]');
    await page.selectOption("#source-function", { label: "work (script.py) in [python]" });
    await page.settle();
    assert.deepEqual(await readLines(page), annotate("work", "--off-cpu"));
    const sleeping = (await readLines(page)).find(({ text }) => text.includes("SLEEPS"));
    assert.ok(sleeping.total >= 290000, `the sleep has ${sleeping.total} us`);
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
