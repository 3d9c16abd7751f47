// The finder, on the site of tests/it/pages/mod.rs.
import assert from "node:assert/strict";
import { argument, choose, click, open, run, settled, site } from "./harness.js";

const LINUX = "platform=linux_x86_64&python=3.12";
const MACHINE = `index.html?${LINUX}&torch=2.8.0&accel=cu126`;

const heading = (page) => page.textContent("#answer h2");
const answer = (page) => page.innerText("#answer");
const command = (page, title = "pip") =>
  page.textContent(`#answer details:has(summary:text-is('${title}')) pre`);
const hasCommand = async (page) => (await page.locator("#answer .snippet").count()) > 0;
const buttons = (page) => page.locator("#answer .choices button").allTextContents();
const values = (page, ...fields) =>
  Promise.all(fields.map((field) => page.inputValue(`[name=${field}]`)));

async function paste(page, text) {
  await page.evaluate(() => (document.querySelector("#pasted").textContent = ""));
  await page.fill("#paste", text);
  await page.waitForSelector("#pasted:not(:empty)");
  await settled(page);
  return page.textContent("#pasted");
}

await run({
  async asksUntilAllIsKnown() {
    const page = await open("index.html", { permissions: ["clipboard-read", "clipboard-write"] });
    await click(page, "[value=stable]");
    assert.equal(await heading(page), "Which platform, Python, torch and accelerator do you have?");
    // The abi3 wheel serves a Python that no row names.
    await choose(page, { platform: "Linux x86_64", python: "3.13" });
    assert.equal(await hasCommand(page), false);
    assert.deepEqual(await buttons(page), ["torch 2.8.0 (CUDA 12.6)"]);
    await choose(page, { torch: "2.8.0", accel: "CUDA 12.6", python: "3.12" });
    const folder = `${site}cu126-torch2.8/`;
    const expected = `pip install stable "torch==2.8.0+cu126" --no-binary torch --extra-index-url ${folder}simple/ -c ${folder}constraints.txt`;
    assert.equal(await command(page), expected);
    assert.match(await answer(page), /fits\s+stable 1.0[^]*From a/);
    await page.click("#answer details:has(summary:text-is('pip')) button");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), expected);
    assert.equal(await command(await open(page.url().slice(site.length))), expected);

    const minor = await open(`index.html?${LINUX}&torch=2.9&accel=cu128&library=pure`);
    assert.deepEqual(await buttons(minor), ["2.9.1", "2.9.0"]);
  },

  async refusesNoAnswer() {
    const page = await open(`${MACHINE}&library=exact`);
    assert.equal(await page.locator("#finder :disabled").count(), 0);
    await choose(page, { torch: "2.4.1", accel: "ROCm 6.1", python: "3.9", gpu: "MI300X" });
    assert.equal(await heading(page), "No command for this machine");
    assert.equal(await hasCommand(page), false);
  },

  async gpus() {
    const page = await open(`${MACHINE}&library=exact&library=stable`);
    assert.equal(await heading(page), "Which GPU do you have?");
    assert.match(await answer(page), /sm89 RTX 4090[^]*sm120 RTX 5090/);
    assert.doesNotMatch(await answer(page), /T4/);

    await choose(page, { gpu: "T4" });
    assert.equal(await hasCommand(page), false);
    assert.match(await answer(page), /no build\s+exact[^]*has GPU code for sm\d+; you have T4/);

    // The constraints pin the newer build, so this one command names both libraries by URL.
    await choose(page, { gpu: "RTX 4090" });
    assert.match(
      await command(page),
      /^pip install "exact @ https:\S+exact-1.0-cp312\S+" "stable @ \S+" "torch==2.8.0\+cu126" --no-binary torch$/,
    );
    assert.deepEqual(await page.locator(".verdicts div span").allTextContents(), [
      "fits",
      "unproven",
    ]);
    assert.match(await answer(page), /It may not load: nothing says which GPUs it has code for/);

    await choose(page, { gpu: "other" });
    assert.match(await answer(page), /unproven\s+exact 2.0[^]*\(sm120\), such as RTX 5090/);
  },

  async remedies() {
    const page = await open(
      `index.html?${LINUX}&torch=2.9.1&accel=cu126&library=stable&library=pure`,
    );
    assert.match(await answer(page), /built for torch 2.8; you have 2.9.1/);
    assert.match(await page.getAttribute(".near", "href"), /stable-1.0-\S+#sha256=a{64}$/);
    assert.deepEqual(await buttons(page), [
      "Replace torch 2.9.1 (CUDA 12.6) with torch 2.8.0 (CUDA 12.6)",
      "Do without stable",
    ]);
    await click(page, "text=Replace torch");
    assert.match(await command(page), /"stable @ \S+" "pure @ \S+" "torch==2.8.0\+cu126"/);

    const failed = await open(`${MACHINE.replace("3.12", "3.11")}&library=exact&gpu=RTX 5090`);
    assert.match(await answer(failed), /A build for this machine: failed/);
    assert.ok(
      (await buttons(failed)).includes("Replace Python 3.11 with 3.12, in a new environment"),
    );
  },

  async versionsSearchAndShells() {
    const page = await open(`${MACHINE}&gpu=other&library=exact`);
    await page.focus("#version-exact");
    await page.selectOption("#version-exact", "1.0");
    await settled(page);
    assert.match(await command(page), /exact-1.0-/);
    assert.equal(await page.locator("#version-exact:focus").count(), 1);

    await page.fill("#search", "S_ta");
    assert.deepEqual(await page.locator(".ticks label:visible").allTextContents(), [
      "exact",
      "stable",
    ]);

    const over = "pip, over another build of the same version";
    await choose(page, { installer: "portable", shell: "cmd" });
    assert.match(
      await command(page, over),
      /^\.\\python_embeded\\python.exe -m pip install .* && \.\\/,
    );
    await choose(page, { shell: "powershell" });
    assert.match(await command(page, over), /--no-binary torch; if \(\$\?\) \{ .* --no-deps \}$/);
    await choose(page, { installer: "uv" });
    assert.match(await command(page, "uv"), /^uv pip install .* --reinstall-package exact$/);
  },

  async pastes() {
    const page = await open("index.html?library=pure");
    const fields = ["platform", "python", "torch", "accel", "gpu"];
    const report = `PyTorch version: 2.4.0
      CUDA used to build PyTorch: 11.8
      OS: Microsoft Windows 11 Pro
      Python version: 3.11.9 (tags/v3.11.9) [MSC v.1938 64 bit (AMD64)] (64-bit runtime)
      GPU models and configuration: GPU 0: NVIDIA GeForce RTX 3090`;
    await paste(page, report);
    assert.deepEqual(await values(page, ...fields), [
      "win_amd64",
      "3.11",
      "2.4.0",
      "cu118",
      "RTX 3090",
    ]);

    const said = await paste(page, ">>> torch.__version__\n'2.9.0+rocmsdk20251116'");
    assert.deepEqual(await values(page, ...fields), ["", "", "2.9.0", "rocm", ""]);
    assert.match(said, /It does not tell your platform, Python, GPU\./);
    await choose(page, { platform: "win_amd64", python: "3.12" });
    assert.match(await command(page), /"torch==2.9.0\+rocmsdk20251116"/);

    // What the visitor chose stays.
    assert.match(
      await paste(page, "torch 2.8.0\nGPU 0: NVIDIA GeForce GTX 750"),
      /PyPI's is a guess.*GTX 750 is not in the list/,
    );
    assert.deepEqual(await values(page, ...fields), [
      "win_amd64",
      "3.12",
      "2.8.0",
      "pypi",
      "other",
    ]);
    assert.match(await answer(page), /CPU is a guess/);

    // A torch that cannot be chosen must not leave the answer for another on the page.
    await choose(page, { torch: "2.9.1", accel: "cu128" });
    assert.match(
      await paste(page, "2.99.0+cu128"),
      /Nothing here is known to be built for torch 2.99.0/,
    );
    assert.deepEqual(await values(page, "torch"), [""]);
    await paste(page, "2.14.0.dev20260512+cu128");
    assert.deepEqual(await values(page, "torch", "accel"), ["2.14-nightly", "cu128"]);
  },

  async history() {
    const page = await open(`${MACHINE}&library=stable`);
    await choose(page, { torch: "2.9.1" });
    await page.goBack();
    await settled(page);
    assert.deepEqual(await values(page, "torch"), ["2.8.0"]);
    const before = await command(page);
    await click(page, "header >> text=Libraries");
    await click(page, ".libraries >> text=exact");
    await page.waitForURL(/libraries/);
    await settled(page);
    await page.click("header .home");
    await page.waitForURL(/library=stable/);
    assert.equal(await command(page), before);
  },

  async keyboard() {
    const page = await open("index.html?torch=2.9.1&accel=cu128&python=3.12");
    const tabTo = async (selector) => {
      for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
        assert.ok(presses < 30, `Tab does not reach ${selector}`);
        await page.keyboard.press("Tab");
      }
    };
    await tabTo("[name=platform]");
    await page.keyboard.press("w");
    await tabTo("[value=exact]");
    await page.keyboard.press("Space");
    await settled(page);
    assert.equal(await heading(page), "torch 2.9.1 (CUDA 12.8) · Python 3.12 · Windows amd64");
    assert.deepEqual(await values(page, "shell"), ["cmd"]);
    await tabTo("#answer summary:has-text('over another')");
    await page.keyboard.press("Enter");
    assert.match(await answer(page), /--force-reinstall/);
  },

  async staleData() {
    const page = await open("index.html");
    await page.route("**/urls-*", (route) =>
      route.fulfill({ contentType: "text/javascript", body: 'receive({"stamp":"0","urls":[]})' }),
    );
    await page.goto(`${site}${MACHINE}&library=a==1.18`);
    await settled(page);
    assert.match(await answer(page), /The site has changed since this page was loaded/);
  },

  /** Prints the answer to each of some queries, for the caller to compare or run. */
  async answers() {
    const page = await open("index.html");
    const all = [];
    for (const query of JSON.parse(argument)) {
      await page.evaluate((query) => {
        history.replaceState(null, "", `?${query}`);
        dispatchEvent(new Event("popstate"));
      }, query);
      await settled(page);
      const read = (panel) => ({
        heading: panel.querySelector("h2").textContent,
        files: [...panel.querySelectorAll(".file")].map((file) => [
          file.getAttribute("href"),
          file.closest("li").querySelector("span").textContent,
        ]),
        commands: Object.fromEntries(
          [...panel.querySelectorAll(".snippet")].map((snippet) => [
            snippet.firstChild.textContent,
            snippet.querySelector("pre").textContent,
          ]),
        ),
      });
      all.push(await page.$eval("#answer", read));
    }
    console.log(JSON.stringify(all));
  },
});
