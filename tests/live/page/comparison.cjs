// The page of a comparison, against the view `diff`. The base is base.frec.
const assert = require("node:assert/strict");
const { ROW, click, flamerec, listed, open, report, runCommand, shown } = require("./actions.cjs");

function column(page, index) {
  return page.locator(`#table tbody td:nth-child(${index})`).allTextContents();
}

module.exports = {
  async verdicts(page) {
    const flags = ["--diff", "base.frec", "--normalize", "flamerec.frec"];
    const expected = report(...flags);
    assert.equal(await shown(page, "#total"), expected.total.after);
    assert.match(await page.textContent("#legend"), /grew.*shrank/);
    assert.ok(await page.isHidden("#timeline"));
    assert.equal(await page.textContent("#base"), "The base ran jobs-base");
    const before = (await runCommand(page)).reduce((sum, line) => sum + Number(line.split(" ").at(-2)), 0);
    assert.equal(before, expected.total.before);

    assert.equal(await page.textContent("#findings"), `On CPU: ${flamerec("report", ...flags).match(/^Grew most.*/m)}`);
    await click(page, "#findings a");
    assert.equal(await page.textContent("#relatives h2"), "compress");
    const rows = await page.locator("#table tbody tr").evaluateAll((all) =>
      all.map(({ cells }) => ({ name: cells[5].textContent, self: !cells[0].matches(".quiet"), total: !cells[2].matches(".quiet") })),
    );
    assert.equal(rows[0].name, "compress");
    for (const part of ["self", "total"])
      for (const { name, significant } of expected[`by_${part}`])
        assert.equal(rows.find((row) => row.name === name)[part], significant, name);
  },

  // The two sides are of the kept ledger, and the base lacks the waits in `fdatasync`.
  async weights(page) {
    const titles = await page.locator("#views button").allTextContents();
    assert.deepEqual(titles.slice(0, 3), ["On CPU", "Off CPU", "Wall"]);
    assert.deepEqual(await page.locator("#findings b").allTextContents(), titles.map((title) => `${title}: `));
    const [running, waiting] = await page.locator("#findings a").allTextContents();
    const text = flamerec("report", "--off-cpu", "--diff", "base.frec").replace(/\s+/g, " ");
    assert.ok(text.includes(`) ${waiting.replace("Off CPU: ", "")} By total`), waiting);
    assert.notEqual(running.replace("On", "Off"), waiting);
    await click(page, "#findings li:nth-child(2) a");
    assert.deepEqual(await page.locator("nav [aria-pressed=true]").allTextContents(), ["Off CPU", "Functions"]);
  },

  // `moved` has another caller now, `wrapper` grew only through small callees, and `dropped` is gone.
  async moved(page) {
    const expected = report("--diff", "base.frec", "flamerec.frec");
    await open(page, "zoom=app;main;old_caller;moved");
    await page.hover("#flame", { position: { x: 9, y: ROW / 2 } });
    assert.match(await page.textContent("#tooltip"), /^moved500 → 0 .*still has weight elsewhere.*500 → 500/);

    await open(page, "pane=functions&function=moved;");
    assert.doesNotMatch(await page.textContent("#relatives"), /gone|\bnew\b/);
    const significant = expected.by_total.filter((row) => row.significant).map((row) => row.name);
    assert.ok(significant.includes("wrapper"));
    assert.deepEqual((await listed(page)).slice(0, significant.length), significant);
    const gone = expected.gone.map((row) => row.name).sort();
    assert.deepEqual(gone, ["dropped", "speck"]);
    const marked = await page.locator("#table tr:has(td:text-is('gone')) button").allTextContents();
    assert.deepEqual(marked.sort(), gone);

    for (const [heading, index] of [["total", 3], ["self", 1]]) {
      await click(page, `#sort-${heading}`);
      const changes = (await column(page, index)).map((text) => Number(text.replace("−", "-").replaceAll(",", "")));
      assert.deepEqual(changes, changes.toSorted((a, b) => b - a));
      assert.ok(changes[0] > 0 && changes.at(-1) < 0);
    }
    await click(page, "#only-gone");
    assert.deepEqual((await listed(page)).sort(), gone);
  },
};
