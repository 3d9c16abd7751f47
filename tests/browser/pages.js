// Scenarios in real Chromium. tests/it/pages.rs builds the site and runs each: node pages.js NAME SITE_URL
import assert from "node:assert/strict";
import axe from "axe-core";
import { launch } from "./browser.js";

const [name, site] = process.argv.slice(2);
const browser = await launch();

async function open(path, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.on("pageerror", (error) => assert.fail(error));
  page.on("request", (request) =>
    assert.ok(request.url().startsWith(site), `a request to ${request.url()}`),
  );
  await page.goto(site + path);
  return page;
}

const heading = (page) => page.textContent("#answer h2");
const pip = (page) => page.textContent("#answer details:has(summary:text-is('pip')) pre");
const enabled = (page, facet) => page.locator(`[name=${facet}] option:enabled`).allTextContents();

const scenarios = {
  async mouse() {
    const page = await open("index.html", { permissions: ["clipboard-read", "clipboard-write"] });
    await page.selectOption("[name=platform]", "Windows amd64");
    assert.deepEqual(await enabled(page, "torch"), ["any", "2.9"]);
    await page.selectOption("[name=platform]", "Linux x86_64");
    await page.selectOption("[name=torch]", "2.8");
    await page.selectOption("[name=accel]", "CUDA 12.6");
    // The abi3 wheel serves Pythons that no row names.
    await page.selectOption("[name=python]", "3.13");
    assert.equal(await page.isDisabled("[value=exact]"), true);
    await page.selectOption("[name=python]", "3.12");
    await page.check("[value=exact]");
    await page.check("[value=stable]");
    const folder = `${site}cu126-torch2.8/`;
    const command = `pip install exact stable "torch==2.8.0+cu126" --no-binary torch --extra-index-url ${folder}simple/ -c ${folder}constraints.txt`;
    assert.equal(await pip(page), command);
    assert.match(await page.textContent("#answer .caution"), /exact: for some GPUs only \(sm120\)/);
    await page.click("#answer details:has(summary:text-is('pip')) button");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), command);

    const shared = await open(page.url().slice(site.length));
    assert.equal(await pip(shared), command);
    assert.equal(await shared.isChecked("[value=stable]"), true);
  },

  async keyboard() {
    const page = await open("index.html");
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const tabTo = async (selector) => {
      for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
        assert.ok(presses < 30, `Tab does not reach ${selector}`);
        await press("Tab");
      }
    };
    await tabTo("[name=platform]");
    await press("w", "Tab", "ArrowDown");
    await tabTo("[value=exact]");
    await press("Space");
    assert.equal(await heading(page), "torch 2.9, CUDA 12.8 · Python 3.12 · Windows amd64");
    await tabTo("#answer summary:text-is('uv')");
    await press("Enter");
    assert.match(await page.innerText("#answer"), /uv pip install exact "torch==2.9.1\+cu128"/);
  },

  async paste() {
    const page = await open("index.html?library=exact");
    await page.fill(
      "#paste",
      "Requirement already satisfied: torch in c:\\py\\Python312\\Lib\\site-packages (from x) (2.9.0+cu128)",
    );
    assert.equal(await heading(page), "torch 2.9, CUDA 12.8 · Python 3.12 · Windows amd64");
    assert.match(await pip(page), /"torch==2.9.0\+cu128"/);
    // PyPI's torch 2.8 for Linux is the CUDA 12.8 build.
    await page.fill(
      "#paste",
      "nvidia-nccl-cu12  2.27.3\ntorch             2.8.0\ntorchvision       0.23.0",
    );
    assert.equal(await heading(page), "Nothing fits");
    await page.click("text=Change accelerator to CUDA 12.6");
    assert.equal(await heading(page), "torch 2.8, CUDA 12.6 · Python 3.12 · Linux x86_64");
    await page.fill("#paste", "2.7.1+cu126");
    assert.equal(await heading(page), "Only a special build matches");
  },

  async gpu() {
    const page = await open(
      "index.html?platform=linux_x86_64&python=3.12&torch=2.8&accel=cu126&library=exact",
    );
    await page.selectOption("[name=gpu]", "RTX 4090");
    assert.match(
      await pip(page),
      /^pip install "exact @ https:\S+exact-1.0-cp312\S+" "torch==2.8.0\+cu126" --no-binary torch$/,
    );
    assert.match(await page.textContent(".offers"), /runs on RTX 4090/);
    assert.equal(await page.locator("[name=gpu] [value=H100]:disabled").count(), 1);
  },

  async withoutScript() {
    const page = await open("index.html", { javaScriptEnabled: false });
    assert.equal(await page.isVisible("#finder"), false);
    const matrix = await page.innerText(".matrix");
    for (const state of ["failed log", "skipped", "yanked", "never built"])
      assert.ok(matrix.includes(state), state);
    await page.click("text=torch 2.8, CUDA 12.6");
    assert.match(
      await page.innerText("main"),
      /pip install exact stable "torch==2.8.0\+cu126" --no-binary torch --extra-index-url/,
    );
    await page.click("a.built:text('1.0')");
    await page.click("details:target summary");
    assert.match(await page.innerText("details:target"), /pip install "\w+ @ https:/);
  },

  async library() {
    const page = await open("libraries/exact/index.html#b0");
    assert.match(await page.innerText("#b0"), /SHA-256\s+unknown/);
    await page.fill("#filter input", "torch 2.9 win");
    assert.equal(await page.locator(".builds > details:visible").count(), 1);
  },

  async accessible() {
    const finder =
      "index.html?platform=linux_x86_64&python=3.12&torch=2.8&accel=cu126&library=exact";
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 390],
    ]) {
      for (const path of [
        finder,
        "cu126-torch2.8/index.html",
        "libraries/exact/index.html#b0",
        "404.html",
      ]) {
        const page = await open(path, { colorScheme, viewport: { width, height: 800 } });
        await page.evaluate(axe.source);
        const { violations } = await page.evaluate(() => window.axe.run());
        const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
        assert.deepEqual(
          serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          [],
          `${path} in ${colorScheme}`,
        );
        assert.ok(
          (await page.evaluate(() => document.documentElement.scrollWidth)) <= width,
          `${path} overflows`,
        );
      }
    }
  },

  /** Prints the commands at a path, for the caller to run. */
  async commands() {
    const page = await open(process.argv[4]);
    const pairs = await page.$$eval("pre", (all) =>
      all.map((pre) => [pre.closest("details").firstChild.textContent, pre.textContent]),
    );
    console.log(JSON.stringify(Object.fromEntries(pairs)));
  },
};

try {
  await scenarios[name]();
} finally {
  await browser.close();
}
