// Usage: node functions.cjs SCENE PAGE RECORDING
// Compares the page's table of functions with the `top` and `callers` views.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { withPage } = require("./browser.cjs");

const [scene, path, recording] = process.argv.slice(2);

function report(...flags) {
  const options = { encoding: "utf8", stdio: "pipe" };
  return JSON.parse(execFileSync("flamerec", ["report", "--format", "json", ...flags, recording], options)).functions;
}

async function open(page, fragment) {
  await page.goto(`${page.url().split("#")[0]}#${fragment}`);
  await page.reload();
  await page.settle();
}

function readRows(page, table) {
  return page.$$eval(`${table} tbody tr`, (rows) =>
    rows.map((row) => ({
      name: row.querySelector("button").textContent,
      weights: [...row.querySelectorAll(".number")].map((cell) => Number(cell.dataset.value)),
    })),
  );
}

async function namesIn(page, table) {
  return (await readRows(page, table)).map(({ name }) => name).sort();
}

const scenes = {
  async namesakes(page) {
    const top = report("--view", "top", "--hide", "^spin$");
    await open(page, "pane=functions");
    const spell = (name, self, total) => `${name} ${self} ${total}`;
    assert.deepEqual(
      (await readRows(page, "#table")).map(({ name, weights }) => spell(name, ...weights)).sort(),
      top.map((row) => spell(row.qualified_name, row.self, row.total)).sort(),
    );
    assert.equal(await page.textContent("#command"), "flamerec collapse --on-cpu --hide '^spin$'");
    await page.click("#table button:text-is('helper [second.cpp]')");
    await page.settle();
    assert.deepEqual(await namesIn(page, "#callers"), ["second"]);

    const overloads = top.filter(({ name }) => name === "over");
    const folded = execFileSync("flamerec", ["collapse", recording], { encoding: "utf8", stdio: "pipe" });
    await open(page, `zoom=${folded.match(/^.*;main;over/m)[0]}`);
    await page.hover("#flame", { position: { x: 3, y: 9 } });
    assert.match(await page.textContent("#status"), new RegExp(`^over: ${overloads[0].total + overloads[1].total} `));
  },

  async wakers(page) {
    await open(page, "pane=functions&sort=woke");
    const rows = await readRows(page, "#table");
    const listed = rows.map(({ name }) => name);
    assert.deepEqual(listed.filter((name) => ["--", "[interrupt]", "[unknown waker]", "auditor"].includes(name)), []);
    const [expected] = report("--wakers", "--function", "save_balance");
    // The page rounds only its sums, and `top` rounds each stack to a microsecond.
    assert.ok(expected.woke > 0);
    assert.ok(Math.abs(rows[listed.indexOf("save_balance")].weights[2] - expected.woke) <= 100);
    await page.click("#table button:text-is('save_balance')");
    await page.settle();
    assert.deepEqual(await namesIn(page, "#callers"), ["main"]);
    assert.deepEqual(await namesIn(page, "#callees"), expected.callees.map((row) => row.qualified_name).sort());
  },
};

withPage(path, scenes[scene]).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
