// Reads `{ signs, pastes }` from the JSON file that is its argument, and prints what the pages'
// `readPaste` makes of each paste.
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

const script = readFileSync(new URL("../../templates/scripts/paste.js", import.meta.url), "utf8");
const readPaste = runInNewContext(`${script}; readPaste`);
const { signs, pastes } = JSON.parse(readFileSync(process.argv[2], "utf8"));
console.log(JSON.stringify(pastes.map((paste) => readPaste(paste, signs))));
