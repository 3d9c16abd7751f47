// A library's pages. The overview's filters work on all its builds, and live in the page's URL.
/* global element, required, fillSelect, remember, loadLibrary, linkTo, possible */
"use strict";

(() => {
  const FIELDS = /** @type {const} */ (["platform", "python", "version", "torch", "accel"]);
  /** @typedef {Record<typeof FIELDS[number], string>} Filters */
  const ROWS_AT_ONCE = 100;
  /** The filters' value for a target that names no torch, or no accelerator. */
  const UNSTATED = "unstated";

  function openLinkedEntry() {
    const linked = document.getElementById(location.hash.slice(1));
    if (!(linked instanceof HTMLDetailsElement)) return;
    [linked.open, linked.hidden] = [true, false];
    linked.scrollIntoView();
  }

  /** @returns {Filters} */
  function readQuery() {
    const parameters = new URLSearchParams(location.search);
    return /** @type {Filters} */ (
      Object.fromEntries(FIELDS.map((field) => [field, parameters.get(field) ?? ""]))
    );
  }

  /** @param {Filters} filters */
  function writeQuery(filters) {
    return `?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`;
  }

  /** @param {Target} target */
  function placeOf(target) {
    return { torch: target.torch ?? UNSTATED, accel: target.accel?.[0] ?? UNSTATED };
  }

  /** @param {Library} library @param {Partial<Filters>} filters */
  function matching(library, { platform, python, version, torch, accel }) {
    if (platform && !library.axes.platform.includes(platform)) return [];
    if (python && !library.axes.python.includes(python)) return [];
    const running = new Set(possible(library, { platform, python }));
    const isWanted = (/** @type {string} */ name) => {
      const place = placeOf(library.targets[name]);
      return (!torch || place.torch === torch) && (!accel || place.accel === accel);
    };
    return library.entries.filter(
      (entry) =>
        (!version || entry.version === version) &&
        (!(torch || accel) || entry.targets.some(isWanted)) &&
        running.has(entry),
    );
  }

  /** The values of each filter that some entry has. @param {Library} library */
  function optionsOf(library) {
    const newestFirst = (/** @type {string[]} */ [, a], /** @type {string[]} */ [, b]) =>
      b.localeCompare(a, "en", { numeric: true });
    const distinct = (/** @type {[string, string][]} */ pairs) =>
      [...new Map(pairs)].sort(newestFirst);
    const targets = Object.values(library.targets);
    /** @type {[string, string]} */
    const unstated = [UNSTATED, "any or unknown"];
    return {
      platform: library.axes.platform
        .map((id, at) => [id, library.platforms[at]])
        .filter(([platform]) => matching(library, { platform }).length),
      python: library.axes.python
        .filter((python) => matching(library, { python }).length)
        .map((id) => [id, id]),
      version: library.versions.filter(Boolean).map((version) => [version, version]),
      torch: distinct(targets.map(({ torch }) => (torch ? [torch, torch] : unstated))),
      accel: distinct(targets.map(({ accel }) => accel ?? unstated)),
    };
  }

  /** Narrows each target of the grid to the entries that are left. @param {Library} library @param {Filters} filters */
  function showCoverage(library, filters) {
    /** @type {Map<string, Entry[]>} */
    const byTarget = new Map(Object.keys(library.targets).map((name) => [name, []]));
    for (const entry of matching(library, { ...filters, torch: "", accel: "" })) {
      for (const name of entry.targets) byTarget.get(name)?.push(entry);
    }
    for (const chip of document.querySelectorAll("[data-target]")) {
      const name = chip.getAttribute("data-target") ?? "";
      const place = placeOf(library.targets[name]);
      const href = `${writeQuery({ ...filters, ...place })}#builds`;
      const ariaCurrent =
        place.torch === filters.torch && place.accel === filters.accel ? "true" : null;
      const withState = (/** @type {string} */ state) =>
        byTarget.get(name)?.filter((entry) => entry.state === state) ?? [];
      const [newest] = withState("built");
      const marks = newest
        ? [element("a", { className: "count", href, ariaCurrent }, newest.version)]
        : [];
      for (const className of ["failed", "withheld"]) {
        const count = withState(className).length;
        if (count) marks.push(element("a", { className, href }, `${count} ${className}`));
      }
      chip.replaceChildren(...marks, ...chip.querySelectorAll("small"));
      chip.toggleAttribute("hidden", !marks.length);
    }
  }

  /** @param {Entry} entry */
  function row(entry) {
    const titles = [...entry.needs.titles, ...entry.tags.titles].map((title) =>
      element("span", {}, title),
    );
    const state = [entry.state, entry.state === "withheld" && entry.why].filter(Boolean).join(": ");
    const notes = [entry.publisher, entry.needs.floor, entry.why].filter(Boolean).join(", ");
    const last =
      entry.state === "built"
        ? element("small", {}, notes)
        : element("i", { className: entry.state }, state);
    return element(
      "a",
      { href: linkTo(entry) },
      element("b", {}, entry.version || "–"),
      ...titles,
      element("span", {}, last),
    );
  }

  /** A small library's entries are on this page. A large one's get rows that lead to their pages.
   * @param {Library} library @param {Entry[]} entries */
  function showEntries(library, entries) {
    const list = required(".builds", HTMLElement);
    const total = library.entries.length;
    const count = entries.length === total ? `All ${total}` : `${entries.length} of ${total}`;
    required("#count", HTMLElement).textContent =
      `${count}, newest first. Open one for its file and its command.`;
    list.hidden = !entries.length;
    if (library.pages.length === 1) {
      const shown = new Set(entries.map((entry) => `b${entry.number}`));
      for (const details of list.children)
        details.toggleAttribute("hidden", !shown.has(details.id));
      return;
    }
    /** @param {number} start */
    function addRows(start) {
      const rows = entries.slice(start, start + ROWS_AT_ONCE).map(row);
      list.append(...rows);
      const left = entries.length - start - rows.length;
      if (left > 0) {
        const more = element("button", { type: "button" }, `Show more (${left} left)`);
        more.onclick = () => {
          more.remove();
          addRows(start + rows.length)?.focus();
        };
        list.append(more);
      }
      return rows.at(0);
    }
    list.replaceChildren();
    addRows(0);
  }

  /** @param {HTMLFormElement} form */
  async function startFilters(form) {
    const library = await loadLibrary(form.dataset.library ?? "");
    const select = (/** @type {string} */ name) =>
      required(`select[name=${name}]`, HTMLSelectElement);
    const options = optionsOf(library);
    for (const field of FIELDS) {
      select(field).append(
        ...[["", "All"], ...options[field]].map(([value, title]) =>
          element("option", { value }, title),
        ),
      );
    }

    function show() {
      const filters = readQuery();
      for (const field of FIELDS) fillSelect(select(field), filters[field]);
      showCoverage(library, filters);
      showEntries(library, matching(library, filters));
      const { version, ...machine } = filters;
      const query = new URLSearchParams(remember());
      for (const [field, value] of Object.entries(machine)) if (value) query.set(field, value);
      query.set("library", version ? `${library.name}==${version}` : library.name);
      required("#to-finder", HTMLAnchorElement).search = query.toString();
    }

    /** @param {string} address */
    function go(address) {
      history.pushState(null, "", address);
      show();
    }

    form.onchange = ({ target }) => {
      if (target instanceof HTMLSelectElement)
        go(writeQuery({ ...readQuery(), [target.name]: target.value }));
    };
    form.onreset = (event) => {
      event.preventDefault();
      go(location.pathname);
    };
    document.querySelector(".coverage")?.addEventListener("click", (event) => {
      const link = event.target instanceof Element && event.target.closest("a");
      const { ctrlKey, metaKey, shiftKey } = /** @type {MouseEvent} */ (event);
      if (!link || ctrlKey || metaKey || shiftKey) return;
      event.preventDefault();
      go(link.href);
      required("#builds", HTMLElement).focus();
      required("#builds", HTMLElement).scrollIntoView();
    });
    addEventListener("popstate", show);
    form.hidden = false;
    document.querySelector(".pages")?.remove();
    show();
    openLinkedEntry();
  }

  addEventListener("hashchange", openLinkedEntry);
  openLinkedEntry();
  const form = document.querySelector("#filters");
  if (form instanceof HTMLFormElement) startFilters(form);
})();
