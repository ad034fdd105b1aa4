// This script keeps the time spent at stops out of the time limits of vitest and jest.
// Before each resume, dbgtui adds a line with the stop's milliseconds to the file DBGTUI_STOPS.
"use strict";

const RUNNER_PROCESS = /[\\/](vitest|tinypool|jest)\b/;
const RUNNER_CODE = /[\\/]node_modules[\\/](@vitest[\\/]runner|jest-circus)[\\/]/;
const { readFileSync } = require("node:fs");
const { getEnvironmentData, isMainThread, setEnvironmentData } = require("node:worker_threads");
const stops = process.env.DBGTUI_STOPS;

function stopped() {
  try {
    return readFileSync(stops, "utf8").split("\n").reduce((sum, line) => sum + Number(line), 0);
  } catch {
    return 0; // Nothing has stopped yet.
  }
}

// jsdom has a setTimeout of its own, which may stand between the runner and ours.
function isCalledByRunner(callee) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace = {};
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() ?? "");
  Error.stackTraceLimit = 4;
  Error.captureStackTrace(trace, callee);
  const caller = trace.stack.find((file) => !/[\\/]jsdom[\\/]/.test(file));
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return RUNNER_CODE.test(caller);
}

function apply(setTimeout, self, args) {
  const [callback, delay, ...rest] = args;
  if (!(delay > 0 && isCalledByRunner(apply))) return Reflect.apply(setTimeout, self, args);
  let counted = stopped();
  const timer = setTimeout(() => {
    const total = stopped();
    if (total === counted) return callback(...rest);
    counted = total;
    timer.refresh();
  }, delay);
  return timer;
}

// vitest also compares two readings of a clock, which it takes hold of as it loads.
function lendSlowClock(owner) {
  const now = owner.now;
  const own = Object.getOwnPropertyDescriptor(owner, "now");
  const restore = () => (own ? Object.defineProperty(owner, "now", own) : delete owner.now);
  function get() {
    if (!isCalledByRunner(get)) return now;
    queueMicrotask(restore);
    return () => now.call(owner) - stopped();
  }
  function set(value) {
    restore();
    owner.now = value;
  }
  Object.defineProperty(owner, "now", { get, set, configurable: true });
}

// A worker thread does not know its script yet, so it asks the thread that made it.
const runner = isMainThread
  ? RUNNER_PROCESS.exec(process.argv[1] ?? "")?.[1]
  : getEnvironmentData(__filename);
if (runner && stops) {
  setEnvironmentData(__filename, runner);
  globalThis.setTimeout = new Proxy(setTimeout, { apply });
  if (runner !== "jest") [Date, performance].forEach(lendSlowClock);
}
