// Chooses a supplier for each library from the verdicts, and joins their pieces into a command.
// It follows src/install/solve.rs, and a test holds its answers equal to those of `pick`.
/* global judge, possible, loadLibrary, urlOf */
/* exported loadWithDependencies, machineOf, solve, indexFor, planArguments, fillIn */
"use strict";

/**
 * @typedef {{alone: number, with_companions?: number, companions: Record<string, number>}} Source
 * @typedef {{target?: string, variants?: string[], is_on_pypi: boolean, by_name: number, by_url: number, gpus: number,
 *   sources: number[][]}} TorchBuild
 * @typedef {{site: string, builds: Record<string, TorchBuild>, other_builds: Record<string, number>,
 *   any_torch: number, abis: Record<string, string[]>, cautions: string[], arguments: Arguments[],
 *   sources: Source[], lists: string[][]}} Torches
 * @typedef {Values & {local?: string}} Said What the visitor has said. `local` is the local version of
 *   a vendor's torch.
 * @typedef {{said: Said, values: Values, torches: Torches, build?: TorchBuild, source?: Source,
 *   target?: string, variants: string[], hasCodeForGpu: boolean}} Machine
 * @typedef {{project: string, text: string, allows: (entry: Entry) => boolean, by?: string,
 *   torches?: string[]}} Ask `by` is the library that requires it.
 * @typedef {{entry: Entry, judgement: Judgement}} Offer
 * @typedef {{request: Ask, offer?: Offer, isFromIndex?: boolean, outside?: Arguments,
 *   dependsOn: Axis[]}} Item One project, and who supplies it.
 * @typedef {Map<string, Library>} Libraries
 */

const TARGET_FOLDER = "https://this-target.invalid/";
const FILE_URL = "https://this-file.invalid/";
/** Real plans meet a handful. */
const MAX_DEAD_ENDS = 1000;

/** @param {string[]} names @returns {Promise<Libraries>} */
async function loadWithDependencies(names) {
  const libraries = new Map();
  while (names.length) {
    const loaded = await Promise.all(names.map(loadLibrary));
    for (const library of loaded) libraries.set(library.name, library);
    const lists = new Set(
      loaded.flatMap((library) => library.entries.map((entry) => entry.requires)),
    );
    const onSite = [...lists].flat().filter((required) => required.entries);
    names = [...new Set(onSite.map(({ project }) => project))].filter(
      (name) => !libraries.has(name),
    );
  }
  return libraries;
}

/** @param {Said} said @param {Torches} torches @returns {Machine} */
function machineOf(said, torches) {
  const key = `${said.torch} ${said.accel} ${said.platform}`;
  const [stockAbi, assumedAbi] = torches.abis[key] ?? torches.abis[said.torch ?? ""] ?? [];
  const isStock = !said.local && (!said.abi || said.abi === stockAbi);
  const build = torches.builds[key];
  const hasPython = (/** @type {number[]} */ [, pythons]) =>
    torches.lists[pythons].includes(said.python ?? "");
  const source = isStock ? build?.sources.find(hasPython) : undefined;
  return {
    said,
    values: {
      ...said,
      abi: stockAbi && said.accel && `${stockAbi} ${said.abi || assumedAbi}`,
      variant: said.variant || (said.gpu ? "(by GPU)" : "(none)"),
    },
    torches,
    build: said.local ? undefined : build,
    source: source && torches.sources[source[0]],
    target: isStock ? build?.target : undefined,
    variants: (isStock && build?.variants) || [],
    hasCodeForGpu: !said.gpu || !build || torches.lists[build.gpus].includes(said.gpu),
  };
}

/** The builds that may be chosen, in the order of `Rank` in src/compat/rank.rs.
 * @param {Library} library @param {Ask} request @param {Machine} machine */
function ranked(library, request, machine) {
  const judgementOf = judge(library, machine.values);
  /** @type {Offer[]} */
  const offers = [];
  for (const entry of possible(library, machine.values)) {
    const judgement = entry.state === "built" && request.allows(entry) && judgementOf(entry);
    if (judgement && judgement.certainty) offers.push({ entry, judgement });
  }
  return offers.sort(
    (first, second) =>
      Number(second.judgement.isWanted) - Number(first.judgement.isWanted) ||
      second.judgement.certainty - first.judgement.certainty ||
      first.entry.release - second.entry.release ||
      second.judgement.preference - first.judgement.preference ||
      first.entry.order - second.entry.order,
  );
}

/** Who could supply a request, the best first.
 * @param {Ask} request @param {Machine} machine @param {Libraries} libraries @returns {Item[]} */
function suppliers(request, machine, libraries) {
  const library = libraries.get(request.project);
  const offers = library ? ranked(library, request, machine) : [];
  const dependsOn = [...new Set(offers.flatMap((offer) => offer.judgement.dependsOn))];
  if (!request.by) return offers.map((offer) => ({ request, offer, dependsOn }));

  /** @type {Item[]} */
  const items = [];
  for (const offer of offers) {
    const isFromIndex =
      library?.is_plain_dependency && offer.entry.targets.includes(machine.target ?? "");
    if (isFromIndex || !library?.comes_with_torch)
      items.push({ request, offer, isFromIndex, dependsOn });
  }
  const fromPypi = library?.pieces
    ? library.pieces.from_pypi[Number(machine.build?.is_on_pypi ?? false)]
    : {};
  if (fromPypi) {
    const companion = machine.source?.companions[request.project];
    const goesWithTorch =
      companion !== undefined && request.torches?.includes(machine.said.torch ?? "");
    items.push({
      request,
      outside: goesWithTorch ? machine.torches.arguments[companion] : fromPypi,
      dependsOn,
    });
  }
  return items;
}

/** @param {Entry} entry @param {Machine} machine @returns {Ask[]} */
function dependencies(entry, machine) {
  const here = `${machine.said.platform} ${machine.said.python}`;
  return entry.requires
    .filter((required) => required.machines?.includes(here) ?? true)
    .map(({ project, text, entries = [], torches }) => ({
      project,
      text,
      torches,
      by: entry.library.name,
      allows: ({ number }) => entries.some(({ start, end }) => start <= number && number < end),
    }));
}

/**
 * Takes the best supplier of each request with which the later ones can be met.
 * @param {Ask[]} requests @param {Machine} machine @param {Libraries} libraries
 * @returns {{items?: Item[], unmet?: Ask}} The plan, or the first request that nothing met.
 */
function solve(requests, machine, libraries) {
  /** @type {Ask | undefined} */
  let unmet;
  let deadEnds = 0;
  /** @param {Ask[]} pending @param {Item[]} items @returns {Item[] | undefined} */
  function extend([request, ...later], items) {
    if (!request) return items;
    const earlier = items.find((item) => item.request.project === request.project);
    if (earlier && (!earlier.offer || request.allows(earlier.offer.entry)))
      return extend(later, items);
    for (const item of earlier ? [] : suppliers(request, machine, libraries)) {
      const required = item.offer ? dependencies(item.offer.entry, machine) : [];
      const whole = extend([...later, ...required], [...items, item]);
      if (whole || ++deadEnds > MAX_DEAD_ENDS) return whole;
    }
    unmet ??= request;
    return undefined;
  }
  // No choice for another library can help one that has no build at all. The smallest is the
  // likeliest to have none, and the quickest to ask.
  const size = (/** @type {Ask} */ { project }) => libraries.get(project)?.entries.length ?? 0;
  const smallestFirst = [...requests].sort((a, b) => size(a) - size(b));
  unmet = smallestFirst.find((request) => !suppliers(request, machine, libraries).length);
  const items = unmet ? undefined : extend(requests, []);
  return items ? { items } : { unmet };
}

/** Whether a target's constraints are sure to give this item's very file.
 * @param {Item} item @param {string} target @param {Said} said */
function indexGives({ offer, isFromIndex }, target, said) {
  if (!offer?.entry.targets.includes(target)) return false;
  const pinned = offer.entry.library.targets[target].pinned[`${said.platform} ${said.python}`];
  return pinned === offer.entry.number || (pinned === undefined && Boolean(isFromIndex));
}

/** The machine's target, or a variant of it, whose index is sure to give the whole plan.
 * @param {Item[]} items @param {Machine} machine */
function indexFor(items, { target, variants, said }) {
  return [target, ...variants].find(
    (name) => name && items.every((item) => indexGives(item, name, said)),
  );
}

/** The pieces of the plan's command: through an index where that is sure, and else by URLs.
 * @param {Item[]} items @param {Machine} machine */
async function planArguments(items, machine) {
  const { torches, build, said } = machine;
  const index = indexFor(items, machine);

  const all = [];
  for (const { offer, isFromIndex, outside } of items) {
    if (!offer) {
      all.push(outside ?? {});
    } else if (isFromIndex) {
      all.push(offer.entry.library.pieces.from_index);
    } else if (index) {
      all.push(offer.entry.library.pieces.by_name);
    } else {
      all.push(withText(offer.entry.library.pieces.by_url, FILE_URL, await urlOf(offer.entry)));
    }
  }
  const ofBuild = index ? build?.by_name : build?.by_url;
  const ofTorch =
    torches.arguments[ofBuild ?? torches.other_builds[said.torch ?? ""] ?? torches.any_torch];
  all.push(withText(ofTorch, "«local»", said.local || said.accel || ""));
  return all.map((pieces) =>
    withText(pieces, TARGET_FOLDER, `${torches.site}${index ?? machine.target}/`),
  );
}

/** @param {Arguments} pieces @param {string} blank @param {string} text @returns {Arguments} */
function withText(pieces, blank, text) {
  const filled = (/** @type {string} */ piece) => piece.split(blank).join(text);
  return Object.fromEntries(
    Object.entries(pieces).map(([name, list]) => [name, list?.map(filled)]),
  );
}

/** Puts in each blank of a command the pieces for it, leaving out those that repeat.
 * @param {string} command @param {Arguments[]} all */
function fillIn(command, all) {
  return command.replace(/«(\w+)»/g, (_, blank) =>
    [...new Set(all.flatMap((pieces) => pieces[blank] ?? []))].join(""),
  );
}
