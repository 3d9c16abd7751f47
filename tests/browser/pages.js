// The matrices and the libraries' pages, on the sites of tests/it/pages/.
import assert from "node:assert/strict";
import axe from "axe-core";
import { choose, click, open, run, settled, site } from "./harness.js";

const NO_SCRIPT = { javaScriptEnabled: false };
const chip = (page, target) => page.innerText(`[data-target="${target}"]`);
const entries = (page) => page.locator(".builds > :is(details, a):visible");

await run({
  async withoutScript() {
    const page = await open("index.html", NO_SCRIPT);
    assert.equal(await page.isVisible("#finder"), false);
    const matrix = await page.innerText(".matrix");
    for (const state of ["failed log", "skipped", "yanked", "never built"]) {
      assert.ok(matrix.includes(state), state);
    }
    await page.click("text=torch 2.8, CUDA 12.6");
    assert.match(
      await page.innerText("main"),
      /pip install exact stable "torch==2.8.0\+cu126" --no-binary torch --extra/,
    );
    await page.click("a.built:text('1.0')");
    await page.click("details:target summary");
    assert.match(await page.innerText("details:target"), /pip install "\w+ @ https:/);
  },

  async smallLibrary() {
    const page = await open("libraries/exact/index.html?platform=win_amd64#b1");
    assert.match(await page.innerText("#b1"), /SHA-256\s+unknown/);
    await choose(page, { platform: "Linux x86_64", python: "3.11" });
    assert.equal(await chip(page, "cu126-torch2.8"), "1 failed");
    assert.equal(await entries(page).count(), 1);
    assert.match(await page.innerText(".note"), /cxx98[^]*old or the new C\+\+ ABI/);
  },

  async largeLibrary() {
    const page = await open("libraries/a/index.html");
    assert.equal(await chip(page, "cu118-torch2.4"), "1.19");
    assert.equal(await entries(page).count(), 100);
    await click(page, "text=Show more");
    assert.equal(await entries(page).count(), 200);

    // The oldest version is on the last of the library's pages.
    await choose(page, { version: "1.0", python: "3.11" });
    assert.equal(await chip(page, "cu118-torch2.4"), "1.0");
    await click(page, '[data-target="cu126-torch2.10"] a');
    assert.match(page.url(), /\?python=3.11&version=1.0&torch=2.10&accel=cu126#builds$/);
    assert.match(await entries(page).innerText(), /^1.0\s+torch 2.10\s+CUDA 12.6\s+Python 3.11/);
    await page.goBack();
    await settled(page);
    assert.equal(await entries(page).count(), 27);

    const shared = await open(
      "libraries/a/index.html?python=3.11&version=1.0&torch=2.10&accel=cu118",
    );
    await entries(shared).click();
    await shared.waitForSelector("details:target[open]");
    const details = await shared.innerText("details:target");
    assert.match(
      details,
      /a-1.0\+cu118torch2.10-cp311[^]*PyTorch is not known to publish this torch/,
    );
  },

  async largeSiteWithoutScript() {
    const page = await open("index.html", NO_SCRIPT);
    await page.click('[data-target="cu126-torch2.8"] a');
    await page.click("summary:text('17 more')");
    assert.equal(await page.locator("details[open] a.built").count(), 17);
    await page.click("thead a");
    await page.click(".pages a:last-child");
    assert.match(await page.innerText(".builds > details:last-child"), /^1.0/);
  },

  async loadsLittle() {
    const page = await open("404.html");
    const paths = [];
    page.on("request", (request) => paths.push(request.url().slice(site.length)));
    await page.goto(`${site}index.html`);
    await settled(page);
    assert.deepEqual(
      paths.filter((path) => /^(libraries|finder)/.test(path)),
      [],
    );
    await click(page, "[value=a]");
    assert.deepEqual(
      paths.filter((path) => path.startsWith("libraries")),
      ["libraries/a/verdicts.js"],
    );
  },

  async stickyEdges() {
    const page = await open("index.html", { viewport: { width: 390, height: 300 } });
    const box = (selector) => page.locator(selector).first().boundingBox();
    await page.$eval(".scroll", (frame) => frame.scrollTo(frame.scrollWidth, frame.scrollHeight));
    const corner = await box("thead th");
    const tops = await page.$$eval(".group th", (all) =>
      all.map((th) => th.getBoundingClientRect().top),
    );
    assert.ok(
      tops.some((top) => Math.abs(top - corner.y - corner.height) < 2),
      "no heading is in view",
    );

    await page.locator(".matrix td a").last().focus();
    for (let step = 0; step < 12; step++) {
      await page.keyboard.press("Shift+Tab");
      const isCovered = await page.evaluate(() => {
        const { x, y, height } = document.activeElement.getClientRects()[0];
        const onTop = document.elementFromPoint(x + 2, y + height / 2);
        return document.activeElement.matches("td a") && !document.activeElement.contains(onTop);
      });
      assert.equal(isCovered, false, await page.innerText(":focus"));
    }
  },

  async selectsShowTheirText() {
    for (const width of [390, 850, 1280]) {
      const page = await open("index.html", { viewport: { width, height: 800 } });
      const clipped = await page.$$eval("label:not([hidden]) select", (selects) =>
        selects.flatMap((select) => {
          const given = select.offsetWidth;
          select.style.width = "max-content";
          return select.offsetWidth > given ? select.name : [];
        }),
      );
      assert.deepEqual(clipped, [], `at ${width}`);
    }
  },

  async notFound() {
    const page = await open("404.html");
    const body = await (await page.request.get(`${site}404.html`)).text();
    await page.route("**/no/such/page", (route) =>
      route.fulfill({ status: 404, contentType: "text/html", body }),
    );
    await page.goto(`${site}no/such/page`);
    await page.waitForSelector(`a[href="${site}"]`);
  },

  async accessible() {
    const finder = "index.html?platform=linux_x86_64&python=3.12&torch=2.8.0&accel=cu126";
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 390],
    ]) {
      for (const path of [
        `${finder}&library=exact&library=stable&gpu=RTX 4090`,
        `${finder}&library=exact&gpu=T4`,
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
});
