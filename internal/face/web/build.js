// Bundles the page with the SDK's verifier into static/page.min.js.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Gives the verifier src/primitives.ts in place of its libraries, and admits no package. */
const ownCodeOnly = {
  name: "own-code-only",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/primitives\.js$/ }, () => ({ path: here("src/primitives.ts") }));
    bundler.onResolve({ filter: /^[^./]/ }, ({ path }) => ({ errors: [{ text: `the page bundles no package, such as ${path}` }] }));
  },
};

export const bundle = (entry, options) =>
  build({ absWorkingDir: here("."), entryPoints: [entry], bundle: true, minify: true, target: "es2023", lineLimit: 200, plugins: [ownCodeOnly], ...options });

if (process.argv[1] === here("build.js")) {
  await bundle("./src/main.ts", { outfile: "static/page.min.js", banner: { js: "// Made from internal/face/web/src by `npm run build`. Do not edit." } });
}
