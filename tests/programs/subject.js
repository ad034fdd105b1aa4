function total(count, rate) {
  let acc = 0; // first of total
  for (let price = 1; price <= count; price++) {
    acc += price * rate; // loop
  }
  return acc; // return
}

function look() {
  const point = { x: 3, y: 4 };
  const big = Array.from({ length: 1000000 }, (_, i) => i);
  return point.x + big[0]; // look
}

function crash(depth) {
  throw new Error("boom"); // crash
}

function spin() {
  let ticks = 0;
  console.log("spinning");
  for (;;) {
    ticks += 1; // spin
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  }
}

function ask() {
  process.stdout.write("name? ");
  const line = Buffer.alloc(64);
  const name = line.toString("utf8", 0, require("fs").readSync(0, line)).trim();
  console.log("hello", name, process.env.GREETING, process.argv[3]);
}

const keepVisible = () => total; // V8 hides from inner frames what no closure uses.
const mode = process.argv[2];
if (mode === "look") look();
if (mode === "crash") crash(7);
if (mode === "spin") spin();
if (mode === "ask") ask();
const result = total(6, 2); // call
console.log(`result ${result}`); // after
process.exitCode = 3;
