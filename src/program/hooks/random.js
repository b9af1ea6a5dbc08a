// Seeds and pins Math.random in an unmodified program. Node loads this first, by --require.
"use strict";

const { PTYGRADE_SEED, PTYGRADE_DRAW, PTYGRADE_EDGE } = process.env;
// A program that draws this often is waiting for another number, which a pin would never give it.
const MOST_PINNED_DRAWS = 5000;

if (PTYGRADE_DRAW) {
  const [low, high, value] = PTYGRADE_DRAW.split(" ").map(Number);
  const place = !PTYGRADE_EDGE ? 0.5 : value === low ? 0.001 : 0.999;
  const report = (note) => require("fs").writeSync(2, `\x1b]7770;${note}\x07`);
  const original = Math.random;
  const size = high - low + 1;
  const fraction = Math.min(Math.max(value - low + place, 0.001), size - 0.001) / size;
  let draws = 0;
  Math.random = () => {
    draws += 1;
    if (draws === 1) report('{"draw":{}}');
    if (draws === MOST_PINNED_DRAWS) report('"unpinned"');
    return draws < MOST_PINNED_DRAWS ? fraction : original();
  };
} else if (PTYGRADE_SEED) {
  // SplitMix64, whose first outputs are unrelated even for neighbouring seeds.
  const wrap = (number) => BigInt.asUintN(64, number);
  let state = BigInt(PTYGRADE_SEED);
  Math.random = () => {
    let mixed = (state = wrap(state + 0x9e3779b97f4a7c15n));
    mixed = wrap((mixed ^ (mixed >> 30n)) * 0xbf58476d1ce4e5b9n);
    mixed = wrap((mixed ^ (mixed >> 27n)) * 0x94d049bb133111ebn);
    return Number((mixed ^ (mixed >> 31n)) >> 11n) / 2 ** 53;
  };
}
