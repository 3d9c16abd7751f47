// What every page does: it completes the commands, and keeps the visitor's place.
// These are classic scripts, because a page that was opened from file:// cannot load modules.
/* exported required, element, load, receive, finishCommands, withAddress, fillSelect, remember */
"use strict";

const UNKNOWN_SITE = "https://this-site.invalid/";

/** The site's own address, with nothing in it that a shell would read. */
const SITE = new URL("..", required("script[src]", HTMLScriptElement).src).href.replace(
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
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Shows `value` in a select, and adds it if the options lack it.
 * @param {HTMLSelectElement} select
 * @param {string} value
 * @param {string} title
 */
function fillSelect(select, value, title = value) {
  select.querySelector(".added")?.remove();
  select.value = value;
  if (select.value === value) return;
  select.append(element("option", { value, className: "added" }, title));
  select.value = value;
}

/** @type {Map<string, Promise<any>>} */
const loading = new Map();

/** Each data file calls this with its value. @param {unknown} value */
function receive(value) {
  document.currentScript?.dispatchEvent(new CustomEvent("receive", { detail: value }));
}

/** The value of one of the site's data files. @param {string} path */
function load(path) {
  const loaded =
    loading.get(path) ??
    new Promise((resolve, reject) => {
      const script = element("script", { src: SITE + path });
      script.addEventListener("receive", (event) =>
        resolve(/** @type {CustomEvent} */ (event).detail),
      );
      // A file that has loaded without calling `receive` is some host's error page.
      script.onerror = script.onload = () => reject(new Error(`${path} could not be loaded.`));
      document.head.append(script);
    });
  loading.set(path, loaded);
  loaded.catch(() => loading.delete(path));
  return loaded;
}

/** @param {string} text */
function withAddress(text) {
  return text.replaceAll(UNKNOWN_SITE, SITE);
}

/** Gives a command the site's address and a copy button. @param {HTMLPreElement} pre */
function finishCommand(pre) {
  pre.textContent = withAddress(pre.textContent ?? "");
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

/** @param {ParentNode} root */
function finishCommands(root) {
  for (const address of root.querySelectorAll(".address")) {
    address.textContent = withAddress(address.textContent ?? "");
  }
  root.querySelectorAll("pre").forEach(finishCommand);
}

/**
 * Makes the header's links lead back to the finder's selection, and returns that.
 * @param {string} [query] A new selection, as the front page's query.
 */
function remember(query) {
  try {
    if (query !== undefined) sessionStorage.setItem(SITE, query);
    query ??= sessionStorage.getItem(SITE) ?? "";
  } catch {
    // Where storage is blocked, only the front page's own links keep it.
  }
  for (const link of document.querySelectorAll("header a")) {
    if (link instanceof HTMLAnchorElement) link.search = query ?? "";
  }
  return query ?? "";
}

/** The stylesheet keeps a table's headings, and whatever has the focus, clear of its sticky edges. */
function measureStickyEdges() {
  const observer = new ResizeObserver((corners) => {
    for (const { target } of corners) {
      const { width, height } = target.getBoundingClientRect();
      const frame = /** @type {HTMLElement} */ (target.closest(".scroll"));
      frame.style.setProperty("--corner-width", `${width}px`);
      frame.style.setProperty("--corner-height", `${height}px`);
    }
  });
  document
    .querySelectorAll(".scroll thead th:first-child")
    .forEach((corner) => observer.observe(corner));
  // A browser scrolls only to what it takes to be out of view, and knows nothing of sticky cells.
  addEventListener("focusin", ({ target }) => {
    if (target instanceof Element && target.matches(".scroll td :focus-visible")) {
      target.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  });
}

finishCommands(document);
measureStickyEdges();
remember();
