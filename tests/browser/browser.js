// Starts the Chromium on PATH, or the one that CHROMIUM names.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export function launch() {
  const onPath = "command -v chromium || command -v chromium-browser || command -v google-chrome";
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", onPath], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
