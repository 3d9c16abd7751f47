// The pages' one script. It judges no compatibility: it filters the answers that wheelgrid worked
// out, and fills in the blanks of commands that wheelgrid wrote.
"use strict";

/**
 * @typedef {{project: string, version: string, publisher: string, gpus: string, needs_gpu?: boolean,
 *   floor?: string, cautions?: string[], by_index?: number, by_url?: number}} Offer
 * @typedef {{title: string, text: string, open: boolean}} Snippet
 * @typedef {{release?: string, by_index: string[], by_url: string[], lines: Snippet[], gpus: string,
 *   caution?: string}} Torch
 * @typedef {{title: string, page: string, folder: string, torch: ?string, accel: ?[string, string],
 *   variant: string, special: boolean, rows: [?string, ?string, number, number[]][]}} Target
 * @typedef {{site: string, gpus: [string, string[]][], systems: [string, string][],
 *   pypi: Record<string, Record<string, string>>, targets: Target[], commands: Snippet[],
 *   offers: Offer[], arguments: Record<string, string[]>[], torches: Torch[]}} Answers
 * @typedef {"platform" | "python" | "torch" | "accel" | "variant"} Axis
 * @typedef {Record<Axis | "gpu" | "release", string> & {libraries: string[]}} Choice An empty text is no choice yet.
 * @typedef {Record<Axis, string | null> & {target: Target, pin: Torch, offers: Offer[]}} Row Null suits any choice.
 */

const UNKNOWN_SITE = "https://this-site.invalid/";
const TARGET_FOLDER = "https://this-target.invalid/";
/** @type {Axis[]} */
const AXES = ["platform", "python", "torch", "accel", "variant"];
const FACETS = /** @type {const} */ (["platform", "python", "torch", "accel", "variant", "gpu"]);
const NAMES = {
  platform: "platform",
  python: "Python",
  torch: "torch",
  accel: "accelerator",
  variant: "variant",
  gpu: "GPU",
};

/** The site's own address, with nothing in it that a shell would read. */
const here = new URL(".", required("script[src]", HTMLScriptElement).src).href.replace(
  /[!$&'()*+,;=@~]/g,
  (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
);

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
function required(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** Gives each command under `root` the site's address and a copy button.
 * @param {ParentNode} root */
function finishCommands(root) {
  for (const text of root.querySelectorAll("pre, .address")) {
    text.textContent = (text.textContent ?? "").replaceAll(UNKNOWN_SITE, here);
  }
  for (const pre of root.querySelectorAll("pre")) {
    const button = element(
      "button",
      { type: "button", className: "copy", ariaLive: "polite" },
      "Copy",
    );
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(pre.textContent ?? "");
        button.textContent = "Copied";
      } catch {
        // Browsers keep the clipboard from pages on plain http.
        getSelection()?.selectAllChildren(pre);
        button.textContent = "Selected";
      }
      setTimeout(() => (button.textContent = "Copy"), 2000);
    };
    const frame = element("div", { className: "command" });
    pre.replaceWith(frame);
    frame.append(pre, button);
  }
}

/** A library's page: opens the build that the link names, and filters the others. */
function startLibrary() {
  const builds = [...document.querySelectorAll(".builds > details")].filter(
    (build) => build instanceof HTMLDetailsElement,
  );
  const openLinked = () =>
    builds.find((build) => `#${build.id}` === location.hash)?.setAttribute("open", "");
  addEventListener("hashchange", openLinked);
  openLinked();
  const input = required("#filter input", HTMLInputElement);
  const wordsOf = (/** @type {string} */ text) =>
    text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
  const said = builds.map((build) =>
    wordsOf([...build.querySelectorAll("summary, dd")].map((part) => part.textContent).join(" ")),
  );
  required("#filter", HTMLElement).hidden = false;
  input.oninput = () => {
    // "2.1" must not find 2.10.
    const has = (/** @type {string[]} */ words, /** @type {string} */ wanted) =>
      words.some(
        (word) =>
          word.startsWith(wanted) && !(/\d$/.test(wanted) && /^\d/.test(word.slice(wanted.length))),
      );
    builds.forEach(
      (build, at) =>
        (build.hidden = !wordsOf(input.value).every((wanted) => has(said[at], wanted))),
    );
  };
}

/**
 * What a pasted `torch.__version__`, `pip list` or pip log says.
 * @param {string} text
 * @param {Answers} answers
 * @param {string} platform The one chosen so far.
 */
function readPaste(text, answers, platform) {
  /** @type {Partial<Choice>} */
  const found = {};
  const version = String.raw`(\d\.\d+)([\w.]*)(?:\+([\w.]+))?`;
  const torch = [
    String.raw`already satisfied: torch(?![\w-]).{0,500}?\(${version}\)`,
    String.raw`torch [^\n]{0,60}\(you have ${version}\)`,
    String.raw`(?<![\w-])(?:py)?torch(?:\.__version__| version)?(?:==|-|:?\s+=?\s*)['"]?${version}`,
    String.raw`^\s*['"]?${version}['"]?\s*$`,
  ]
    .map((pattern) => new RegExp(pattern, "i").exec(text))
    .find(Boolean);
  const pythons = [...text.matchAll(/(?:python ?(?:version: )?|cp\d+-cp)3\.?(\d\d?t?)\b/gi)].map(
    (match) => `3.${match[1]}`,
  );
  const count = (/** @type {string} */ python) =>
    pythons.filter((other) => other === python).length;
  // A log may show another Python's folder too; its own appears most often.
  if (pythons.length) found.python = [...new Set(pythons)].sort((a, b) => count(b) - count(a))[0];
  if (/win_amd64|[a-z]:\\|\\site-packages|triton.windows/i.test(text)) found.platform = "win_amd64";
  else if (/macosx|darwin/i.test(text))
    found.platform = /x86_64/.test(text) ? "macosx_x86_64" : "macosx_arm64";
  else if (/aarch64/.test(text)) found.platform = "linux_aarch64";
  else if (/linux|nvidia-nccl/i.test(text)) found.platform = "linux_x86_64";
  if (torch) {
    found.torch = torch[1];
    found.release = /^\.\d+$/.test(torch[2]) ? torch[1] + torch[2] : "";
    const local = /^(cu\d+|rocm\d+\.\d+|cpu|xpu)/.exec(torch[3] ?? "")?.[1];
    found.accel =
      local ?? (torch[3] ? "" : (answers.pypi[found.platform ?? platform]?.[torch[1]] ?? ""));
    found.variant = /dev|a0/.test(torch[2]) ? "nightly" : "";
  }
  const gpu = answers.gpus
    .flatMap(([, names]) => names)
    .find((name) => new RegExp(`\\b${name}\\b`).test(text));
  return gpu ? { ...found, gpu } : found;
}

/** @param {Answers} answers */
function startFinder(answers) {
  const form = required("#finder form", HTMLFormElement);
  const heading = required("#answer h2", HTMLElement);
  const select = (/** @type {string} */ name) =>
    required(`select[name=${name}]`, HTMLSelectElement);
  /** @type {Row[]} */
  const rows = answers.targets.flatMap((target) =>
    target.rows.map(([platform, python, torch, offers]) => ({
      platform,
      python,
      torch: target.torch ?? "unstated",
      accel: target.accel?.[0] ?? "unstated",
      variant: target.variant || "standard",
      target,
      pin: answers.torches[torch],
      offers: offers.map((offer) => answers.offers[offer]),
    })),
  );
  const titles = new Map([
    ...answers.systems,
    ...answers.targets.flatMap((target) => (target.accel ? [target.accel] : [])),
  ]);
  const title = (/** @type {string} */ value) =>
    value === "unstated" ? "not stated" : (titles.get(value) ?? value);
  const newestFirst = (/** @type {string} */ a, /** @type {string} */ b) =>
    Number(a === "unstated") - Number(b === "unstated") ||
    title(b).localeCompare(title(a), "en", { numeric: true });
  const valuesOf = (/** @type {Axis} */ axis, among = rows) => [
    ...new Set(among.flatMap((row) => row[axis] ?? [])),
  ];
  const projects = [...new Set(answers.offers.map((offer) => offer.project))].sort();
  const capability = (/** @type {string} */ gpu) =>
    answers.gpus.findIndex(([id, names]) => id === gpu || names.includes(gpu));

  /** Each library's first offer that does not fail on the GPU. @param {Row} row @param {number} gpu */
  function offered(row, gpu) {
    const possible = row.offers.filter((offer) =>
      gpu < 0 ? !offer.needs_gpu : offer.gpus[gpu] !== "n",
    );
    return possible.filter((offer, at) => possible[at - 1]?.project !== offer.project);
  }

  /** @param {Choice} wanted @param {Row[]} among */
  function matching(wanted, among = rows) {
    const gpu = capability(wanted.gpu);
    return among.filter((row) => {
      if (AXES.some((axis) => wanted[axis] && row[axis] && row[axis] !== wanted[axis]))
        return false;
      if (wanted.release && row.pin.release && row.pin.release !== wanted.release) return false;
      const offers = offered(row, gpu);
      return (
        offers.length &&
        wanted.libraries.every((project) => offers.some((offer) => offer.project === project))
      );
    });
  }

  /** @param {string} query @returns {Choice} */
  function readQuery(query) {
    const parameters = new URLSearchParams(query);
    const [platform, python, torch, accel, variant, gpu] = FACETS.map(
      (facet) => parameters.get(facet) ?? "",
    );
    const release = /^\d+\.\d+\.\d+$/.exec(parameters.get("release") ?? "")?.[0] ?? "";
    const libraries = parameters.getAll("library");
    return {
      platform,
      python,
      torch,
      accel,
      variant,
      gpu: capability(gpu) < 0 ? "" : gpu,
      release,
      libraries,
    };
  }

  let choice = readQuery(location.search);

  /** @param {Partial<Choice>} change */
  function choose(change) {
    choice = { ...choice, ...change };
    if (!choice.release.startsWith(`${choice.torch}.`)) choice.release = "";
    const facets = [
      ...FACETS.map((facet) => [facet, choice[facet]]),
      ["release", choice.release],
    ].filter(([, value]) => value);
    const query = new URLSearchParams([
      ...facets,
      ...choice.libraries.map((project) => ["library", project]),
    ]).toString();
    history.replaceState(null, "", query ? `?${query}` : location.pathname);
    show();
  }

  /** A button goes when it has made its change, so the focus moves to the answer.
   * @param {string} text @param {Partial<Choice>} change */
  function suggestion(text, change) {
    const onclick = () => (choose(change), heading.focus());
    return element("li", {}, element("button", { type: "button", onclick }, text));
  }

  function showControls() {
    for (const axis of AXES) {
      const open = new Set(valuesOf(axis, matching({ ...choice, [axis]: "" })));
      const suitsAny = matching({ ...choice, [axis]: "" }).some((row) => !row[axis]);
      const values = [...new Set([...valuesOf(axis), choice[axis]])].filter(Boolean);
      if (axis !== "platform") values.sort(newestFirst);
      const option = (/** @type {string} */ value) =>
        element(
          "option",
          { value, disabled: value !== choice[axis] && !suitsAny && !open.has(value) },
          title(value),
        );
      select(axis).replaceChildren(element("option", { value: "" }, "any"), ...values.map(option));
    }
    const withoutGpu = matching({ ...choice, gpu: "" });
    const groups = answers.gpus.map(([id, names]) => {
      const isDeadEnd = !matching({ ...choice, gpu: id }, withoutGpu).length;
      const option = (/** @type {string} */ value) =>
        element("option", { value, disabled: isDeadEnd && value !== choice.gpu }, value);
      return element("optgroup", { label: id }, ...[...names, id].map(option));
    });
    select("gpu").replaceChildren(element("option", { value: "" }, "any"), ...groups.reverse());
    for (const facet of FACETS) select(facet).value = choice[facet];
    const gpu = capability(choice.gpu);
    const available = new Set(
      matching(choice).flatMap((row) => offered(row, gpu).map((offer) => offer.project)),
    );
    for (const box of form.querySelectorAll("input")) {
      box.checked = choice.libraries.includes(box.value);
      box.disabled = !box.checked && !available.has(box.value);
    }
  }

  /** Every single change that would lead to a build. */
  function remedies() {
    const changes = AXES.filter((axis) => choice[axis]).flatMap((axis) =>
      valuesOf(axis, matching({ ...choice, [axis]: "" }))
        .sort(newestFirst)
        .map((value) => suggestion(`Change ${NAMES[axis]} to ${title(value)}`, { [axis]: value })),
    );
    if (choice.gpu && matching({ ...choice, gpu: "" }).length)
      changes.push(suggestion("See the builds for other GPUs", { gpu: "" }));
    for (const project of choice.libraries) {
      const libraries = choice.libraries.filter((other) => other !== project);
      if (matching({ ...choice, libraries }).length)
        changes.push(suggestion(`Do without ${project}`, { libraries }));
    }
    if (changes.length)
      return [
        element("p", {}, "One of these changes would help:"),
        element("ul", { className: "choices" }, ...changes),
      ];
    const misses = (/** @type {Row} */ row) =>
      AXES.filter((axis) => choice[axis] && row[axis] && row[axis] !== choice[axis]).length;
    const nearest = matching({
      ...readQuery(""),
      gpu: choice.gpu,
      libraries: choice.libraries,
    }).sort((a, b) => misses(a) - misses(b));
    return [
      element(
        "p",
        {},
        nearest.length
          ? "No single change would help. These are the nearest:"
          : "No single change would help.",
      ),
      rowList(nearest),
    ];
  }

  const rowTitle = (/** @type {Row} */ row) =>
    [row.target.title, row.python && `Python ${row.python}`, row.platform && title(row.platform)]
      .filter(Boolean)
      .join(" · ");

  /** @param {Row[]} found */
  function rowList(found) {
    const item = (/** @type {Row} */ row) =>
      suggestion(
        rowTitle(row),
        Object.fromEntries(AXES.map((axis) => [axis, row[axis] ?? choice[axis]])),
      );
    const distinct = new Map(found.map((row) => [rowTitle(row), row]));
    return element(
      "ul",
      { className: "choices rows" },
      ...[...distinct.values()].slice(0, 6).map(item),
    );
  }

  /** @param {Row} row */
  function commands(row) {
    const gpu = capability(choice.gpu);
    const all = offered(row, gpu);
    if (!choice.libraries.length && all.length > 1) {
      const tick = (/** @type {Offer} */ offer) =>
        suggestion(`${offer.project} ${offer.version}`, { libraries: [offer.project] });
      return [
        element("p", {}, "Choose the libraries to install:"),
        element("ul", { className: "choices" }, ...all.map(tick)),
      ];
    }
    const offers = choice.libraries.length
      ? all.filter((offer) => choice.libraries.includes(offer.project))
      : all;
    const verdicts = /** @type {Record<string, string>} */ ({
      y: `runs on ${choice.gpu}`,
      "?": `not proven on ${choice.gpu}`,
    });
    const item = (/** @type {Offer} */ offer) =>
      element(
        "li",
        {},
        element(
          "a",
          { className: "built", href: `libraries/${offer.project}/index.html` },
          `${offer.project} ${offer.version}`,
        ),
        element(
          "small",
          {},
          [
            `from ${offer.publisher}`,
            verdicts[offer.gpus[gpu]],
            offer.floor && `needs ${offer.floor}`,
          ]
            .filter(Boolean)
            .join(" · "),
        ),
      );
    const cautions = [...new Set(offers.flatMap((offer) => offer.cautions ?? []))].map(
      (caution) =>
        `${offers
          .filter((offer) => offer.cautions?.includes(caution))
          .map((offer) => offer.project)
          .join(", ")}: ${caution}.`,
    );
    // One command cannot mix the routes: the constraints would pin a second file of a library.
    const route = offers.every((offer) => offer.by_index !== undefined) ? "by_index" : "by_url";
    const ofOffers = offers.map((offer) => answers.arguments[offer[route] ?? -1]);
    const pieces = (/** @type {string} */ blank) =>
      blank === "torch" ? row.pin[route] : ofOffers.flatMap((one) => one[blank]);
    const filled = answers.commands.map((command) => ({
      ...command,
      text: command.text
        .replace(/«(\w+)»/g, (_, blank) => [...new Set(pieces(blank))].join(""))
        .replaceAll(TARGET_FOLDER, answers.site + row.target.folder),
    }));
    const runs = row.pin.gpus[gpu] !== "n";
    if (!runs) cautions.push(`PyTorch's build of this torch has no code for ${choice.gpu}.`);
    const snippets = [...(runs ? row.pin.lines : []), ...filled].map(({ title, text, open }) =>
      element(
        "details",
        { className: "snippet", open },
        element("summary", {}, title),
        element("pre", {}, text),
      ),
    );
    return [
      element("ul", { className: "offers" }, ...offers.map(item)),
      ...cautions
        .concat(row.pin.caution ?? [])
        .map((caution) => element("p", { className: "caution" }, caution)),
      ...snippets,
      ...otherReleases(row),
      element(
        "p",
        {},
        element(
          "a",
          { href: row.target.page },
          "All builds for this torch, and files for a project",
        ),
      ),
    ];
  }

  /** The other patch releases for which the same choice has a command. @param {Row} row */
  function otherReleases(row) {
    const alike = matching({ ...choice, release: "" }).filter((other) =>
      AXES.every((axis) => other[axis] === row[axis]),
    );
    const releases = alike.flatMap((other) => (other === row ? [] : (other.pin.release ?? [])));
    const change = (/** @type {string} */ release) =>
      suggestion(`My torch is ${release}`, { torch: row.torch ?? "", release });
    return releases.length
      ? [element("ul", { className: "choices" }, ...releases.map(change))]
      : [];
  }

  /** The row that the choice leads to, if it leads to one target. @param {Row[]} found */
  function settled(found) {
    if (AXES.some((axis) => axis !== "variant" && valuesOf(axis, found).length > 1))
      return undefined;
    const usual = found.filter((row) => choice.variant || !row.target.special);
    const standard = usual.find((row) => row.variant === "standard");
    return standard ?? (valuesOf("variant", usual).length === 1 ? usual[0] : undefined);
  }

  function show() {
    showControls();
    const found = matching(choice);
    const row = settled(found);
    const body = required("#answer div", HTMLElement);
    if (!found.length) {
      heading.textContent = "Nothing fits";
      body.replaceChildren(...remedies());
    } else if (row) {
      heading.textContent = rowTitle(row);
      body.replaceChildren(...commands(row));
      finishCommands(body);
    } else {
      const open = AXES.filter(
        (axis) => axis !== "variant" && valuesOf(axis, found).length > 1,
      ).map((axis) => NAMES[axis]);
      heading.textContent =
        found.length === 1 ? "Only a special build matches" : `${found.length} combinations match`;
      const advice = `Choose your ${new Intl.ListFormat("en-GB").format(open.length ? open : ["variant"])}, or start from one of these:`;
      body.replaceChildren(element("p", {}, advice), rowList(found));
    }
  }

  const tick = (/** @type {string} */ value) => {
    const box = element("input", { type: "checkbox", value });
    return element("label", {}, box, value);
  };
  required(".ticks", HTMLElement).append(...projects.map(tick));
  form.onchange = ({ target }) => {
    if (target instanceof HTMLSelectElement) choose({ [target.name]: target.value });
    if (target instanceof HTMLInputElement)
      choose({
        libraries: [...form.querySelectorAll("input")]
          .filter((box) => box.checked)
          .map((box) => box.value),
      });
  };
  const [paste, pasted] = [
    required("#paste", HTMLTextAreaElement),
    required("#pasted", HTMLElement),
  ];
  paste.oninput = () => {
    const found = readPaste(paste.value.slice(0, 1e6), answers, choice.platform);
    const said = FACETS.filter((facet) => found[facet]).map(
      (facet) => `${NAMES[facet]} ${title(found[facet] ?? "")}`,
    );
    pasted.textContent = said.length
      ? `Found ${said.join(", ")}.`
      : paste.value && "Found no torch, Python or platform in that.";
    choose(found);
  };
  form.onreset = (event) => {
    event.preventDefault();
    paste.value = pasted.textContent = "";
    choose(readQuery(""));
  };
  select("variant")
    .closest("label")
    ?.toggleAttribute("hidden", !choice.variant && rows.every((row) => row.variant === "standard"));
  required("#finder", HTMLElement).hidden = !rows.length;
  show();
}

finishCommands(document);
if (document.querySelector(".builds")) startLibrary();
const answers = document.querySelector("#answers")?.textContent;
if (answers) startFinder(JSON.parse(answers));
