// The finder's form. The page's URL holds the choice, so that it can be shared and Back undoes it.
/* global element, required, load, fillSelect, finishCommands, remember, answer, readPaste,
   FORM, NAMES, titleOf, idsOf, OTHER_GPU, PYPI */
"use strict";

(() => {
  const FIELDS = /** @type {const} */ ([
    "platform",
    "python",
    "torch",
    "accel",
    "gpu",
    "abi",
    "variant",
    "installer",
    "shell",
  ]);
  const form = required("#finder form", HTMLFormElement);
  const panel = required("#answer", HTMLElement);
  const heading = required("#answer h2", HTMLElement);
  const paste = required("#paste", HTMLTextAreaElement);
  const pasted = required("#pasted", HTMLElement);
  const search = required("#search", HTMLInputElement);
  const select = (/** @type {string} */ name) =>
    required(`select[name=${name}]`, HTMLSelectElement);
  const option = (/** @type {string[]} */ [value, title = value]) =>
    element("option", { value }, title);
  const boxes = FORM.libraries.map((value) => element("input", { type: "checkbox", value }));

  function makeControls() {
    const unknown = ["", "Choose…"];
    const options = {
      platform: [unknown, ...FORM.values.platform],
      python: [unknown, ...FORM.values.python],
      torch: [unknown, ...FORM.values.torch],
      accel: [unknown, [PYPI, "As from PyPI"], ...FORM.values.accel],
      gpu: [unknown, [OTHER_GPU, "Another, or none"]],
      abi: [
        ["", "PyTorch's own"],
        ["cxx11", "New (cxx11)"],
        ["cxx98", "Old (cxx98)"],
      ],
      variant: [["", "None"], ...FORM.values.variant],
      installer: [["pip"], ["uv"], ["portable", "Portable Python"]],
      shell: [["posix", "bash or zsh"], ["cmd"], ["powershell", "PowerShell"]],
    };
    for (const field of FIELDS) select(field).append(...options[field].map(option));
    for (const id of idsOf("gpu")) {
      const cards = [...FORM.cards[id], id].map((name) => option([name]));
      select("gpu").append(element("optgroup", { label: id }, ...cards));
    }
    required(".ticks", HTMLElement).append(
      ...boxes.map((box) => element("label", {}, box, box.value)),
    );
  }

  /** A value that the form does not offer is no choice. @param {string} query @returns {Choice} */
  function readQuery(query) {
    const parameters = new URLSearchParams(query);
    const offered = (/** @type {string} */ field) => {
      const own = select(field).querySelectorAll("option:not(.added)");
      const value = parameters.get(field) ?? "";
      return [...own].some((it) => it.getAttribute("value") === value) ? value : "";
    };
    const [platform, python, torch, accel, gpu, abi, variant, installer, shell] =
      FIELDS.map(offered);
    // A link may name only a minor. The visitor is then asked for the release, if it has several.
    const minor = parameters.get("torch") ?? "";
    const releases = idsOf("torch").filter((id) => id.startsWith(`${minor}.`));
    const libraries = new Map();
    for (const [project, version = ""] of parameters
      .getAll("library")
      .map((text) => text.split("=="))) {
      if (FORM.libraries.includes(project)) libraries.set(project, version);
    }
    return {
      ...{ platform, python, accel, gpu, abi, variant, installer, shell, libraries },
      torch: torch || (releases.length > 1 ? minor : (releases[0] ?? "")),
      local: /^[a-z0-9.]+$/i.exec(parameters.get("local") ?? "")?.[0] ?? "",
    };
  }

  /** @param {Choice} choice */
  function writeQuery(choice) {
    const fields = [...FIELDS, /** @type {const} */ ("local")].filter((field) => choice[field]);
    const query = new URLSearchParams(fields.map((field) => [field, choice[field]]));
    for (const [project, version] of choice.libraries) {
      query.append("library", version ? `${project}==${version}` : project);
    }
    return query.toString();
  }

  /** @param {Partial<Choice>} change @param {boolean} isNewStep Whether Back should undo it alone. */
  function choose(change, isNewStep = true) {
    const query = writeQuery({ ...readQuery(location.search), ...change });
    if (query !== location.search.slice(1)) {
      history[isNewStep ? "pushState" : "replaceState"](
        null,
        "",
        query ? `?${query}` : location.pathname,
      );
    }
    show();
  }

  let latest = 0;

  async function show() {
    const turn = ++latest;
    const choice = readQuery(location.search);
    choice.installer ||= "pip";
    choice.shell ||= choice.platform.startsWith("win") ? "cmd" : "posix";
    remember(location.search);
    for (const field of FIELDS) fillSelect(select(field), choice[field], `${choice[field]}.?`);
    select("abi").parentElement?.toggleAttribute("hidden", !FORM.has_other_abis && !choice.abi);
    select("variant").parentElement?.toggleAttribute("hidden", !FORM.values.variant.length);
    for (const box of boxes) box.checked = choice.libraries.has(box.value);
    showMatchingLibraries();

    panel.ariaBusy = "true";
    const result = await answer(choice, choose).catch((error) => ({
      heading: "The finder cannot answer",
      body: [element("p", { className: "caution" }, `${error.message} Reload the page.`)],
    }));
    // A slow answer must not replace that of a later choice.
    if (turn !== latest) return;
    const focused = panel.contains(document.activeElement) ? document.activeElement : undefined;
    heading.textContent = result.heading;
    required("#answer > div", HTMLElement).replaceChildren(...result.body);
    finishCommands(panel);
    if (focused) (document.getElementById(focused.id) ?? heading).focus();
    panel.ariaBusy = "false";
  }

  /** People write "flash_attn", "flash attn" and "flashattn". */
  function showMatchingLibraries() {
    const letters = (/** @type {string} */ text) => text.toLowerCase().replace(/[^a-z0-9]/g, "");
    const matches = (/** @type {HTMLInputElement} */ box) =>
      letters(box.value).includes(letters(search.value));
    for (const box of boxes)
      box.parentElement?.toggleAttribute("hidden", !box.checked && !matches(box));
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    const note = ticked.length ? `Ticked: ${ticked.join(", ")}` : "";
    required("#ticked", HTMLElement).textContent = boxes.some(matches)
      ? note
      : "No such library can be chosen here.";
  }

  /** The choice that a paste makes, and what must be said of it. @param {ReturnType<typeof readPaste>} found */
  function choiceFrom(found) {
    const offered = (/** @type {Axis} */ axis, id = "") => (idsOf(axis).includes(id) ? id : "");
    const notes = [];
    const minor = found.torch?.split(".", 2).join(".");
    const isNightly = /dev|a0/.test(found.torch ?? "");
    const container = idsOf("torch").find((id) => id.endsWith(`nv${found.container}`));
    const torch = container ?? offered("torch", isNightly ? `${minor}-nightly` : found.torch);
    if (found.torch && !torch)
      notes.push(`Nothing here is known to be built for torch ${found.torch}.`);

    const ofSystem = idsOf("platform").filter((id) => id.startsWith(`${found.os}_`));
    const usualCpu = found.os === "macosx" ? "aarch64" : "x86_64";
    const cpuNames = (found.cpu ?? usualCpu) === "aarch64" ? /aarch64|arm64/ : /x86_64|amd64/;
    const platform = ofSystem.find((id) => cpuNames.test(id)) ?? "";
    if (platform && !found.cpu) notes.push("The processor is a guess.");

    const isFromPypi = torch && !found.accel && !found.local && !isNightly;
    if (isFromPypi) notes.push("That torch names no build, so PyPI's is a guess.");
    const isVendors = torch === found.torch && found.local && found.local !== found.accel;

    const isCard = Object.values(FORM.cards)
      .flat()
      .includes(found.gpu_name ?? "");
    let gpu = isCard ? (found.gpu_name ?? "") : offered("gpu", found.gpu);
    if (!gpu && (found.gpu || found.gpu_name)) {
      gpu = OTHER_GPU;
      notes.push(
        `${found.gpu_name ?? found.gpu} is not in the list of GPUs, so no build is checked against it.`,
      );
    }
    const change = {
      platform,
      python: offered("python", found.python),
      torch,
      accel: isFromPypi ? PYPI : offered("accel", found.accel),
      local: isVendors ? (found.local ?? "") : "",
      gpu,
      abi: found.cxx11abi === undefined ? "" : found.cxx11abi ? "cxx11" : "cxx98",
    };
    return { change, notes };
  }

  /** The fields that the last paste filled in, and that the visitor has not changed since. */
  const fromPaste = new Set();

  async function takePaste() {
    const signs = await load("finder/signs.js");
    const shown = readPaste(paste.value, signs);
    const { change, notes } = choiceFrom(shown);
    const axes = /** @type {const} */ (["platform", "python", "torch", "accel", "gpu"]);
    const found = axes.filter(
      (axis) => change[axis] && change[axis] !== PYPI && change[axis] !== OTHER_GPU,
    );
    const unknown = axes
      .filter((axis) => !change[axis] && !shown[axis === "platform" ? "os" : axis])
      .map((axis) => NAMES[axis]);
    const sentences = [
      found.length &&
        `Found ${found.map((axis) => `${NAMES[axis]} ${titleOf(axis, change[axis])}`).join(", ")}.`,
      ...notes,
      unknown.length && `It does not tell your ${unknown.join(", ")}.`,
    ];
    pasted.textContent = paste.value.trim() && sentences.filter(Boolean).join(" ");

    // What an earlier paste said goes. What the visitor chose stays, unless this one says otherwise.
    const isOfTorch = (/** @type {string} */ field) =>
      shown.torch && ["torch", "accel", "local", "abi"].includes(field);
    const kept = Object.entries(change).filter(
      ([field, value]) => value || fromPaste.has(field) || isOfTorch(field),
    );
    const isNewStep = !fromPaste.size;
    fromPaste.clear();
    for (const [field, value] of kept) if (value) fromPaste.add(field);
    choose(Object.fromEntries(kept), isNewStep);
  }

  makeControls();
  if (boxes.length > 1) search.placeholder = `Search ${boxes.length} libraries`;
  form.onchange = ({ target }) => {
    if (target instanceof HTMLSelectElement) {
      fromPaste.delete(target.name);
      const isOtherTorch = target.name === "torch" || target.name === "accel";
      choose({ [target.name]: target.value, ...(isOtherTorch && { local: "" }) });
    } else if (target instanceof HTMLInputElement && target.type === "checkbox") {
      const { libraries } = readQuery(location.search);
      if (!libraries.delete(target.value)) libraries.set(target.value, "");
      choose({ libraries });
    }
  };
  form.onsubmit = (event) => event.preventDefault();
  form.onreset = (event) => {
    event.preventDefault();
    paste.value = search.value = pasted.textContent = "";
    choose(readQuery(""));
  };
  search.oninput = showMatchingLibraries;
  paste.oninput = () => takePaste().catch((error) => (pasted.textContent = error.message));
  addEventListener("popstate", show);
  required("#finder", HTMLElement).hidden = !boxes.length;
  show();
})();
