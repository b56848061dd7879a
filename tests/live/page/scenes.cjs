// The page's weights, ranges, threads and panes.
const assert = require("node:assert/strict");
const { ROW, assertShown, back, click, collapse, crumbs, drag, open, press, report, shown } = require("./actions.cjs");

async function assertEveryView(page, flags) {
  for (const view of ["on-cpu", "off-cpu", "wall", "wakers"]) {
    await click(page, `[data-view=${view}]`);
    await assertShown(page, "#total", [`--${view}`, ...flags]);
    assert.equal(await page.textContent("#command"), ["flamerec collapse", `--${view}`, ...flags, "flamerec.frec"].join(" "));
    await assertShown(page, "#matched", [`--${view}`, ...flags], (stack) => stack.includes("receive_payment"));
  }
}

module.exports = {
  async views(page) {
    await page.fill("#search", "^receive_p.*t$");
    await assertEveryView(page, []);
    await page.fill("#search", "(");
    await page.settle();
    assert.equal(await page.textContent("#matched"), "not a regular expression");
  },

  async storm(page) {
    await page.fill("#search", "^odd_trip$");
    await click(page, "[data-view=wakers]");
    await assertShown(page, "#matched", ["--wakers", "--grep", "^odd_trip$"]);
    await assertShown(page, "#total", ["--wakers", ...(await drag(page, 0.6, 0.2))]);
  },

  async path(page) {
    await assertShown(page, "#total", ["--critical-path"]);
    assert.match(await page.textContent("#findings"), /Critical path: [\d.]+ m?s from start to end( \(in doubt\))?, led by \S+\/\d+ \(/);
    await page.fill("#search", "^prepare$");
    const flags = ["--critical-path", ...(await drag(page, 0.9, 0.2))];
    await assertShown(page, "#total", flags);
    await assertShown(page, "#matched", flags, (stack) => stack.includes("prepare"));
    assert.equal(await page.textContent("#command"), ["flamerec collapse", ...flags, "flamerec.frec"].join(" "));
  },

  async range(page) {
    await page.fill("#search", "^receive_payment$");
    const whole = await shown(page, "#total");
    const flags = await drag(page, 0.6, 0.2);
    assert.ok((await shown(page, "#total")) < whole);
    await assertEveryView(page, flags);
    await page.reload();
    await assertShown(page, "#total", ["--wakers", ...flags]);
    await click(page, "#whole");
    await assertShown(page, "#total", ["--wakers"]);
  },

  async threads(page) {
    await click(page, "[data-view=wall]");
    await page.fill("#thread-filter", "tell");
    await page.settle();
    const tids = await page.locator("#lanes .lane:not([hidden]) .quiet").allTextContents();
    assert.equal(tids.length, 3);
    await assertShown(page, "#total", ["--wall", "--only-tid", tids.join()]);
    await click(page, `[aria-label="Include teller ${tids.pop()}"]`);
    await assertShown(page, "#total", ["--wall", "--only-tid", tids.join(), ...(await drag(page, 0.1, 0.5))]);
  },

  async periods(page) {
    const assertShares = async (flags) => {
      await assertShown(page, "#total", ["--on-cpu", ...flags]);
      await assertShown(page, "#matched", ["--grep", "^gush$", ...flags]);
    };
    await page.fill("#search", "^gush$");
    await assertShares([]);
    await assertShares(await drag(page, 0.5, 0.97));
    await click(page, "#whole");
    await page.fill("#thread-filter", "second");
    await assertShares(["--comm", "second"]);
  },

  async zoom(page) {
    await click(page, "[data-view=wall]");
    const position = { x: 1200, y: 1.5 * ROW };
    await page.hover("#flame", { position });
    assert.match(await page.textContent("#tooltip"), /^teller.*%/);
    await click(page, "#flame", { position });
    assert.deepEqual(await crumbs(page), ["all", "teller"]);
    await click(page, "[data-view=on-cpu]");
    await page.hover("#flame", { position: { x: 3, y: 0.5 * ROW } });
    const samples = collapse(["--comm", "teller"]).weight.toLocaleString("en-US");
    assert.ok((await page.textContent("#status")).startsWith(`teller: ${samples} samples`));
    await click(page, "#crumbs button >> nth=0");
    assert.deepEqual(await crumbs(page), []);
    await back(page);
    assert.deepEqual(await crumbs(page), ["all", "teller"]);
  },

  async keyboard(page) {
    await press(page, "i");
    await page.focus("#flame");
    await press(page, "ArrowDown");
    const [, name, count] = (await page.textContent("#status")).match(/^(.*): ([\d,]+) samples/);
    assert.equal(Number(count.replaceAll(",", "")), collapse([], (stack) => stack.at(-1) === name).weight);
    await press(page, "Enter", "ArrowDown", "Enter");
    assert.equal((await crumbs(page)).length, 3);
    await press(page, "Backspace");
    assert.deepEqual(await crumbs(page), ["all", name]);
    await press(page, "Escape", "2", "/", "x");
    assert.equal(new URL(page.url()).hash, "#view=off-cpu&pane=inverted&search=x");
  },

  async functions(page) {
    await click(page, "[data-pane=functions]");
    const read = (table) =>
      page.$$eval(`${table} tbody tr`, (rows) =>
        rows.map((row) => [row.querySelector("button").textContent, ...[...row.querySelectorAll(".number")].map((cell) => Number(cell.dataset.value))]),
      );
    for (const [view, slack] of [["on-cpu", 0], ["off-cpu", 100]]) {
      await click(page, `[data-view=${view}]`);
      const { functions } = report("--view", "top", `--${view}`);
      for (const [name, self, total] of (await read("#table")).slice(0, 20)) {
        const agrees = (row) => row.name === name && Math.abs(row.self - self) + Math.abs(row.total - total) <= slack;
        assert.ok(functions.some(agrees), `top has no ${name} with ${self} and ${total}`);
      }
    }
    await click(page, "#sort-total");
    const totals = (await read("#table")).map((row) => row[2]);
    assert.deepEqual(totals, totals.slice().sort((a, b) => b - a));
    await click(page, "#table button:text-is('receive_payment')");
    assert.deepEqual((await read("#callers")).map(([name]) => name), ["teller"]);
    const [callee] = (await read("#callees"))[0];
    await assertShown(page, "#callees .number", ["--off-cpu"], (stack) => stack.join(";").includes(`;receive_payment;${callee};`));
  },

  async looks(page) {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    await page.waitForSelector("[data-theme=dark]");
    assert.notEqual(await background(), light);
    await click(page, "#theme");
    assert.equal(await background(), light);
    await page.emulateMedia({ colorScheme: "light" });
    await click(page, "#about-toggle");
    assert.match(await page.innerText("#facts"), /program\s+ledger/);
    await page.setViewportSize({ width: 360, height: 700 });
    for (const pane of ["graph", "functions"]) {
      await click(page, `[data-pane=${pane}]`);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    }
    await open(page, "view=no&zoom=a;b&threads=99,0&sort=%22&pane=1");
    assert.ok((await shown(page, "#total")) > 0);
  },

  async hostile(page) {
    await click(page, "[data-pane=functions]");
    assert.match(await page.textContent("#title"), /<\/script><img src=x onerror=alert\(1\)>/);
    assert.match(await page.textContent("#lanes"), /<\/script>_\[1m"_/);
    assert.equal(await page.locator("img").count(), 0);
  },

  async counters(page) {
    const expected = report("--view", "counters").counters[0].value;
    const total = async () => Number((await page.textContent("#counters .quiet")).replaceAll(",", ""));
    assert.equal(await total(), expected);
    await drag(page, 0.5, 0.9);
    assert.ok((await total()) < expected);
  },
};
