// Choosing threads and ranges, undoing choices, and the command that gives the same numbers.
const assert = require("node:assert/strict");
const { address, assertShown, back, click, drag, open, press, rewrite, runCommand, shown } = require("./actions.cjs");

async function typeInto(page, selector, text) {
  await page.$eval(selector, (box) => (box.focus(), box.select()));
  await page.keyboard.type(text);
  await press(page, "Tab");
}

async function assertCommandAgrees(page) {
  const lines = await runCommand(page);
  const weight = lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  const total = await shown(page, "#total");
  assert.ok(total > 0 && Math.abs(total - weight) <= 1, `${total} on the page, ${weight} from ${await page.textContent("#command")}`);
}

module.exports = {
  async back(page) {
    const theme = () => page.getAttribute("html", "data-theme");
    const steps = [
      () => click(page, "#lanes input >> nth=0"),
      () => click(page, "#lanes button:text-is('auditor')"),
      () => drag(page, 0.2, 0.6),
      () => click(page, "#whole"),
      () => page.locator("#thread-filter").pressSequentially("aud"),
      () => page.locator("#search").pressSequentially("sync"),
    ];
    const totals = [];
    for (const step of steps) {
      totals.push([await shown(page, "#total"), await page.inputValue("#search")]);
      await step();
    }
    const usual = await theme();
    await click(page, "#theme");
    for (const expected of totals.reverse()) {
      await back(page);
      assert.deepEqual([await shown(page, "#total"), await page.inputValue("#search")], expected);
      assert.notEqual(await theme(), usual);
    }
    assert.equal(await address(page), `theme=${await theme()}`);

    // An address that the page spells in another way must not take two steps, or Back could not pass it.
    await open(page, "unknown=1&view=wall");
    await back(page);
    assert.equal(await address(page), `theme=${await theme()}`);
  },

  async typedSteps(page) {
    for (const text of ["sync", "post"]) {
      await typeInto(page, "#search", text);
    }
    await back(page);
    assert.equal(await page.inputValue("#search"), "sync");

    await page.locator("#thread-filter").pressSequentially("aud");
    await back(page);
    assert.equal(await page.inputValue("#thread-filter"), "");

    await open(page, "view=wall");
    for (const [from, to] of [["1", "2"], ["0.5", "3"]]) {
      await typeInto(page, "#from", from);
      await typeInto(page, "#to", to);
      await page.focus("#search");
    }
    await back(page);
    assert.equal(await address(page), "view=wall&range=1,2");
    await back(page);
    assert.equal(await address(page), "view=wall");
  },

  // The first page is written with --grep and --time.
  async written(page) {
    const assertFilters = async (shownFlags) => {
      assert.equal(await page.textContent("#scope"), `Only a part of the recording: ${shownFlags}`);
      assert.match(await page.textContent("#command"), / flamerec\.frec$/);
      await assertCommandAgrees(page);
      await drag(page, 0.2, 0.7);
      await assertCommandAgrees(page);
      await click(page, "#lanes button:text-is('teller') >> nth=0");
      await assertCommandAgrees(page);
    };
    assert.match(await page.textContent("#subtitle"), /^Recorded for 3\.62 s, of which 2\.00 s is shown/);
    await assertFilters("--time 1s,3s --grep '^post_p|it'\\''s'");
    const tids = (await page.locator("#lanes .lane .quiet").allTextContents()).slice(0, 3).join();
    const flags = `--only-tid ${tids} --comm teller --min-wait 1ms --no-idle`;
    await rewrite(page, "--off-cpu", "--unit", "ms", ...flags.split(" "));
    await assertFilters(flags);

    await rewrite(page, "--min-wait", "1ms", "--time", "1.003s,3.003s");
    const views = await page.$$eval("#views button", (buttons) => buttons.map(({ dataset }) => dataset.view));
    assert.ok(views.includes("on-cpu"));
    for (const view of views) {
      await open(page, `view=${view}&range=0,2`);
      assert.match(await page.textContent("#command"), / --time 1\.003,2 /);
      await assertCommandAgrees(page);
    }
  },

  // On two recordings, of which the second began later.
  async merged(page) {
    await assertCommandAgrees(page);
    await open(page, `range=0,${(await page.inputValue("#to")) * 0.99}`);
    assert.match(await page.textContent("#command"), /^# No command gives this range/);
  },

  async typedRange(page) {
    const bounds = async () => [await page.inputValue("#from"), await page.inputValue("#to")];
    await open(page, "view=wall&range=0.5,0.8");
    await typeInto(page, "#from", "1");
    assert.deepEqual(await bounds(), ["1", "0.8"]);
    assert.match(await page.textContent("#range-note"), /must start before it ends/);
    await typeInto(page, "#to", "1.2");
    assert.deepEqual(await bounds(), ["1", "1.2"]);
    assert.equal(await page.textContent("#range-note"), "");
    await assertShown(page, "#total", ["--wall", "--time", "1,1.2"]);

    await typeInto(page, "#to", "1.0001");
    assert.match(await page.textContent("#range-note"), /^Widened to 5\.00 ms/);
    await assertShown(page, "#total", ["--wall", "--time", "1,1.005"]);

    for (const [range, note] of [["8,9", /ends at 3\.625 s/], ["x", /must start/]]) {
      await open(page, `range=${range}`);
      assert.match(await page.textContent("#range-note"), note);
      assert.equal(await shown(page, "#total"), 0);
      assert.ok(await page.isVisible("#empty"));
    }
  },

  async withoutTimes(page) {
    const whole = await shown(page, "#total");
    assert.ok((await page.isHidden("#from")) && (await page.isHidden("#scope")));
    await click(page, "#lanes input >> nth=0");
    assert.ok((await shown(page, "#total")) < whole);
    await assertCommandAgrees(page);
    await click(page, "#whole");
    assert.equal(await shown(page, "#total"), whole);
  },
};
