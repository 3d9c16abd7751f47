// Why a library has no build for a machine, and the smallest changes that would give it one.
/* global judge, machineOf, solve */
/* exported nearest, otherTorches, otherValues */
"use strict";

const MAX_NEAR = 3;
/** Another platform is a larger change than any number of installs. */
const PLATFORM_WEIGHT = 10;

/**
 * The entries that miss by the least, one for each set of reasons. One that misses by nothing has
 * failed, or is yanked or withheld.
 * @param {Library} library @param {Ask} request @param {Machine} machine
 */
function nearest(library, request, machine) {
  const judgementOf = judge(library, machine.values);
  /** @type {Map<string, {entry: Entry, misses: Reason[], weight: number, distance: number}>} */
  const byReasons = new Map();
  let leastWeight = Infinity;
  /** @type {Map<Profile, Set<Profile>>} */
  const seen = new Map([...library.byNeeds.keys()].map((needs) => [needs, new Set()]));
  for (const entry of library.entries.filter(request.allows)) {
    // An older version of the same build misses in the same ways.
    if (entry.state === "built" && seen.get(entry.needs)?.has(entry.tags)) continue;
    if (entry.state === "built") seen.get(entry.needs)?.add(entry.tags);
    const misses = judgementOf(entry).reasons.filter((reason) => reason.fails);
    if (entry.state !== "built" && misses.length) continue;
    const key = entry.state + misses.map((reason) => reason.text).join();
    if (byReasons.has(key)) continue;
    const weight =
      misses.length + (misses.some(({ axis }) => axis === "platform") ? PLATFORM_WEIGHT : 0);
    if (weight > leastWeight) continue;
    if (weight) leastWeight = weight;
    const distance = misses.reduce((sum, { axis }) => sum + stepsToFit(entry, axis, machine), 0);
    byReasons.set(key, { entry, misses, weight, distance });
  }
  const sorted = [...byReasons.values()].sort(
    (a, b) => a.weight - b.weight || a.distance - b.distance,
  );
  return sorted.filter(({ weight }) => weight <= leastWeight).slice(0, MAX_NEAR);
}

/** How far along an axis the machine's value is from one that the entry takes.
 * @param {Entry} entry @param {Axis} axis @param {Machine} machine */
function stepsToFit({ library, tags, needs }, axis, machine) {
  const { verdicts, of_value } = library.scales[tags.scales[axis] ?? needs.scales[axis] ?? 0];
  const own = library.axes[axis].indexOf(machine.values[axis] ?? "");
  const steps = of_value.map((verdict, at) =>
    verdicts[verdict][0] ? Math.abs(at - own) : of_value.length,
  );
  return Math.min(...steps);
}

/**
 * The torches that this machine could install, and that have all the requests. They are the nearest
 * to its own or, if it has none, the newest, and there is one for each minor.
 * @param {Ask[]} requests @param {Machine} machine @param {Libraries} libraries
 * @param {{torch: string[], accel: string[]}} order The ids of each axis, in the form's order.
 * @param {number} most
 */
function otherTorches(requests, { said, torches }, libraries, order, most) {
  const maker = (/** @type {string} */ accel) => accel.replace(/[\d.]+$/, "");
  const steps = (/** @type {"torch" | "accel"} */ axis, /** @type {string} */ value) =>
    Math.abs(order[axis].indexOf(value) - order[axis].indexOf(said[axis] ?? ""));
  const candidates = [];
  for (const key of Object.keys(torches.builds)) {
    const [torch, accel, platform] = key.split(" ");
    const keepsMaker = !said.accel || said.accel === "cpu" || maker(accel) === maker(said.accel);
    if (platform === said.platform && keepsMaker)
      candidates.push({ torch, accel, isOnSite: Boolean(torches.builds[key].target) });
  }
  const isCpu = (/** @type {{accel: string}} */ { accel }) => Number(accel === "cpu");
  candidates.sort(
    (a, b) =>
      isCpu(a) - isCpu(b) ||
      Number(b.isOnSite) - Number(a.isOnSite) ||
      steps("torch", a.torch) - steps("torch", b.torch) ||
      steps("accel", a.accel) - steps("accel", b.accel),
  );
  const byMinor = new Map();
  for (const { torch, accel } of candidates) {
    const change = { torch, accel };
    const minor = torch.split(".", 2).join();
    if (byMinor.has(minor)) continue;
    const changed = machineOf({ ...said, ...change, local: "", abi: "" }, torches);
    if (!changed.source || !changed.hasCodeForGpu) continue;
    if (solve(requests, changed, libraries).items) byMinor.set(minor, change);
    if (byMinor.size === most) break;
  }
  return /** @type {{torch: string, accel: string}[]} */ ([...byMinor.values()]);
}

/**
 * The values of one axis with which all the requests can be met, the nearest first.
 * @param {Axis} axis @param {string[]} ids
 * @param {Ask[]} requests @param {Machine} machine @param {Libraries} libraries
 */
function otherValues(axis, ids, requests, machine, libraries) {
  const own = ids.indexOf(machine.said[axis] ?? "");
  const helps = (/** @type {string} */ value) => {
    const changed = machineOf({ ...machine.said, [axis]: value }, machine.torches);
    // Another Python is of no use if the visitor's torch is not published for it.
    const keepsTorch = axis !== "python" || changed.source || !machine.build?.sources.length;
    const items = keepsTorch ? solve(requests, changed, libraries).items : undefined;
    // A new environment is too much to ask for a build that may be for another torch.
    const isDoubtful = (/** @type {Item} */ item) =>
      item.offer?.judgement.reasons.some((reason) => reason.axis !== "gpu");
    return items && (axis !== "python" || !items.some(isDoubtful));
  };
  return ids
    .filter(helps)
    .sort((a, b) => Math.abs(ids.indexOf(a) - own) - Math.abs(ids.indexOf(b) - own));
}
