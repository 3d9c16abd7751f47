// The finder's answer: a question, the commands, or what is missing and what would help.
/* global element, required, load, linkTo, urlOf, loadWithDependencies, machineOf, solve,
   planArguments, fillIn, nearest, otherTorches, otherValues */
/* exported answer, FORM, NAMES, titleOf, idsOf, OTHER_GPU, PYPI */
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

/** @param {Choice} choice @param {Question["choose"]} choose @returns {Promise<Answer>} */
async function answer(choice, choose) {
  if (!choice.libraries.size && !choice.torch) return askForLibraries();
  const [torches, libraries] = await Promise.all([
    load("finder/torches.js"),
    loadWithDependencies([...choice.libraries.keys()]),
  ]);
  const machine = machineOf(saidIn(choice, torches), torches);
  if (!choice.libraries.size) return askForLibraries(machine.target);
  const question = { choice, choose, machine, libraries, requests: requestsOf(choice.libraries) };

  const { items } = solve(question.requests, machine, libraries);
  const open = openAxes(items ?? [], question);
  const isKnown = machine.said.platform && machine.said.python;
  if (items && open.length) return ask(open, question);
  if (!choice.gpu && isKnown) {
    const isLimited = items?.some((item) => item.offer?.entry.needs.is_for_some_gpus);
    const gpus =
      !items || isLimited
        ? otherValues("gpu", idsOf("gpu"), question.requests, machine, libraries)
        : [];
    if (isLimited || gpus.length) return askForGpu(gpus, question);
  }
  return items ? withCommands(items, question) : withoutBuild(question);
}

/** What the choice says, in the ids that the verdicts use.
 * @param {Choice} choice @param {Torches} torches @returns {Said} */
function saidIn({ platform, python, torch, accel, gpu, abi, variant, local }, torches) {
  const isOnPypi = (/** @type {string} */ id) =>
    torches.builds[`${torch} ${id} ${platform}`]?.is_on_pypi;
  return {
    platform,
    python,
    torch: idsOf("torch").includes(torch) ? torch : "",
    accel: accel === PYPI ? idsOf("accel").find(isOnPypi) : accel,
    gpu: idsOf("gpu").find((id) => id === gpu || FORM.cards[id].includes(gpu)),
    abi,
    variant,
    local,
  };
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

/** @param {string} [target] @returns {Answer} */
function askForLibraries(target) {
  const body = [
    element("p", {}, "Say what you have, and tick what you want. The command then appears here."),
  ];
  if (target)
    body.push(
      element(
        "p",
        {},
        element("a", { href: `${target}/index.html` }, "See all that is built for your torch"),
      ),
    );
  return { heading: "Which libraries do you want?", body };
}

/** @param {("platform" | "python" | "torch" | "accel")[]} open @param {Question} question @returns {Answer} */
function ask(open, question) {
  const { choice, machine } = question;
  /** @type {Answer["body"]} */
  const body = [
    element("p", {}, "The command depends on that. This prints what to paste:"),
    element("pre", {}, "python -m torch.utils.collect_env"),
  ];
  if (choice.accel === PYPI && machine.said.torch && choice.platform && !machine.said.accel) {
    body.push(caution("PyPI is not known to have this torch for your platform."));
  }
  if (open.includes("torch") && choice.torch) {
    const releases = idsOf("torch").filter((id) => id.startsWith(`${choice.torch}.`));
    body.push(
      ...suggestions(
        `Which release of ${choice.torch}?`,
        releases.map((torch) => [torch, { torch }]),
        question,
      ),
    );
  } else if (open.includes("torch") && choice.platform && choice.python) {
    const torches = torchesThatHelp(question);
    body.push(
      ...suggestions(
        "No torch yet? These have all that you ticked:",
        torches.map((it) => [torchTitle(it), it]),
        question,
      ),
    );
  }
  return { heading: `Which ${inWords(open.map((axis) => NAMES[axis]))} do you have?`, body };
}

/** @param {string[]} gpus Those that have a build. @param {Question} question @returns {Answer} */
function askForGpu(gpus, question) {
  const kinds = gpus.map((id) =>
    element("li", {}, element("b", {}, id), ` ${FORM.cards[id].join(", ")}`),
  );
  const body = [
    element(
      "p",
      {},
      "A build runs only on the GPUs that it has code for, and no installer checks that.",
    ),
    ...(kinds.length
      ? [
          element("p", {}, "There is a build for these:"),
          element("ul", { className: "cards" }, ...kinds),
        ]
      : []),
    ...suggestions(
      "Choose yours in the form, or go on without:",
      [["My GPU is not listed", { gpu: OTHER_GPU }]],
      question,
    ),
  ];
  return { heading: "Which GPU do you have?", body };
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

/** @param {Snippet} snippet @param {Arguments[]} pieces */
function command({ title, text, open }, pieces) {
  return element(
    "details",
    { className: "snippet", open },
    element("summary", {}, title),
    element("pre", {}, fillIn(text, pieces)),
  );
}

/** @param {Item[]} items @param {Question} question @returns {Promise<Answer>} */
async function withCommands(items, question) {
  const { choice, machine, libraries } = question;
  const { said, source, torches, target } = machine;
  const files = items.flatMap(({ request, offer, isFromIndex }) =>
    offer && !isFromIndex ? offerItem(request, offer, question) : [],
  );
  /** @type {Answer["body"]} */
  const body = [element("ul", { className: "verdicts" }, ...(await Promise.all(files)))];
  const commands = FORM.commands[choice.installer][choice.shell];
  const [noTorch, unpublishedTorch] = torches.cautions;
  if (choice.accel === PYPI) {
    body.push(
      caution(
        `${titleOf("accel", said.accel ?? "")} is a guess: it is what PyPI's torch has. With another build, the command stops.`,
      ),
    );
  }
  if (!machine.hasCodeForGpu) {
    body.push(caution(`PyTorch's build of this torch has no code for your ${choice.gpu}.`));
  } else if (!source) {
    body.push(caution(said.torch ? unpublishedTorch : noTorch));
  } else {
    body.push(command(commands.torch, [torches.arguments[source.alone]]));
    if (source.with_companions !== undefined) {
      body.push(
        command(commands.torch_with_companions, [torches.arguments[source.with_companions]]),
      );
    }
  }
  const pieces = await planArguments(items, machine, libraries);
  body.push(...commands.libraries.map((snippet) => command(snippet, pieces)));
  if (target) {
    body.push(
      element(
        "p",
        {},
        element(
          "a",
          { href: `${target}/index.html` },
          "All builds for this torch, and files for a project",
        ),
      ),
    );
  }
  const heading = [
    torchTitle(said),
    `Python ${said.python}`,
    titleOf("platform", said.platform ?? ""),
  ];
  return { heading: heading.filter(Boolean).join(" · "), body };
}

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
