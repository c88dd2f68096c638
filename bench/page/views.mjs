// Times each view of the web page in Chromium, on ledgers of 1,000 and 1,000,000
// facts. It needs docket and chromium on PATH, and `npm ci` in internal/face/web.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

const { chromium } = createRequire(new URL("../../internal/face/web/", import.meta.url))("playwright-core");
const browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });

/**
 * One subject has a fifth of the facts, and each other has eight. All come from one table.
 * @param {number} facts
 */
async function measure(facts) {
  const cwd = mkdtempSync(join(tmpdir(), "docket-page-"));
  const env = { ...process.env, DOCKET_HOME: join(cwd, "home"), DOCKET_LEDGER: join(cwd, "ledger") };
  const rows = Array.from({ length: facts / 4 }, (_, i) =>
    [i < facts / 20 ? "busy" : `station/${i >> 1}`, new Date(17e11 + i * 6e4).toISOString(), i % 97, i % 89, i % 31, i % 7].join());
  writeFileSync(join(cwd, "table.csv"), `station,time,level,flow,heat,acid\n${rows.join("\n")}\n`);
  execFileSync("docket", ["import", "table.csv", "--subject-column", "station", "--time-column", "time"], { cwd, env, stdio: "ignore" });
  const { token } = JSON.parse(execFileSync("docket", ["recall", "busy", "level", "--json"], { cwd, env, encoding: "utf8" })).facts[0];
  const server = spawn("docket", ["ui", "--print-link"], { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  const page = await browser.newPage();
  await page.goto(String((await once(server.stdout, "data"))[0]).trim());
  const views = {
    "latest records": "", "latest of a rare kind": "?kind=derivation", conflicts: "conflicts", runs: "runs", evaluations: "evaluations", scopes: "scopes",
    "search, by prefix": "search?q=station/", "search, finding nothing": "search?q=nowhere",
    "the busy subject": "subject?subject=busy", "a fact, checked": `record?token=${token}`,
  };
  const medians = new Map();
  for (const [name, view] of Object.entries(views)) {
    const times = [];
    for (let i = 0; i < 5; i++) {
      await page.evaluate(settle, "keys");
      times.push(await page.evaluate(settle, view));
    }
    if ((await page.locator(".problem").count()) > 0) throw new Error(`${name}: ${await page.textContent(".problem")}`);
    medians.set(name, times.sort((a, b) => a - b)[2]);
  }
  server.kill();
  await once(server, "exit");
  rmSync(cwd, { recursive: true });
  return medians;
}

/**
 * Runs in the page, and returns the milliseconds until nothing in a view is loading.
 * @param {string} view
 */
async function settle(view) {
  const began = performance.now();
  await new Promise((changed) => {
    addEventListener("hashchange", changed, { once: true });
    location.hash = `#/${view}`;
  });
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("[aria-busy=true]"));
  return performance.now() - began;
}

const [small, large] = [await measure(1000), await measure(1_000_000)];
await browser.close();
for (const [name, ms] of large) console.log(`| ${name} | ${small.get(name).toFixed(0)} ms | ${ms.toFixed(0)} ms | ${(ms / small.get(name)).toFixed(1)} |`);
