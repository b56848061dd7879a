// Spends 400 ms in heavyWork and 200 ms in lightWork, by the CPU time of the main thread.
const fs = require('node:fs');
const process = require('node:process');

const cpuMs = () => parseInt(fs.readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e6;

function heavyWork(seed) {
  let sum = seed;
  for (let turn = 0; turn < 2e6; turn++) sum = (Math.imul(sum, 31) + turn) | 0;
  return sum;
}

function lightWork(seed) {
  let sum = seed;
  for (let turn = 0; turn < 2e6; turn++) sum = (Math.imul(sum, 33) ^ turn) | 0;
  return sum;
}

function timed(label, ms, step) {
  const start = cpuMs();
  let sum = 0;
  while (cpuMs() - start < ms) sum = step(sum);
  process.stdout.write(`${label} ${cpuMs() - start}\n`);
}

process.stdout.write(`pid ${process.pid}\n`);
timed('heavy', 400, heavyWork);
timed('light', 200, lightWork);
