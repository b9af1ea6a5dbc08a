// Seeds and pins Math.random in an unmodified program. Node loads this first, by --require.
"use strict";

const { PTYGRADE_SEED, PTYGRADE_DRAW } = process.env;

if (PTYGRADE_DRAW) {
  const [low, high, value] = PTYGRADE_DRAW.split(" ").map(Number);
  let reported = false;
  Math.random = () => {
    if (!reported) require("fs").writeSync(2, '\x1b]7770;{"draw":{}}\x07');
    reported = true;
    return (value - low + 0.5) / (high - low + 1);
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
