// Compares the page's table of functions with the `top` and `callers` views.
const assert = require("node:assert/strict");
const { flamerec, open, readRows, report } = require("./actions.cjs");

async function namesIn(page, table) {
  return (await readRows(page, table)).map(({ name }) => name).sort();
}

module.exports = {
  async namesakes(page) {
    const top = report("--view", "top", "--hide", "^spin$").functions;
    await open(page, "pane=functions");
    const spell = (name, self, total) => `${name} ${self} ${total}`;
    assert.deepEqual(
      (await readRows(page, "#table")).map(({ name, weights }) => spell(name, ...weights)).sort(),
      top.map((row) => spell(row.qualified_name, row.self, row.total)).sort(),
    );
    assert.equal(await page.textContent("#command"), "flamerec collapse --on-cpu --hide '^spin$' flamerec.frec");
    await page.click("#table button:text-is('helper [second.cpp]')");
    await page.settle();
    assert.deepEqual(await namesIn(page, "#callers"), ["second"]);

    const overloads = top.filter(({ name }) => name === "over");
    const folded = flamerec("collapse");
    await open(page, `zoom=${folded.match(/^.*;main;over/m)[0]}`);
    await page.hover("#flame", { position: { x: 3, y: 9 } });
    assert.match(await page.textContent("#status"), new RegExp(`^over: ${overloads[0].total + overloads[1].total} `));
  },

  async wakers(page) {
    await open(page, "pane=functions&sort=woke");
    const rows = await readRows(page, "#table");
    const listed = rows.map(({ name }) => name);
    assert.deepEqual(listed.filter((name) => ["--", "[interrupt]", "[unknown waker]", "auditor"].includes(name)), []);
    const [expected] = report("--wakers", "--function", "save_balance").functions;
    // The page rounds only its sums, and `top` rounds each stack to a microsecond.
    assert.ok(expected.woke > 0);
    assert.ok(Math.abs(rows[listed.indexOf("save_balance")].weights[2] - expected.woke) <= 100);
    await page.click("#table button:text-is('save_balance')");
    await page.settle();
    assert.deepEqual(await namesIn(page, "#callers"), ["main"]);
    assert.deepEqual(await namesIn(page, "#callees"), expected.callees.map((row) => row.qualified_name).sort());
  },
};
