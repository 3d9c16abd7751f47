// The finder's answer when there is no command: what is missing, and what would help.
/* global element, linkTo, urlOf, solve, nearest, otherValues, FORM, idsOf, titleOf, inWords,
   requestsOf, openAxes, caution, suggestions, torchTitle, torchesThatHelp, verdictItem, offerItem */
/* exported withoutBuild */
"use strict";

/** @param {Ask} request @param {Ask} unmet Itself, or what it requires. @param {Question} question */
async function missingItem(request, unmet, question) {
  const { choice, machine, libraries } = question;
  /** @type {(Node | string)[][]} */
  const lines = unmet.by
    ? [[`${unmet.by} requires ${unmet.text}, which has no build that goes with it.`]]
    : [];
  const library = libraries.get(unmet.project);
  const withOwn = (/** @type {Reason} */ { axis, text }) => {
    const own = axis === "gpu" ? choice.gpu : axis === "abi" ? "" : machine.said[axis];
    return own ? `${text}; you have ${titleOf(axis, own)}` : text;
  };
  for (const { entry, misses } of library ? nearest(library, unmet, machine) : []) {
    const name = element("a", { href: linkTo(entry) }, entry.version || "A build");
    if (entry.state !== "built") {
      lines.push([
        name,
        ` for this machine: ${[entry.state, entry.why].filter(Boolean).join(", ")}.`,
      ]);
    } else if (misses.length) {
      const file = element("a", { className: "near", href: await urlOf(entry) }, "the file");
      lines.push([name, `: ${misses.map(withOwn).join(", and ")} · `, file]);
    }
  }
  if (!lines.length) lines.push(["The site has no wheel of it that can be installed."]);
  const name = element("a", { href: `libraries/${request.project}/index.html` }, request.text);
  return verdictItem("none", name, request, lines, question);
}

/** @param {Question} question @returns {Promise<Answer>} */
async function withoutBuild(question) {
  const { requests, machine, libraries } = question;
  const isKnown = (/** @type {Item[]} */ items) => !openAxes(items, question).length;
  const verdicts = [];
  for (const request of requests) {
    const { items, unmet } = solve([request], machine, libraries);
    if (unmet) verdicts.push(await missingItem(request, unmet, question));
    else if (items?.[0].offer && isKnown(items))
      verdicts.push(await offerItem(request, items[0].offer, question));
  }
  /** @type {Answer["body"]} */
  const body = [element("ul", { className: "verdicts" }, ...verdicts)];
  if (!verdicts.some((verdict) => verdict.querySelector(".none"))) {
    body.push(
      caution(
        `These do not go together: they disagree about ${solve(requests, machine, libraries).unmet?.project}.`,
      ),
    );
  }
  body.push(
    ...suggestions("Any one of these changes would give a command:", remedies(question), question),
  );
  return { heading: "No command for this machine", body };
}

/** @param {Question} question */
function remedies(question) {
  const { choice, requests, machine, libraries } = question;
  const helping = (/** @type {Axis} */ axis, ids = idsOf(axis)) =>
    otherValues(axis, ids, requests, machine, libraries).slice(0, 2);
  /** @type {[string, Partial<Choice>][]} */
  const changes = [];
  for (const [project, version] of choice.libraries) {
    const anyVersion = new Map(choice.libraries).set(project, "");
    if (version && solve(requestsOf(anyVersion), machine, libraries).items) {
      changes.push([`Take another version of ${project}`, { libraries: anyVersion }]);
    }
  }
  for (const variant of machine.said.gpu
    ? helping("variant")
    : helping("variant").filter((id) => !(id in FORM.cards))) {
    changes.push([`Take the ${variant} variant`, { variant }]);
  }
  if (machine.said.torch && machine.said.accel) {
    for (const torch of torchesThatHelp(question)) {
      changes.push([
        `Replace ${torchTitle(machine.said)} with ${torchTitle(torch)}`,
        { ...torch, local: "", abi: "" },
      ]);
    }
  } else if (machine.said.accel) {
    for (const accel of helping("accel")) {
      changes.push([
        `Replace ${titleOf("accel", machine.said.accel)} with ${titleOf("accel", accel)}`,
        { accel },
      ]);
    }
  }
  for (const python of choice.python ? helping("python") : []) {
    changes.push([
      `Replace Python ${choice.python} with ${python}, in a new environment`,
      { python },
    ]);
  }
  const has = (/** @type {Ask} */ request) => solve([request], machine, libraries).items;
  const rest = new Map([...choice.libraries].filter((_, at) => has(requests[at])));
  if (rest.size && rest.size < requests.length) {
    const dropped = [...choice.libraries.keys()].filter((project) => !rest.has(project));
    changes.push([`Do without ${inWords(dropped)}`, { libraries: rest }]);
  }
  return changes;
}
