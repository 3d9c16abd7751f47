// What all scenarios share. tests/it/pages/ builds a site, and runs one of them in real Chromium:
// node FILE.js NAME SITE_URL [ARGUMENT]
import assert from "node:assert/strict";
import { launch } from "./browser.js";

export const [name, site, argument] = process.argv.slice(2);
const browser = await launch();

/** The finder has answered, and a library's filters are ready. */
export async function settled(page) {
  await page.waitForFunction(
    () => !document.querySelector("#answer:not([aria-busy=false]), #filters[hidden]"),
  );
}

export async function open(path, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.on("pageerror", (error) => assert.fail(error));
  page.on("request", (request) =>
    assert.equal(new URL(request.url()).host, new URL(site).host, request.url()),
  );
  await page.goto(site + path);
  if (options.javaScriptEnabled !== false) await settled(page);
  return page;
}

export async function choose(page, fields) {
  for (const [field, value] of Object.entries(fields)) {
    await page.selectOption(`[name=${field}]`, value);
  }
  await settled(page);
}

export async function click(page, selector) {
  await page.click(selector);
  await settled(page);
}

export async function run(scenarios) {
  try {
    await scenarios[name]();
  } finally {
    await browser.close();
  }
}
