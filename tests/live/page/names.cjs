// Searching, the table and the graph, on the stacks that write_names in inputs.bash makes up.
const assert = require("node:assert/strict");
const { ROW, click, collapse, crumbs, flamerec, listed, open, press, shown, visit } = require("./actions.cjs");

// As if it were pasted. Firefox would be sent a key for each letter.
async function search(page, text) {
  await page.$eval("#search", (box, value) => Object.assign(box, { value }).dispatchEvent(new Event("input")), text);
  return shown(page, "#matched");
}

// The places in a row of the graph where the pixels have the accent's colour, or none at all.
function scanRow(page, row) {
  return page.$eval(
    "#flame",
    (canvas, y) => {
      // Chromium warns of a second reading of one canvas.
      const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
      copy.drawImage(canvas, 0, -y);
      const { data } = copy.getImageData(0, 0, canvas.width, 1);
      const accent = getComputedStyle(canvas).getPropertyValue("--accent").match(/\w\w/g).map((hex) => parseInt(hex, 16));
      const places = [...Array(canvas.width).keys()];
      return {
        accented: places.filter((x) => accent.every((value, channel) => Math.abs(data[4 * x + channel] - value) < 3)),
        blank: places.filter((x) => !data[4 * x + 3]),
      };
    },
    row * ROW + 2,
  );
}

async function searchSvg(page, text) {
  await page.evaluate((answer) => void (window.prompt = () => answer), text);
  await page.keyboard.press("/");
  return page.textContent("#matched");
}

module.exports = {
  async search(page) {
    const weightOf = (name) => collapse([], (stack) => stack.includes(name)).weight;
    for (const [text, name] of [
      ["cc1plus+0x97da40", "cc1plus+0x97da40"],
      ["operator(", "Less::operator()"],
      ["operator[]", "Row::operator[]"],
      ["[no stack]", "[no stack]"],
      ["Shop.total (shop.py)", "Shop.total (shop.py)"],
      ["shop.total", "Shop.total (shop.py)"],
      ["^less::", "Less::operator()"],
    ])
      assert.equal(await search(page, text), weightOf(name), text);
    await search(page, "SHOP");
    assert.equal(await page.textContent("#matched"), "no match");

    // This function is a fraction of a pixel wide.
    await search(page, "^tiny_777$");
    const { accented } = await scanRow(page, 4);
    assert.ok(accented.length >= 1 && accented.length <= 3, `${accented.length} pixels`);
    await click(page, "#flame", { position: { x: accented[0], y: 4.5 * ROW } });
    assert.equal((await crumbs(page)).at(-1), "tiny_777");

    await open(page, "pane=functions");
    await click(page, "#table button:text-is('cc1plus+0x97da40')");
    await search(page, "shop");
    assert.equal(await page.textContent("#relatives h2"), "Shop.total (shop.py)");
  },

  async svg(page) {
    const expected = [];
    for (const text of ["cc1plus+0x97da40", "[no stack]", "^less::"]) {
      await search(page, text);
      expected.push([text, (await page.textContent("#matched")).split(" ").at(-1)]);
    }
    await visit(page, "flamerec.svg");
    for (const [text, share] of expected) assert.ok((await searchSvg(page, text)).endsWith(` ${share} of all`), text);
  },

  // On the kept ledger. An inlined frame is pale, and a match must not be.
  async inlined(page) {
    const line = flamerec("collapse", "--off-cpu").match(/^teller;.*;pthread_mutex_lock;[^;]*/m)[0];
    const path = line.split(";");
    await open(page, `view=off-cpu&zoom=${path.slice(0, -1).join(";")}&search=${path.at(-1)}`);
    await page.hover("#flame", { position: { x: 600, y: 1.5 * ROW } });
    assert.match(await page.textContent("#tooltip"), /inlined/);
    assert.ok((await scanRow(page, 1)).accented.length > 600);
  },

  async more(page) {
    await click(page, "[data-pane=functions]");
    await click(page, "#more");
    const names = await listed(page);
    assert.equal(names.length, 600);
    const row = page.locator("#table tbody button").nth(400);
    await row.scrollIntoViewIfNeeded();
    const place = await row.boundingBox();
    await row.click();
    assert.deepEqual(await listed(page), names);
    assert.equal(await page.textContent("#relatives h2"), names[400]);
    assert.deepEqual(await row.boundingBox(), place);
  },

  async graph(page) {
    await page.dblclick("#flame", { position: { x: 600, y: 1.5 * ROW } });
    await page.settle();
    assert.deepEqual(await crumbs(page), ["all", "app"]);

    await press(page, "i");
    const { width } = await page.locator("#flame").boundingBox();
    for (const row of [1, 2]) {
      const { blank } = await scanRow(page, row);
      assert.ok(!blank.some((x, index) => blank[index + 4] === x + 4), `row ${row} has a gap`);
    }
    await page.hover("#flame", { position: { x: width - 20, y: 1.5 * ROW } });
    const tiny = collapse([], (stack) => stack.at(-1).startsWith("tiny_"));
    const [lines, weight] = [tiny.lines, tiny.weight].map((number) => number.toLocaleString("en-US"));
    assert.match(await page.textContent("#tooltip"), new RegExp(`^${lines} frames too narrow to draw${weight} `));
  },

  async shares(page) {
    await press(page, "f");
    const rows = await page.locator("#table tbody tr").evaluateAll((all) => all.map(({ cells }) => [cells[4].textContent, cells[1].textContent]));
    const top = flamerec("report", "--view", "top");
    const shares = rows.filter(([, self]) => self);
    assert.equal(shares.length, 5);
    for (const [name, share] of shares) assert.equal(share, top.match(new RegExp(`^ *(\\S+%) .* ${name}$`, "m"))[1], name);
    assert.deepEqual(shares.map(([, share]) => share), ["73.4%", "18.8%", "6.2%", "1.5%", "<0.1%"]);

    flamerec("report", "--minwidth", "0", "-o", "flamerec.svg");
    await visit(page, "flamerec.svg");
    for (const [name, share] of shares) assert.equal(await searchSvg(page, name), `Matched ${share} of all`);
  },
};
