// Bundles the page, the SDK's verifier and the verifier's libraries into static/page.min.js.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Returns the script of an entry point, after the licence of each package that is in it. */
export async function bundle(entry, options) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: here("."),
    entryPoints: [entry],
    bundle: true,
    minify: true,
    target: "es2023",
    lineLimit: 200,
    legalComments: "none", // they only name the licences, whose terms ask for the whole text
    metafile: true,
    write: false,
    ...options,
  });
  const packages = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  return [...new Set(packages)].sort().map(notice).join("") + outputFiles[0].text;
}

function notice(folder) {
  const read = (name) => readFileSync(here(`${folder}/${name}`), "utf8");
  const { name, version } = JSON.parse(read("package.json"));
  return `/*! ${name} ${version}\n\n${read("LICENSE").trim()}\n*/\n`;
}

if (process.argv[1] === here("build.js")) {
  const heading = "// Made from internal/face/web/src by `npm run build`. Do not edit.\n";
  writeFileSync(here("static/page.min.js"), heading + (await bundle("./src/main.ts")));
}
