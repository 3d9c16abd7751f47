// Reads a library's data, which src/render/pages/finder/ writes, and looks its verdicts up.
/* global load, withAddress, SITE */
/* exported loadLibrary, urlOf, linkTo, judge, possible */
"use strict";

/**
 * @typedef {"platform" | "python" | "torch" | "accel" | "abi" | "gpu" | "variant"} Axis
 * @typedef {Partial<Record<Axis, string>>} Values What is known of a machine.
 * @typedef {[certainty: number, reason: string, preference: number, isWanted: boolean]} Verdict
 * @typedef {{verdicts: Verdict[], of_value: number[]}} Scale
 * @typedef {{scales: Partial<Record<Axis, number>>, titles: string[], cautions?: string[],
 *   is_for_some_gpus?: boolean, floor?: string}} Profile
 * @typedef {Partial<Record<string, string[]>>} Arguments The pieces for each blank of a command.
 * @typedef {{project: string, text: string, entries?: {start: number, end: number}[],
 *   torches: string[], machines?: string[]}} Requirement
 * @typedef {{torch: ?string, accel: ?[string, string], pinned: Record<string, number>}} Target
 * @typedef {{by_name: Arguments, by_url: Arguments, from_index: Arguments,
 *   from_pypi: (Arguments | null)[]}} Pieces
 * @typedef {{name: string, axes: Record<Axis, string[]>, platforms: string[],
 *   pages: [number, string][], entries: Entry[], versions: string[], scales: Scale[],
 *   targets: Record<string, Target>, pieces: Pieces, is_plain_dependency: boolean,
 *   byNeeds: Map<Profile, Entry[]>, comes_with_torch: boolean,
 *   urls: ?{stamp: string, urls: string[]}}} Library
 * @typedef {{library: Library, number: number, version: string, tags: Profile, needs: Profile,
 *   targets: string[], publisher: string, state: string, why: string, requires: Requirement[],
 *   release: number, order: number}} Entry A build, or a cell that has no file.
 * @typedef {{axis: Axis, text: string, fails: boolean}} Reason
 * @typedef {{certainty: number, preference: number, isWanted: boolean, reasons: Reason[],
 *   dependsOn: Axis[]}} Judgement
 */

/** The lowest certainty, which rules a build out. */
const NEVER = 0;

const SITE_CHANGED = "The site has changed since this page was loaded.";

/** @type {WeakMap<object, Library>} */
const unpacked = new WeakMap();

/** @param {string} name @returns {Promise<Library>} */
async function loadLibrary(name) {
  const data = await load(`libraries/${name}/verdicts.js`);
  const library = unpacked.get(data) ?? unpack(data);
  unpacked.set(data, library);
  return library;
}

/** @param {any} data */
function unpack(data) {
  /** @type {Library} */
  const library = {
    ...data,
    entries: [],
    byNeeds: new Map(data.needs.map((/** @type {Profile} */ it) => [it, []])),
  };
  for (const [positions, release, order] of data.entries) {
    const [version, tags, needs, targets, publisher, state, requires] = positions;
    library.entries.push({
      library,
      number: library.entries.length,
      version: data.versions[version],
      tags: data.tags[tags],
      needs: data.needs[needs],
      targets: data.target_lists[targets],
      publisher: data.publishers[publisher],
      state: data.states[state][0],
      why: data.states[state][1],
      requires: data.requirements[requires],
      release,
      order,
    });
  }
  for (const entry of library.entries) library.byNeeds.get(entry.needs)?.push(entry);
  return library;
}

/** Its page, from 1, and its position on that page. @param {Entry} entry */
function placeOf(entry) {
  let [page, position] = [1, entry.number];
  for (const [count] of entry.library.pages) {
    if (position < count) break;
    [page, position] = [page + 1, position - count];
  }
  return { page, position };
}

/** @param {Entry} entry */
function linkTo(entry) {
  const file = entry.library.pages.length > 1 ? `page-${placeOf(entry).page}` : "index";
  return `${SITE}libraries/${entry.library.name}/${file}.html#b${entry.number}`;
}

/** With its hash, where the site knows that. @param {Entry} entry */
async function urlOf(entry) {
  const { page, position } = placeOf(entry);
  const stamp = entry.library.pages[page - 1][1];
  const data =
    entry.library.urls ?? (await load(`libraries/${entry.library.name}/urls-${page}.js?${stamp}`));
  if (data.stamp !== stamp) throw new Error(SITE_CHANGED);
  return withAddress(data.urls[position]);
}

/**
 * The entries that nothing known of a machine rules out. The search for remedies asks this of
 * hundreds of machines, so it passes over all entries with the same needs at once.
 * @param {Library} library
 * @param {Values} values
 */
function possible(library, values) {
  /** @type {[Axis, number][]} */
  const known = [];
  for (const [axis, value] of /** @type {[Axis, string][]} */ (Object.entries(values))) {
    if (value && library.axes[axis]) known.push([axis, positionOf(library, axis, value)]);
  }
  const takes = (/** @type {Profile} */ profile) =>
    known.every(([axis, position]) => {
      const own = profile.scales[axis];
      if (own === undefined) return true;
      const { verdicts, of_value } = library.scales[own];
      return verdicts[of_value[position]][0] !== NEVER;
    });
  const entries = [];
  for (const [needs, alike] of library.byNeeds) {
    if (!takes(needs)) continue;
    for (const entry of alike) if (takes(entry.tags)) entries.push(entry);
  }
  return entries;
}

/** @param {Library} library @param {Axis} axis @param {string} value */
function positionOf(library, axis, value) {
  const position = library.axes[axis].indexOf(value);
  if (position < 0) throw new Error(SITE_CHANGED);
  return position;
}

/**
 * Gives the function that judges a library's entries on one machine.
 * @param {Library} library
 * @param {Values} values
 * @returns {(entry: Entry) => Judgement}
 */
function judge(library, values) {
  /** @type {Map<Profile, Judgement>} */
  const judged = new Map();
  const ofProfile = (/** @type {Profile} */ profile) => {
    const judgement = judged.get(profile) ?? judgeProfile(library, profile, values);
    judged.set(profile, judgement);
    return judgement;
  };
  return (entry) => {
    const [tags, needs] = [ofProfile(entry.tags), ofProfile(entry.needs)];
    return {
      certainty: Math.min(tags.certainty, needs.certainty),
      preference: tags.preference + needs.preference,
      isWanted: needs.isWanted,
      reasons: [...tags.reasons, ...needs.reasons],
      dependsOn: [...tags.dependsOn, ...needs.dependsOn],
    };
  };
}

/** @param {Library} library @param {Profile} profile @param {Values} values */
function judgeProfile(library, profile, values) {
  /** @type {Judgement} */
  const judgement = {
    certainty: Infinity,
    preference: 0,
    isWanted: false,
    reasons: [],
    dependsOn: [],
  };
  for (const [axis, position] of /** @type {[Axis, number][]} */ (Object.entries(profile.scales))) {
    const { verdicts, of_value } = library.scales[position];
    const value = values[axis];
    if (!value && (verdicts.length > 1 || axis === "gpu" || axis === "abi")) {
      if (verdicts.length > 1) judgement.dependsOn.push(axis);
      continue;
    }
    const [certainty, text, preference, isWanted] =
      verdicts[value ? of_value[positionOf(library, axis, value)] : 0];
    judgement.certainty = Math.min(judgement.certainty, certainty);
    judgement.preference += preference;
    judgement.isWanted ||= isWanted;
    if (text) judgement.reasons.push({ axis, text, fails: certainty === NEVER });
  }
  return judgement;
}
