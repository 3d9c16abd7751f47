// The finder's answer: a question, or the commands.
/* global element, load, loadWithDependencies, machineOf, solve, indexFor, planArguments, fillIn, otherValues,
   FORM, NAMES, PYPI, OTHER_GPU, idsOf, titleOf, inWords, requestsOf, openAxes, caution, suggestions,
   torchTitle, torchesThatHelp, offerItem, withoutBuild */
/* exported answer */
"use strict";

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
  const { choice, machine } = question;
  const { said, source, torches } = machine;
  const target = indexFor(items, machine) ?? machine.target;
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
  const pieces = await planArguments(items, machine);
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
