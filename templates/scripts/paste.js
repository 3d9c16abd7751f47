// Reads the environment from pasted text, as `wheelgrid doctor` reads it from a log.
// The patterns are data: src/signs/signs.toml has them, and explains each field.
"use strict";
/* exported readPaste */

/**
 * @typedef {object} Sign
 * @property {string} pattern
 * @property {string} gives
 * @property {"last" | "first" | "commonest"} pick
 * @property {{ pattern: string, except: string | null }[]} unless
 */

/**
 * @typedef {object} Cleaning
 * @property {{ pattern: string, with: string }[]} rewrites
 * @property {string} line_prefix
 * @property {[number, number][]} blanks
 */

/**
 * @typedef {Record<"max_hits" | "reach" | "max_paste" | "max_word", number>
 *   & Record<"torch_install" | "refused_wheel", string>
 *   & Record<"torch" | "accel" | "local_accel" | "local_container" | "cxx11abi", Sign[]>
 *   & Record<"python" | "os" | "cpu" | "gpu" | "gpu_name" | "gpu_mention", Sign[]>
 *   & { cleaning: Cleaning, spellings: Record<string, string> }
 *   & { cards: { name: string, gpu: string }[] }} Signs
 */

/**
 * What a paste shows. A key is absent if the paste does not show it.
 * @typedef {object} Pasted
 * @property {string} [torch] Without its local part: "2.9.1", "2.10.0.dev20251012".
 * @property {string} [local] The local part of torch's version.
 * @property {string} [accel] Torch's own: "cu128", "rocm6.4", "rocm", "cpu" or "xpu".
 * @property {string} [container] The NVIDIA container that torch came with: "25.09".
 * @property {string} [python] "3.12" or "3.13t".
 * @property {string} [os] "linux", "win" or "macosx".
 * @property {string} [cpu] As Linux names it: "x86_64", "aarch64".
 * @property {string} [gpu] "sm89" or "gfx1100".
 * @property {string} [gpu_name] The name of a known card, or else the name in the paste.
 * @property {boolean} [cxx11abi]
 */

/**
 * Of a text that is longer than `signs.max_paste`, only the end is read.
 * @param {string} text
 * @param {Signs} signs
 * @returns {Pasted}
 */
function readPaste(text, signs) {
  const spellings = new Map(Object.entries(signs.spellings));
  const log = cleaned(text.slice(-signs.max_paste));
  const refusedWheels = hits(signs.refused_wheel, log).map(joinedGroups);
  const [abi] = values(signs.cxx11abi, log);
  const found = {
    ...torch(),
    python: values(signs.python, log)[0],
    os: values(signs.os, log)[0],
    cpu: values(signs.cpu, log)[0],
    ...gpu(),
    cxx11abi: abi === undefined ? undefined : abi === "True",
  };
  return Object.fromEntries(Object.entries(found).filter(([, value]) => value !== undefined));

  /**
   * The cleaned text twice, character for character: with its line breaks, and as one line.
   * @typedef {{ lines: string, flat: string }} Log
   * @param {string} pasted
   * @returns {Log}
   */
  function cleaned(pasted) {
    for (const rewrite of signs.cleaning.rewrites) {
      pasted = pasted.replace(new RegExp(rewrite.pattern, "g"), rewrite.with);
    }
    const prefix = new RegExp(signs.cleaning.line_prefix);
    const ranges = signs.cleaning.blanks.map(
      ([first, last]) => `${String.fromCharCode(first)}-${String.fromCharCode(last)}`,
    );
    const word = new RegExp(`[^${ranges.join("")}]{1,${signs.max_word}}`, "g");
    let lines = "";
    for (const line of pasted.split("\n")) {
      const words = line.replace(prefix, "").match(word);
      if (words) lines += words.join(" ").replaceAll("\\", "/") + "\n";
    }
    return { lines, flat: lines.replaceAll("\n", " ") };
  }

  /** @param {string} pattern @param {Log} within */
  function hits(pattern, within) {
    return [...within.flat.matchAll(new RegExp(pattern, "g"))].slice(-signs.max_hits);
  }

  /** @param {RegExpExecArray} hit */
  function joinedGroups(hit) {
    return hit.slice(1).join("");
  }

  /** @param {RegExpExecArray} hit @param {Sign} sign @param {Log} within */
  function counts(hit, sign, within) {
    if (refusedWheels.some((wheel) => hit[0].includes(wheel))) return false;
    const end = hit.index + hit[0].length;
    const context = within.lines.slice(Math.max(0, end - signs.reach), end).toLowerCase();
    return !sign.unless.some(({ pattern, except }) => {
      const match = new RegExp(pattern).exec(context);
      return match && !(except && new RegExp(except).test(match[0]));
    });
  }

  /**
   * Every value that the signs give, the surest first.
   * @param {Sign[]} ofFact
   * @param {Log} within
   * @param {number} since Hits that start before this place are out of date.
   */
  function values(ofFact, within, since = 0) {
    return ofFact.flatMap((sign) => {
      const given = hits(sign.pattern, within)
        .filter((hit) => hit.index >= since && counts(hit, sign, within))
        .map((hit) => sign.gives + joinedGroups(hit))
        .map((value) => spellings.get(value) ?? value);
      if (sign.pick !== "first") given.reverse();
      if (sign.pick !== "commonest") return given;
      const count = (/** @type {string} */ value) => given.filter((it) => it === value).length;
      return [...new Set(given)].sort((a, b) => count(b) - count(a));
    });
  }

  /** What one mention of torch says by itself. @param {string} version */
  function torchNamed(version) {
    const [torch, local] = version.split("+");
    const label = cleaned(local ?? "");
    const [accel] = values(signs.local_accel, label);
    // pip drops the zero of a month.
    const container = values(signs.local_container, label)[0]?.replace(/\.(\d)$/, ".0$1");
    return { torch, local, accel, container };
  }

  function torch() {
    const since = hits(signs.torch_install, log).at(-1)?.index;
    const mentions = values(signs.torch, log, since).map(torchNamed);
    if (mentions.length === 0) return {};
    const [surest] = mentions;
    // pip lists PyPI's torch without the local version that torch itself reports.
    const withAccel = mentions.find((other) => other.torch === surest.torch && other.accel);
    return withAccel ?? { ...surest, accel: values(signs.accel, log, since)[0] };
  }

  /** People write "RTX4090" too, and a driver writes "A100-SXM4". @param {string} name */
  function cardWords(name) {
    const words = name.toUpperCase().replace(/[-,_.]/g, " ");
    return ` ${words.replace(/(RTX|GTX|RX) /g, "$1")} `;
  }

  function gpu() {
    const names = values(signs.gpu_name, log);
    const cards = signs.cards.map((card) => ({ ...card, words: cardWords(card.name) }));
    for (const words of [...names, ...values(signs.gpu_mention, log)].map(cardWords)) {
      const card = cards.find((card) => words.includes(card.words));
      if (card) return { gpu: card.gpu, gpu_name: card.name };
    }
    return { gpu: values(signs.gpu, log)[0], gpu_name: names[0] };
  }
}
