// What fleet counting costs and saves beside KEDA's number, over random worlds in the model. docs/counting.md has the method.
import { bothCountings, figuresFor, onceLearnt } from "../model/compare.ts";
import { soundFleet, troubledFleet } from "../model/fleets.ts";

const sum = (all, read) => all.reduce((total, each) => total + read(each), 0);
const ratio = (all, of, to) =>
  (sum(all, (each) => each[of].nodeTime) / sum(all, (each) => each[to].nodeTime)).toFixed(2);
const worlds = (count, run) => Array.fromAsync({ length: count }, (_, seed) => run(seed));

const sound = await worlds(300, async (seed) => {
  const options = soundFleet(seed);
  return { ...await bothCountings(options), seed, slowest: Math.max(...options.pools[0].pending) };
});
const fair = sound.filter(({ keda, isBlind }) => keda.failed === 0 && !isBlind);
console.log(
  `Of ${sound.length} sound worlds, KEDA's number lost or endangered tests in ${sound.length - fair.length}.`,
);
const slow = fair.filter(({ slowest }) => slowest >= 30);
for (
  const [name, some] of Object.entries({
    "the others": fair,
    "those with quick pods": fair.filter(({ slowest }) => slowest < 30),
    "those with slow or uneven pods": slow,
    "the same, once those are learnt": await Array.fromAsync(slow, ({ seed }) => onceLearnt(seed)),
  })
) {
  // A Deployment that never shrinks starts no pod after the first run.
  const ratios = some.filter(({ fleet }) => fleet.nodeTime > 0).map((each) =>
    Number(ratio([each], "fleet", "keda"))
  );
  const worst = `${Math.max(...ratios)} at worst, and over 1.3 in ${
    ratios.filter((each) => each > 1.3).length
  }`;
  console.log(`Node time in ${name} (${some.length}): ${ratio(some, "fleet", "keda")} of KEDA's, ${worst}.`);
}

const troubled = await worlds(600, async (seed) => {
  const both = await bothCountings(troubledFleet(seed));
  const { instances } = troubledFleet(seed);
  const other = await figuresFor({ ...troubledFleet(seed), instances: 3 - instances });
  return { ...both, one: instances === 1 ? both.fleet : other, two: instances === 2 ? both.fleet : other };
});
const lost = (counting) => sum(troubled, (each) => each[counting].failed);
const worse = troubled.map(({ fleet, keda }) => fleet.failed - keda.failed).filter((more) => more > 0);
console.log(
  `In ${troubled.length} troubled worlds, ${lost("fleet")} tests were lost, and ${
    lost("keda")
  } with KEDA's number.`,
);
console.log(`More were lost in ${worse.length} of them, by ${worse.sort((a, b) => b - a).join(", ")}.`);
console.log(
  `Node time: ${ratio(troubled, "fleet", "keda")} of KEDA's; two instances take ${
    ratio(troubled, "two", "one")
  } of one.`,
);
