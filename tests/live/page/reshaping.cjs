// Focus, hide and fold-recursion, against the `collapse` command that the page gives for them.
const assert = require("node:assert/strict");
const { ROW, address, back, click, crumbs, flamerec, focused, listed, open, press, runCommand, shown } = require("./actions.cjs");

// On a page from write_probed in inputs.bash.
function readStacks() {
  const { about, view, weighed } = globalThis.probe();
  const { size, parent, label } = weighed.tree;
  const paths = [""];
  const stacks = {};
  for (let node = 1; node < size; node++) {
    const path = (paths[node] = (parent[node] ? `${paths[parent[node]]};` : "") + about.names[about.labels.name[label[node]]]);
    const self = weighed.parts[0].self[node] / view.divisor;
    if (self) stacks[path] = (stacks[path] ?? 0) + self;
  }
  return JSON.stringify(stacks);
}

// A folded line is rounded to a whole unit.
async function assertSameStacks(page, fragment) {
  await open(page, fragment);
  const ours = JSON.parse(await page.evaluate(readStacks));
  const theirs = {};
  for (const line of await runCommand(page)) {
    // The page shows the tiers of a JavaScript function as one.
    const [, stack, weight] = line.replace(/JS:[~*]/g, "JS:").match(/^(.*) (\d+)$/);
    theirs[stack] = (theirs[stack] ?? 0) + Number(weight);
  }
  const slack = /view=/.test(fragment) ? 1 : 0;
  for (const stack of Object.keys({ ...ours, ...theirs }))
    assert.ok(Math.abs((ours[stack] ?? 0) - (theirs[stack] ?? 0)) <= slack, `${fragment}: ${stack}: ${ours[stack]}, not ${theirs[stack]}`);
}

module.exports = {
  async recorded(page) {
    const everyFrame = flamerec("collapse", "--wakers", "--comm", "teller").match(/^teller;(.*);\[sleeping\];--;(.*);teller \d+$/m);
    for (const fragment of [
      "focus=write_journal&hide=do_syscall_64;fdatasync",
      "view=wall&focus=teller&hide=teller&fold=1&range=1,2&threads=1,2",
      "view=off-cpu&hide=post_payment;schedule;__schedule",
      "view=wakers&focus=post_payment&hide=do_futex",
      "view=wakers&focus=save_balance&fold=1",
      `view=wakers&hide=${everyFrame[1]};${everyFrame[2]}`,
    ])
      await assertSameStacks(page, fragment);
  },

  // On the stacks that write_recursion in inputs.bash makes up.
  async recursive(page) {
    for (const fragment of [
      "fold=1",
      "focus=parse",
      "hide=list&fold=1",
      "focus=list&hide=list;lex",
      `focus=${encodeURIComponent("Row::operator[]")}&hide=${encodeURIComponent("it's (a+b)")}`,
      "focus=JS:walk",
    ])
      await assertSameStacks(page, fragment);
  },

  async writtenFolded(page) {
    await assertSameStacks(page, "hide=list");
    await assertSameStacks(page, "focus=list");
  },

  async controls(page) {
    const whole = await shown(page, "#total");
    await open(page, "view=on-cpu&zoom=auditor;_start;__libc_start_main;__libc_start_call_main;main");
    await click(page, "#flame", { button: "right", position: { x: 600, y: 2.5 * ROW } });
    assert.equal(await page.textContent("#menu div"), "write_journal");
    await click(page, "#menu button:has-text('Focus')");
    assert.equal(await address(page), "view=on-cpu&focus=write_journal");
    assert.equal(await page.textContent("#command"), "flamerec collapse --on-cpu --focus '^write_journal$' flamerec.frec");
    const inFocus = await shown(page, "#total");
    assert.ok(inFocus < whole);

    await page.focus("#flame");
    await press(page, "ArrowDown", "h");
    assert.equal(await page.textContent("#status"), "This is not a function.");
    await press(page, "ArrowDown", "ArrowDown", "m", "ArrowDown", "Enter", "r");
    assert.equal(await address(page), "view=on-cpu&focus=write_journal&hide=fdatasync&fold=1");
    assert.equal(await focused(page), "flame");
    assert.equal(await shown(page, "#total"), inFocus);
    await press(page, "ArrowDown", "ArrowDown", "t");
    assert.equal(await page.textContent("#relatives h2"), "write_journal");
    assert.ok(!(await listed(page)).includes("fdatasync"));
    await click(page, "#chips button:has-text('fdatasync')");
    assert.ok((await listed(page)).includes("fdatasync"));

    for (let step = 0; step < 5; step++) await back(page);
    assert.equal(await shown(page, "#total"), whole);
    assert.equal((await crumbs(page)).at(-1), "main");
  },
};
