// A known call graph, for the unwinder's tests. Its calls are short, so that many samples fall in
// prologues, epilogues and V8's builtins.
const process = require('node:process');

const shapes = [{ a: 1 }, { b: 1, a: 2 }, { c: 1, a: 3 }, { d: 1, a: 4 }, { e: 1, a: 5 }];

function leaf(n) {
  return shapes[n % shapes.length].a;
}

function inner(n) {
  return leaf(n) + 1;
}

function middle(n) {
  return inner(n) + 1;
}

function outer() {
  let sum = 0;
  for (let n = 0; n < 20000; n++) sum += middle(n);
  return sum;
}

const start = process.cpuUsage();
while (process.cpuUsage(start).user < 700000) outer();
