// What the visitor has asked, and the parts that every kind of answer is made of.
/* global element, required, linkTo, urlOf, otherTorches */
/* exported FORM, NAMES, PYPI, OTHER_GPU, idsOf, titleOf, inWords, requestsOf, openAxes, caution,
   suggestions, torchTitle, torchesThatHelp, verdictItem, offerItem */
"use strict";

/**
 * @typedef {{title: string, text: string, open: boolean}} Snippet
 * @typedef {{torch: Snippet, torch_with_companions: Snippet, libraries: Snippet[]}} Commands
 * @typedef {{values: Record<Axis, [string, string][]>, cards: Record<string, string[]>,
 *   has_other_abis: boolean, libraries: string[],
 *   commands: Record<string, Record<string, Commands>>}} Form
 * @typedef {Record<Axis | "local" | "installer" | "shell", string> &
 *   {libraries: Map<string, string>}} Choice An empty text is no choice yet. Each library has the
 *   version that is wanted.
 * @typedef {{choice: Choice, choose: (change: Partial<Choice>) => void, machine: Machine,
 *   libraries: Libraries, requests: Ask[]}} Question
 * @typedef {{heading: string, body: (Node | string)[]}} Answer
 */

/** @type {Form} */
const FORM = JSON.parse(required("#form", HTMLScriptElement).text);
const NAMES = {
  platform: "platform",
  python: "Python",
  torch: "torch",
  accel: "accelerator",
  gpu: "GPU",
  abi: "C++ ABI",
  variant: "variant",
};
/** The choice of those who know only that they ran `pip install torch`. */
const PYPI = "pypi";
const OTHER_GPU = "other";
const MAX_REMEDIES = 4;

/** @param {Axis} axis */
function idsOf(axis) {
  return FORM.values[axis].map(([id]) => id);
}

/** @param {Axis} axis @param {string} id */
function titleOf(axis, id) {
  return FORM.values[axis]?.find(([other]) => other === id)?.[1] ?? id;
}

/** @param {string[]} words */
function inWords(words) {
  return new Intl.ListFormat("en-GB").format(words);
}

/** @param {Map<string, string>} wanted @returns {Ask[]} */
function requestsOf(wanted) {
  return [...wanted].map(([project, version]) => ({
    project,
    text: `${project} ${version}`.trim(),
    allows: (entry) => !version || entry.version === version,
  }));
}

/** What the command depends on, and is not yet known. @param {Item[]} items @param {Question} question */
function openAxes(items, { machine: { said }, choice }) {
  const needed = new Set(["platform", "python", ...items.flatMap((item) => item.dependsOn)]);
  // A command names the whole torch, or none of it.
  if (choice.torch || needed.has("torch")) needed.add("torch").add("accel");
  const axes = /** @type {const} */ (["platform", "python", "torch", "accel"]);
  return axes.filter((axis) => needed.has(axis) && !said[axis]);
}

/** @param {string} text */
function caution(text) {
  return element("p", { className: "caution" }, text);
}

/** @param {string} lead @param {[string, Partial<Choice>][]} changes @param {Question} question */
function suggestions(lead, changes, { choose }) {
  if (!changes.length) return [];
  const buttons = changes.map(([text, change]) =>
    element("li", {}, element("button", { type: "button", onclick: () => choose(change) }, text)),
  );
  return [element("p", {}, lead), element("ul", { className: "choices" }, ...buttons)];
}

/** @param {Said} said */
function torchTitle({ torch, accel, local }) {
  const accelerator = accel ? titleOf("accel", accel) : "";
  if (!torch) return accelerator;
  return `torch ${titleOf("torch", torch)}${local ? `+${local}` : ""} (${accelerator})`;
}

/** @param {Question} question */
function torchesThatHelp({ requests, machine, libraries }) {
  const order = { torch: idsOf("torch"), accel: idsOf("accel") };
  return otherTorches(requests, machine, libraries, order, MAX_REMEDIES);
}

/** @param {Ask} request @param {Question} question */
function versionSelect({ project }, { choice, choose, libraries }) {
  const built = libraries.get(project)?.entries.filter((entry) => entry.state === "built") ?? [];
  const wanted = choice.libraries.get(project) ?? "";
  const versions = new Set(["", ...built.map((entry) => entry.version), wanted]);
  if (versions.size < 3 && !wanted) return "";
  const options = [...versions].map((value) =>
    element("option", { value, selected: value === wanted }, value || "Best version"),
  );
  const select = element(
    "select",
    { id: `version-${project}`, ariaLabel: `Version of ${project}` },
    ...options,
  );
  select.onchange = () =>
    choose({ libraries: new Map(choice.libraries).set(project, select.value) });
  return select;
}

/** @param {"fits" | "unproven" | "none"} verdict @param {Node} name @param {Ask} request
 * @param {(Node | string)[][]} lines @param {Question} question */
function verdictItem(verdict, name, request, lines, question) {
  const mark = element("span", { className: verdict }, verdict === "none" ? "no build" : verdict);
  const title = element("div", {}, mark, name, request.by ? "" : versionSelect(request, question));
  return element("li", {}, title, ...lines.map((line) => element("p", {}, ...line)));
}

/** @param {Ask} request @param {Offer} offer @param {Question} question */
async function offerItem(request, { entry, judgement }, question) {
  const doubts = judgement.reasons.map((reason) => reason.text);
  const { is_for_some_gpus, cautions = [], floor } = entry.needs;
  if (is_for_some_gpus && !question.machine.said.gpu) doubts.push(cautions[0]);
  const facts = [
    `From ${entry.publisher}`,
    request.by && `required by ${request.by}`,
    floor && `needs ${floor} or newer`,
    !question.machine.said.gpu &&
      judgement.dependsOn.includes("gpu") &&
      "not checked against a GPU",
  ];
  const file = element("a", { className: "file", href: await urlOf(entry) }, "the file");
  const lines = [[`${facts.filter(Boolean).join(" · ")} · `, file]];
  if (doubts.length) lines.push([`It may not load: ${doubts.join("; ")}.`]);
  const name = element("a", { href: linkTo(entry) }, `${request.project} ${entry.version}`);
  return verdictItem(doubts.length ? "unproven" : "fits", name, request, lines, question);
}
