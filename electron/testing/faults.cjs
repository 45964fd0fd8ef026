// Preloaded into the command line and its workers, to inject a fault at an exact point of a run.
// FAULT is JSON: at the `nth` call (in each thread) of `fs[call]` with an argument that matches `on`, run the script
// `before` or `after`, which can use `fs` and the call's `args`.
const fs = require("node:fs");

const { call, on, nth = 1, before, after } = JSON.parse(process.env.FAULT);
const original = fs[call];
const runScript = (script, args) => script && new Function("fs", "args", script)(fs, args);
let callCount = 0;

fs[call] = (...args) => {
  const isDue = args.some(arg => typeof arg === "string" && new RegExp(on).test(arg)) && ++callCount === nth;
  if (isDue) runScript(before, args);
  const result = original(...args);
  if (isDue) runScript(after, args);
  return result;
};
