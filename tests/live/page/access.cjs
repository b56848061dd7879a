// A narrow window, the keyboard, and files that are not whole.
const assert = require("node:assert/strict");
const { readFileSync, writeFileSync } = require("node:fs");
const { click, focused, listed, press, readRows, shown, visit } = require("./actions.cjs");

async function assertSays(page, text, expected) {
  writeFileSync("broken.html", text);
  await visit(page, "broken.html");
  await page.waitForFunction((source) => new RegExp(source).test(document.body.innerText.trim()), expected.source);
}

function damagePart(whole, name) {
  const at = whole.indexOf(`id="data-${name}">`) + 60;
  return whole.slice(0, at) + (whole[at] === "A" ? "B" : "A") + whole.slice(at + 1);
}

module.exports = {
  async narrow(page) {
    await page.setViewportSize({ width: 640, height: 800 });
    assert.match(await page.locator("#lanes .lane .quiet").first().innerText(), /^\d+$/);
    assert.ok(await page.locator("#lanes .lane .quiet").first().isVisible());
    await page.focus("#flame");
    await press(page, "ArrowDown");
    assert.match(await page.innerText("#status"), /^auditor\s*: \d+ samples/);
    const { y, height, width } = await page.locator("#status").boundingBox();
    assert.ok(width > 300 && y + height <= 800);
    await press(page, "f");
    assert.ok(await page.isVisible("#sort-self"));
    await click(page, "#sort-total");
    const totals = (await readRows(page, "#table")).map(({ weights }) => weights[1]);
    assert.deepEqual(totals, totals.toSorted((a, b) => b - a));
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

    await page.setViewportSize({ width: 640, height: 600 });
    await page.evaluate(() => scrollTo(0, 0));
    await click(page, "[data-pane=graph]");
    assert.ok((await page.locator("#flame").boundingBox()).y < 400, "the chosen pane is out of sight");
  },

  async focus(page) {
    const outline = () => page.$eval("#flame-scroll", (graph) => getComputedStyle(graph).outlineStyle);
    assert.equal(await outline(), "none");
    await press(page, "/", "Tab");
    assert.equal(await focused(page), "flame");
    assert.equal(await outline(), "solid");
    assert.match(await page.textContent("#status"), /^all: /);

    await press(page, "f");
    const names = await listed(page);
    assert.equal(names.length, 200);
    await press(page, "ArrowDown", "ArrowDown", "Enter");
    assert.equal(await page.textContent("#relatives h2"), names[2]);
    const [caller] = await listed(page, "#callers");
    await press(page, "Tab", "Tab", "Tab");
    assert.equal(await focused(page), caller);
    await press(page, "Enter");
    assert.equal(await page.textContent("#relatives h2"), caller);
    assert.ok(await page.evaluate(() => document.activeElement.matches("#functions button")));
    await press(page, "f");
    assert.equal(await focused(page), "flame");
  },

  async broken(page) {
    const whole = readFileSync("flamerec.html", "utf8");
    const marks = ["<style>", '<script type="module">', 'id="data-about"'];
    for (const mark of marks) {
      assert.ok(whole.includes(mark), mark);
      await assertSays(page, whole.slice(0, whole.indexOf(mark) + 100), /^[^\n]*file was cut short[^\n]*$/);
    }
    await assertSays(page, damagePart(whole, "about"), /^This file is damaged[^\n]*$/);
    await assertSays(page, whole.replace('type="module"', 'type="blocked"'), /^The page's script did not run[^\n]*$/);

    // A part is unpacked only when it is needed, and the others can still be used.
    await assertSays(page, damagePart(whole, "view-1"), /On CPU/);
    await click(page, "#views button >> nth=1");
    assert.match(await page.innerText("#failure"), /^This file is damaged/);
    assert.ok(await page.isHidden("#flame"));
    await click(page, "#views button >> nth=0");
    assert.ok((await shown(page, "#total")) > 0 && (await page.isHidden("#failure")));
  },
};
